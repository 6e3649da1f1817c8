package googlebench

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/harness/takeover"
)

// These parts of a name say how the framework is to time a benchmark, and are no arguments.
var (
	settings = []string{"min_time", "min_warmup_time", "iterations", "repeats"}
	timings  = []string{"process_time", "real_time", "manual_time"}
)

// special matches what an extended regular expression needs a backslash for.
var special = regexp.MustCompile(`[.[\\()*+?{|^$]`)

// parse reads a name such as BM_Insert/1024/width:8/iterations:50/threads:2.
func parse(name string) takeover.Benchmark {
	b := takeover.Benchmark{ID: name, Plain: []string{"--benchmark_filter=^" + special.ReplaceAllString(name, `\$0`) + "$"}}
	// The time is never reached, and the repetitions keep a benchmark going that has a time or iterations of its own.
	b.Args = append(slices.Clone(b.Plain), "--benchmark_min_time=1000000000", "--benchmark_min_warmup_time=0", "--benchmark_repetitions=10000")
	parts := strings.Split(name, "/")[1:]
	last := func() (key, value string) {
		if len(parts) == 0 {
			return "", ""
		}
		key, value, _ = strings.Cut(parts[len(parts)-1], ":")
		return key, value
	}
	labels, given := map[string]string{}, map[string]int64{"threads": 1}
	if key, value := last(); key == "threads" && isInteger(value) {
		labels[key] = value
		given[key], _ = strconv.ParseInt(value, 10, 64)
		parts = parts[:len(parts)-1]
	}
	for key, value := last(); slices.Contains(settings, key) || slices.Contains(timings, key); key, value = last() {
		given[key], _ = strconv.ParseInt(value, 10, 64)
		parts = parts[:len(parts)-1]
	}
	// The arguments are the numbers at the end. A fixture's or a captured case's name may come before them.
	first := len(parts)
	for first > 0 && isInteger(parts[first-1][strings.LastIndexByte(parts[first-1], ':')+1:]) {
		first--
	}
	for i, part := range parts[first:] {
		if at := strings.LastIndexByte(part, ':'); at > 0 {
			labels[part[:at]] = part[at+1:]
		} else {
			labels["arg"+strconv.Itoa(i)] = part
		}
	}
	if len(labels) > 0 {
		b.Labels = labels
	}

	b.Options = [3]int64{max(1, given["threads"]), given["iterations"]}
	if given["iterations"] > 0 && given["repeats"] > 0 {
		b.Options[2], b.Finite = 1, true
	}
	if given["threads"] > 1 {
		b.Notes = append(b.Notes, "a call is one iteration on each of "+labels["threads"]+" threads")
	}
	if _, manual := given["manual_time"]; manual {
		b.Notes = append(b.Notes, "the whole loop is measured, whatever time it gives to SetIterationTime")
	}
	return b
}

func isInteger(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}

// Package criterion is the harness of Rust benchmarks that use criterion.
package criterion

import (
	"context"
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/harness/takeover"
)

//go:embed c/hook.c
var hook string

// Harness is the package's entry in the list of harnesses.
var Harness = takeover.Harness{Framework: &takeover.Framework{
	Name: "criterion", Title: "criterion", Hook: hook, Seeded: true,
	// This is among the texts of criterion's command line.
	Marks: []string{"CRITERION_HOME"},
	// Without this folder criterion runs Cargo to find one. It writes nothing there while it profiles.
	Env:  []string{"CRITERION_HOME=/dev/null/criterion", "CARGO_TARGET_DIR=/dev/null/target"},
	List: list, Explain: explain, Identify: readerOf,
	Chatter: regexp.MustCompile(`(?m)^(Gnuplot not found|.gnuplot --version|Benchmarking .*: Profiling|WARNING: HTML report|This feature is being moved).*\n?`),
	Root:    "main", Own: own, IsTimer: isTimer,
}}

func list(ctx context.Context, p *takeover.Program) ([]takeover.Benchmark, error) {
	lines, err := p.Lines(ctx, [3]int64{}, "--bench", "--list")
	if err != nil {
		return nil, err
	}
	return parse(lines), nil
}

var (
	listed     = regexp.MustCompile(`^(.*): bench(?:mark)?$`)
	repeated   = regexp.MustCompile(`^(.*) #\d+$`)
	lastNumber = regexp.MustCompile(`/(\d+)$`)
)

// longestTitle is where criterion cuts a name that it prints, at the start of a character.
const longestTitle = 100

// parse reads the answer to --list. That gives titles, which are cut and numbered, while a filter sees whole names.
func parse(lines []string) (benchmarks []takeover.Benchmark) {
	matches := map[string]int64{}
	for _, line := range lines {
		match := listed.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		b, title := takeover.Benchmark{ID: match[1]}, match[1]
		if first := repeated.FindStringSubmatch(title); first != nil && matches[first[1]] > 0 {
			title = first[1]
		}
		filter := "^" + regexp.QuoteMeta(title) + "$"
		if start, cut := strings.CutSuffix(title, "..."); cut && len(start) > longestTitle-4 {
			filter = "^" + regexp.QuoteMeta(start) + "."
		}
		b.Plain = []string{"--bench", filter}
		// The time is the hook's PROFILE_TIME.
		b.Args = append(slices.Clone(b.Plain), "--profile-time", "10000000000", "--noplot")
		b.Options[0] = matches[title]
		matches[title]++
		if size := lastNumber.FindStringSubmatch(title); size != nil {
			b.Labels = map[string]string{"parameter": size[1]}
		}
		benchmarks = append(benchmarks, b)
	}
	return takeover.Numbered(benchmarks)
}

func explain(context.Context, *takeover.Program, takeover.Benchmark, string) takeover.Fault {
	return takeover.Fault{Reason: "attrib cannot follow the benchmark's timer, which is read in another way in a longer run.\n" +
		"In iter_custom, pair each Instant::now() with one elapsed()"}
}

// own cuts a stack at the method of Bencher that holds the loop.
func own(stack []string) []string {
	for at, function := range slices.Backward(stack) {
		if bencherSymbol.MatchString(function) {
			return stack[:at+1]
		}
	}
	return nil
}

// These match both of Rust's manglings.
var (
	bencherSymbol = regexp.MustCompile(`9criterion7bencher.*Bencher.*\d+iter`)
	timerSymbol   = regexp.MustCompile(`criterion(\.\.|11)measurement.*WallTime.*Measurement.*(5start|3end|3add)`)
)

func isTimer(function string, measuredClock bool) bool {
	if !strings.Contains(function, "ime") {
		return false
	}
	return timerSymbol.MatchString(function) || !measuredClock && takeover.IsRustClockSymbol(function)
}

//go:build linux && go1.21

package benchworker

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A report holds the figures of a benchmark's result line, by unit.
type report map[string]float64

// A run is one use of testing.RunBenchmarks. Its patterns are not regular
// expressions: each of their elements is handed back to match, with that
// element of a benchmark's name.
type run struct {
	top          Benchmark
	filter, skip string
	match        func(pattern, element string) bool
	n            int
	verbose      bool
}

func (s *server) top(name string) (Benchmark, error) {
	first, _, _ := strings.Cut(name, "/")
	for _, b := range s.benchmarks {
		if b.Name == first {
			return b, nil
		}
	}
	return Benchmark{}, fmt.Errorf("%s has no benchmark %s", s.pkg, first)
}

// levels returns the pattern 0/1/2… with n elements.
func levels(n int) string {
	pattern := "0"
	for i := 1; i < n; i++ {
		pattern += "/" + strconv.Itoa(i)
	}
	return pattern
}

// run returns what package testing printed.
func (s *server) run(r run) (string, error) {
	_, err := s.capture.Seek(0, io.SeekStart)
	err = errors.Join(err, s.capture.Truncate(0),
		flag.Set("test.bench", r.filter), flag.Set("test.skip", r.skip), flag.Set("test.benchmem", "true"),
		flag.Set("test.benchtime", strconv.Itoa(r.n)+"x"), flag.Set("test.v", strconv.FormatBool(r.verbose)))
	if err != nil {
		return "", err
	}
	// Package testing keeps the os.Stdout that it finds at the start.
	stdout := os.Stdout
	os.Stdout = s.capture
	testing.RunBenchmarks(func(pattern, element string) (bool, error) {
		return r.match(pattern, element), nil
	}, []testing.InternalBenchmark{{Name: r.top.Name, F: func(b *testing.B) {
		// A verbose run prints its log to the os.Stdout of the moment.
		if !r.verbose {
			os.Stdout = stdout
		}
		// Package testing has read the patterns, and a benchmark expects the usual ones.
		_, _ = flag.Set("test.bench", "."), flag.Set("test.skip", "")
		r.top.F(b)
	}}})
	os.Stdout = stdout
	output, err := io.ReadAll(io.NewSectionReader(s.capture, 0, 1<<24))
	return string(output), err
}

// runCurrent runs the current case with n calls. Its siblings run only if they may
// leave state for it.
func (s *server) runCurrent(n int, verbose bool) (string, error) {
	top, err := s.top(s.current)
	if err != nil {
		return "", err
	}
	if top.Shares && canWalk {
		return s.walkTo(top, n, verbose)
	}
	elements := strings.Split(s.current, "/")
	// The filter for a alone would also take a sibling named a/b.
	longer := strings.Repeat("any/", len(elements)) + "any"
	return s.run(run{top: top, filter: levels(len(elements)), skip: longer, n: n, verbose: verbose,
		match: func(pattern, element string) bool {
			i, err := strconv.Atoi(pattern)
			return err != nil || elements[i] == element
		}})
}

// measure runs the current case, and gives its figures to answer if it has any.
func (s *server) measure(n int, answer func(report)) error {
	output, err := s.runCurrent(n, false)
	if err != nil {
		return err
	}
	r := parseReport(output, s.current, n)
	if _, timed := r["ns/op"]; r == nil || s.failed(output) {
		return s.explain(output, n)
	} else if !timed && !marking {
		return errors.New("the benchmark reports no ns/op")
	}
	answer(r)
	return nil
}

// failed reports whether the output shows a failure of the current case, or of a
// parent that has no other failed sub-benchmark to account for it.
func (s *server) failed(output string) bool {
	parent, sibling := false, false
	for _, line := range strings.Split(output, "\n") {
		switch _, name, found := strings.Cut(line, "--- FAIL: "); {
		case !found:
		case isNamed(name, s.current):
			return true
		case strings.HasPrefix(s.current, name+"/"):
			parent = true
		default:
			sibling = true
		}
	}
	return parent && !sibling
}

// isNamed reports whether package testing may print a benchmark's name so. It
// adds GOMAXPROCS, unless that is 1.
func isNamed(printed, name string) bool {
	return printed == name || strings.TrimRight(printed, "0123456789") == name+"-"
}

// parseReport finds the last line "name  n  value unit  value unit…".
func parseReport(output, name string, n int) report {
	lines := strings.Split(output, "\n")
	slices.Reverse(lines)
	for _, line := range lines {
		f := strings.Fields(line)
		if len(f) < 4 || !isNamed(f[0], name) || f[1] != strconv.Itoa(n) || !strings.Contains(line, " allocs/op") {
			continue
		}
		r := report{}
		for i := 2; i+1 < len(f); i += 2 {
			r[f[i+1]], _ = strconv.ParseFloat(f[i], 64)
		}
		return r
	}
	return nil
}

// explain says why a run with this output gave no figures.
func (s *server) explain(output string, n int) error {
	if !s.failed(output) {
		// Only a verbose run shows a skip.
		var err error
		if output, err = s.runCurrent(n, true); err != nil {
			return err
		}
	}
	var logged []string
	for _, line := range strings.Split(output, "\n") {
		if strings.HasPrefix(line, "    ") {
			logged = append(logged, strings.TrimSpace(line))
		}
	}
	reason := strings.Join(logged, "; ")
	switch {
	case s.failed(output):
		return errors.New(strings.TrimSuffix("the benchmark failed: "+reason, ": "))
	case strings.Contains(output, "--- SKIP"):
		s.answer(`{"unsupported":true,"reason":%s}`, quote(strings.TrimSuffix("skipped: "+reason, ": ")))
		return nil
	}
	return errors.New("the benchmark did not run as itself: it changes b.N, or its name is not the same in every run")
}

// discoveryLimit is how long one benchmark may take, with b.N = 1, to show its subs.
const discoveryLimit = 2 * time.Minute

// discover prints "found LEVEL NAME" for a benchmark and all below it. It runs
// only those that may have subs, and each with b.N = 1.
func (s *server) discover(name string) error {
	top, err := s.top(name)
	if err != nil {
		return err
	}
	watchdog := time.AfterFunc(discoveryLimit, func() {
		fmt.Fprintf(os.Stderr, "one call took more than %v\n", discoveryLimit)
		os.Exit(2)
	})
	defer watchdog.Stop()
	s.answer("found 0 %s", name)
	if err := s.runEarlier(top); err != nil {
		return err
	}
	var elements []string
	// A slash in a name need not mean a level, but each level has its own goroutine.
	level := map[string]int{}
	last := 0
	_, err = s.run(run{top: top, filter: levels(64), skip: "end", n: 1, match: func(pattern, element string) bool {
		if pattern == "0" {
			elements = nil
		}
		if pattern != "end" {
			elements = append(elements, element)
			return true
		}
		if len(elements) < 2 || elements[0] != name {
			return false
		}
		parent := goroutine()
		if level[parent] == 0 {
			level[parent] = last + 1
		}
		last = level[parent]
		s.answer("found %d %s", last, strings.Join(elements, "/"))
		watchdog.Reset(discoveryLimit)
		return last >= top.Depth && !top.Shares
	}})
	s.answer("done %s", name)
	return err
}

// goroutine returns the id of the calling goroutine.
func goroutine() string {
	header := make([]byte, 40)
	return strings.Fields(string(header[:runtime.Stack(header, false)]))[1]
}

//go:build linux && go1.21

package benchworker

import (
	"slices"
	"testing"
)

// runEarlier runs the benchmarks that may leave state for one, each with b.N = 1,
// unless that was the last to be prepared so. What they print or fail at is their
// own cases' business.
func (s *server) runEarlier(top Benchmark) error {
	if s.prepared == top.Name {
		return nil
	}
	s.prepared = top.Name
	needed := slices.Clone(top.After)
	// A benchmark needs only earlier ones, so one pass from the end finds them all.
	for i := len(s.benchmarks) - 1; i >= 0; i-- {
		if slices.Contains(needed, s.benchmarks[i].Name) {
			needed = append(needed, s.benchmarks[i].After...)
		}
	}
	for _, b := range s.benchmarks {
		if !slices.Contains(needed, b.Name) {
			continue
		}
		stopInstrumenting()
		if _, err := s.run(run{top: b, filter: ".", n: 1, match: func(_, _ string) bool { return true }}); err != nil {
			return err
		}
	}
	return nil
}

// A walk leads through the earlier siblings of a case, and ends with the case.
type walk struct {
	target  string
	n       int
	reached bool
}

var (
	walking *walk
	canWalk bool // Package testing calls callsOf.
)

// callsOf returns the b.N for a benchmark that is about to start, or 0 for the usual one.
func callsOf(b *testing.B) int {
	switch w := walking; {
	case w == nil:
		return 0
	case b.Name() == w.target:
		w.reached = true
		return w.n
	}
	return 1
}

// walkTo runs the current case with n calls, after its earlier siblings with one each.
func (s *server) walkTo(top Benchmark, n int, verbose bool) (string, error) {
	w := &walk{target: s.current, n: n}
	walking = w
	defer func() { walking = nil }()
	stopInstrumenting()
	return s.run(run{top: top, filter: ".", n: n, verbose: verbose, match: func(_, _ string) bool { return !w.reached }})
}

// HookCalls hands over the function by which attrib's copy of package testing
// asks for a benchmark's b.N.
func HookCalls() func(*testing.B) int {
	canWalk = true
	return callsOf
}

package gobench

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// Without the timer's hooks, the calls must cost this much to drown the noise of package testing.
const roughCost = 2_000_000

// runs is the strategy that counts Go benchmarks. A benchmark holds its own loop,
// and often some set-up that its timer takes in. `go test` drowns that in a
// second of calls, while here one run is taken from a longer one.
type runs struct {
	root string // the function in which the worker marks a run
}

// Traits asks for no stacks from a worker without a binary for counting. They
// would be thrown away, and would make its dumps huge.
func (*runs) Traits(b *backend.Backend) count.Traits {
	return count.Traits{Fragile: true, Flat: b.Program.Launch(true).Args[0] == b.Program.Launch(false).Args[0]}
}

func (*runs) Args(*backend.Backend, string) []string { return count.MarkedArgs() }

// Start asks for the marks again, since the binary for counting has others than the ordinary one.
func (s *runs) Start(p *count.Process) error {
	var version struct{ Marks string }
	err := p.Session.Ask("version", "marks", &version)
	s.root = version.Marks
	return err
}

// of returns the runs of one benchmark.
func (s *runs) of(p *count.Process, c suite.Case) count.Runs {
	return count.Runs{
		Run: func(n int) (*count.Reading, float64, error) {
			region, err := p.Region(p.Session.More(c, n))
			if err != nil {
				return nil, 0, err
			}
			r := &count.Reading{Tree: region.Tree}
			r.SetAside = s.tidy(p, r.Tree, r)
			return r, region.Effort, nil
		},
		WarmUp: func(n int) error {
			_, err := p.Session.More(c, n)
			p.Discard()
			return err
		},
	}
}

func (s *runs) Count(p *count.Process, c suite.Case, w count.Window, r *count.Reading) (err error) {
	runs := s.of(p, c)
	if s.rough() && w.Calls == 0 {
		w.Calls, err = roughCalls(runs)
	}
	if err == nil {
		err = runs.Count(w, r)
	}
	if errors.Is(err, count.ErrNoLoop) {
		return fmt.Errorf("%w.\nIt must loop b.N times, or while b.Loop(), with its timer running", err)
	}
	return err
}

// Walk goes nowhere with rough counts, which are too noisy to show a drift.
func (s *runs) Walk(p *count.Process, c suite.Case, r *count.Reading) (count.Walk, error) {
	if s.rough() {
		return count.Walk{}, nil
	}
	return s.of(p, c).Walk(r)
}

// rough reports whether the worker marks a whole use of package testing, for
// want of hooks in its timer.
func (s *runs) rough() bool { return s.root == "testing.RunBenchmarks" }

// roughCalls returns how many calls cost roughCost.
func roughCalls(runs count.Runs) (int, error) {
	n := 1
	for ; n < 1e6; n *= 10 {
		// Package testing makes a run of one call in another way than longer ones.
		short, _, err := runs.Run(n + 1)
		if err != nil {
			return 0, err
		}
		long, _, err := runs.Run(2*n + 1)
		if err != nil {
			return 0, err
		}
		if count.Instructions(long.Tree)-count.Instructions(short.Tree) >= roughCost {
			break
		}
	}
	return max(2, n), nil
}

var (
	timerMethods = []string{"testing.(*B).StartTimer", "testing.(*B).StopTimer", "testing.(*B).ResetTimer"}
	// Without hooks, package testing collects garbage before each run and stops
	// the world at each use of the timer. Stacks then hold stale frames, so that
	// work is known by its files: the collector, page heap, scheduler and statistics.
	housekeeping = regexp.MustCompile(`(^|/)runtime/(mgc|mstats|mcache|mcentral|mheap|mpage|mpalloc|mspanset|mprof|histogram|lfstack|` +
		`proc|preempt|stack|lock_|netpoll|sys_linux)\w*\.(go|s)$`)
)

// tidy roots a run's stacks at the benchmark's function.
func (s *runs) tidy(p *count.Process, tree *calltree.Tree, r *count.Reading) (refill int64) {
	if s.rough() {
		r.Inexact = true
		r.Note(count.GoNote)
		tree.Drop(func(context *calltree.Context) bool { return housekeeping.MatchString(context.File) })
		tree.Restack(func(stack []string) []string { return stack[:1] })
		return 0
	}
	tree.Drop(func(context *calltree.Context) bool {
		return slices.ContainsFunc(count.OwnFrames(context.Stack), func(name string) bool { return slices.Contains(timerMethods, name) })
	})
	refill = p.Arrange(tree, s.root, r)
	tree.Restack(func(stack []string) []string {
		for len(stack) > 0 {
			if top := stack[len(stack)-1]; top != s.root && top != "testing.(*B).runN" && !strings.Contains(top, "/attribworker.") {
				break
			}
			stack = stack[:len(stack)-1]
		}
		return stack
	})
	return refill
}

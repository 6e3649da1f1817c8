package gobench

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A Go benchmark holds its own loop, and often some set-up that its timer
// takes in. `go test` drowns that in a second of calls. Here a run of n calls
// is taken from a run of 2n.

const (
	// A benchmark that works in batches, or cycles through inputs, needs more
	// calls than usual to show its average. It gets this many times more…
	moreCalls = 50
	// …if its cost per call varies by this much…
	unevenCost = 0.05
	// …and they stay within this many instructions.
	unevenBudget = 10_000_000
	// Without the timer's hooks, the calls must cost this much to drown the noise of package testing.
	roughCost = 2_000_000
)

// runs is the strategy that counts Go benchmarks.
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

// A benchmarkCount counts one Go benchmark.
type benchmarkCount struct {
	process *count.Process
	root    string
	of      suite.Case
	runs    map[int]*count.Reading // by b.N
	err     error                  // Once this is set, all runs are empty.
}

func (s *runs) Count(p *count.Process, of suite.Case, n int, r *count.Reading) error {
	b := &benchmarkCount{process: p, root: s.root, of: of, runs: map[int]*count.Reading{}}
	first, err := p.Region(p.Session.Calls(of, 1))
	if err != nil {
		return err
	}
	r.Calls = n
	if n == 0 {
		r.Calls = b.chooseCalls(count.Instructions(first.Tree))
	}
	raised := false
	for b.warmUp(2 * r.Calls); n == 0 && b.needsMore(r.Calls); b.warmUp(2 * r.Calls) {
		r.Calls, raised = r.Calls*moreCalls, true
	}
	short, long := b.run(r.Calls), b.run(2*r.Calls)
	r.Tree = long.Tree.Clone()
	r.Tree.Add(short.Tree, -1)
	r.SetAside, r.Inexact, r.Warnings = long.SetAside-short.SetAside, long.Inexact || short.Inexact, long.Warnings
	for _, note := range slices.Concat(long.Notes, short.Notes) {
		r.Note(note)
	}
	if b.err == nil && count.Instructions(r.Tree) <= 0 {
		return fmt.Errorf("the benchmark does no more work with b.N = %d than with %d, so it has no cost per call.\n"+
			"It must loop b.N times, or while b.Loop(), with its timer running", 2*r.Calls, r.Calls)
	}
	const advice = ".\nIf its calls differ, a larger --calls comes closer to their average"
	if p.Options.Examine {
		cost, next := b.perCall(r.Calls, 2*r.Calls), b.perCall(2*r.Calls, 5*r.Calls)
		if math.Abs(next-cost) > count.RunTolerance*cost+2 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the cost per call depends on b.N: %.0f instructions from %d to %d, but %.0f from there to %d"+advice,
				cost, r.Calls, 2*r.Calls, next, 5*r.Calls))
		}
	} else if raised && !r.Inexact && b.uneven(r.Calls) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the cost per call depends on b.N, even at %d"+advice, r.Calls))
	}
	return b.err
}

// needsMore reports whether n calls are too few to show the average, and more are affordable.
func (b *benchmarkCount) needsMore(n int) bool {
	return n < 1e5 && b.perCall(n, 2*n)*float64(n)*moreCalls <= unevenBudget && b.uneven(n) && b.err == nil
}

func (b *benchmarkCount) uneven(n int) bool {
	cost := b.perCall(n, 2*n)
	return cost <= 0 || math.Abs(b.perCall(2*n, 5*n)-cost) > unevenCost*cost
}

// chooseCalls returns n, given the cost of the first run with its set-up.
func (b *benchmarkCount) chooseCalls(first int64) int {
	const runs = 3 // how many times a kit's calls a benchmark's runs add up to
	switch {
	case b.rough():
		n := 1
		for n < 1e6 && b.err == nil && b.perCall(n+1, 2*n+1)*float64(n) < roughCost {
			n *= 10
		}
		return max(2, n)
	case count.ChooseCalls(runs*first) == count.UsualCalls:
		return count.UsualCalls
	}
	return count.ChooseCalls(runs * int64(b.perCall(1, 2)))
}

// rough reports whether the worker marks a whole use of package testing, for
// want of hooks in its timer.
func (b *benchmarkCount) rough() bool { return b.root == "testing.RunBenchmarks" }

func (b *benchmarkCount) warmUp(n int) {
	clear(b.runs)
	if b.err == nil {
		_, b.err = b.process.Session.More(b.of, n)
		b.process.Discard()
	}
}

func (b *benchmarkCount) perCall(from, to int) float64 {
	short := count.Instructions(b.run(from).Tree)
	return float64(count.Instructions(b.run(to).Tree)-short) / float64(to-from)
}

// run returns the tidied reading of one run with b.N = n.
func (b *benchmarkCount) run(n int) *count.Reading {
	if b.runs[n] == nil && b.err == nil {
		var region count.Region
		region, b.err = b.process.Region(b.process.Session.More(b.of, n))
		if b.err == nil {
			run := &count.Reading{Tree: region.Tree}
			run.SetAside = b.tidy(run.Tree, run)
			b.runs[n] = run
		}
	}
	if b.err != nil {
		return &count.Reading{Tree: &calltree.Tree{}}
	}
	return b.runs[n]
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
func (b *benchmarkCount) tidy(tree *calltree.Tree, r *count.Reading) (refill int64) {
	if b.rough() {
		r.Inexact = true
		r.Note(count.GoNote)
		tree.Drop(func(context *calltree.Context) bool { return housekeeping.MatchString(context.File) })
		tree.Restack(func(stack []string) []string { return stack[:1] })
		return 0
	}
	tree.Drop(func(context *calltree.Context) bool {
		return slices.ContainsFunc(count.OwnFrames(context.Stack), func(name string) bool { return slices.Contains(timerMethods, name) })
	})
	refill = b.process.Arrange(tree, b.root, r)
	tree.Restack(func(stack []string) []string {
		for len(stack) > 0 {
			if top := stack[len(stack)-1]; top != b.root && top != "testing.(*B).runN" && !strings.Contains(top, "/attribworker.") {
				break
			}
			stack = stack[:len(stack)-1]
		}
		return stack
	})
	return refill
}

package measure

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/engine/valgrind"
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

// A benchmarkCount counts one Go benchmark.
type benchmarkCount struct {
	*counter
	of   suite.Case
	runs map[int]*reading // by b.N
	err  error            // after which all runs are empty
}

func (c *counter) countBenchmark(of suite.Case, n int, r *reading) error {
	// The binary for counting has other marks than the ordinary one, which was asked.
	var version struct{ Marks string }
	if err := c.session.Ask("version", "marks", &version); err != nil {
		return err
	}
	c.root = version.Marks
	b := &benchmarkCount{counter: c, of: of, runs: map[int]*reading{}}
	first, _, err := c.region(c.session.Calls(of, 1))
	if err != nil {
		return err
	}
	if r.calls = n; n == 0 {
		r.calls = b.chooseCalls(instructions(first))
	}
	raised := false
	for b.warmUp(2 * r.calls); n == 0 && b.needsMore(r.calls); b.warmUp(2 * r.calls) {
		r.calls, raised = r.calls*moreCalls, true
	}
	short, long := b.run(r.calls), b.run(2*r.calls)
	r.tree = long.tree.Clone()
	r.tree.Add(short.tree, -1)
	r.refill, r.inexact, r.warnings = long.refill-short.refill, long.inexact || short.inexact, long.warnings
	for _, note := range slices.Concat(long.notes, short.notes) {
		r.note(note)
	}
	if b.err == nil && instructions(r.tree) <= 0 {
		return fmt.Errorf("the benchmark does no more work with b.N = %d than with %d, so it has no cost per call.\n"+
			"It must loop b.N times, or while b.Loop(), with its timer running", 2*r.calls, r.calls)
	}
	const advice = ".\nIf its calls differ, a larger --calls comes closer to their average"
	if c.opts.Examine {
		cost, next := b.perCall(r.calls, 2*r.calls), b.perCall(2*r.calls, 5*r.calls)
		if math.Abs(next-cost) > runTolerance*cost+2 {
			r.warnings = append(r.warnings, fmt.Sprintf("the cost per call depends on b.N: %.0f instructions from %d to %d, but %.0f from there to %d"+advice,
				cost, r.calls, 2*r.calls, next, 5*r.calls))
		}
	} else if raised && !r.inexact && b.uneven(r.calls) {
		r.warnings = append(r.warnings, fmt.Sprintf("the cost per call depends on b.N, even at %d"+advice, r.calls))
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
	case chooseCalls(runs*first) == usualCalls:
		return usualCalls
	}
	return chooseCalls(runs * int64(b.perCall(1, 2)))
}

// rough reports whether the worker marks a whole use of package testing, for
// want of hooks in its timer.
func (b *benchmarkCount) rough() bool { return b.root == "testing.RunBenchmarks" }

// callgrindOptions asks for no stacks where they will be thrown away: from
// benchmarks without a binary for counting, whose dumps they would make huge.
func (c *counter) callgrindOptions() valgrind.Options {
	opts := c.opts.Options
	if c.backend.Benchmarks && c.backend.Launch(true).Args[0] == c.backend.Launch(false).Args[0] {
		opts.Depth = 1
	}
	return opts
}

func (b *benchmarkCount) warmUp(n int) {
	if clear(b.runs); b.err == nil {
		_, b.err = b.session.More(b.of, n)
		b.dumps.clear()
	}
}

func (b *benchmarkCount) perCall(from, to int) float64 {
	short := instructions(b.run(from).tree)
	return float64(instructions(b.run(to).tree)-short) / float64(to-from)
}

// run returns the tidied reading of one run with b.N = n.
func (b *benchmarkCount) run(n int) *reading {
	if b.runs[n] == nil && b.err == nil {
		run := &reading{}
		if run.tree, _, b.err = b.region(b.session.More(b.of, n)); b.err == nil {
			run.refill = b.tidy(run.tree, run)
			b.runs[n] = run
		}
	}
	if b.err != nil {
		return &reading{tree: &calltree.Tree{}}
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
func (b *benchmarkCount) tidy(tree *calltree.Tree, r *reading) (refill int64) {
	if b.rough() {
		r.inexact = true
		r.note(goNote)
		tree.Drop(func(context *calltree.Context) bool { return housekeeping.MatchString(context.File) })
		tree.Restack(func(stack []string) []string { return stack[:1] })
		return 0
	}
	tree.Drop(func(context *calltree.Context) bool {
		return slices.ContainsFunc(ownFrames(context.Stack), func(name string) bool { return slices.Contains(timerMethods, name) })
	})
	refill = b.arrange(tree, r)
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

// benchmarkTarget returns how long a sample of a Go benchmark must take. Each
// starts after a collection, so a short one would never meet the collector,
// and any set-up that the timer takes in has to shrink to 2%.
func (s *Session) benchmarkTarget(c suite.Case, target time.Duration) (time.Duration, error) {
	least := [2]float64{math.Inf(1), math.Inf(1)}
	for i := range 4 {
		answer, err := s.More(c, 1+i%2)
		if err != nil || answer.Elapsed > float64(time.Second) {
			return target, err
		}
		least[i%2] = min(least[i%2], answer.Elapsed)
	}
	setUp := time.Duration(2*least[0] - least[1])
	return max(target, 10*time.Millisecond, min(50*setUp, time.Second)), nil
}

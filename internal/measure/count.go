package measure

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A Request is one case to count.
type Request struct {
	Target
	Calls int // 0 lets the count choose
}

// CountOptions say how cases are counted.
type CountOptions struct {
	valgrind.Options
	Jobs    int
	Isolate bool   // no other case runs before a case in its process
	Examine bool   // also find out whether the cost per call depends on n
	Once    bool   // one process for each case, for a caller that makes its own repeats
	Coarse  bool   // where cases share a process, trees may lack lines and addresses, which halves the cost of a dump
	Done    func() // if set, called as each case gets its first repeat

	// These vary what a count should not depend on.
	Together     bool // cases share a process even if the worker can fork
	Padding      int
	PathPadding  int
	AddressShift int // pages by which the heap and the libraries move, with randomisation on
	Env          []string
}

// A Count is what one case costs per call.
type Count struct {
	Calls    int
	Events   map[string]float64
	Repeats  int // processes that counted it
	Exact    bool
	Spreads  map[string]float64 // the range of the repeats, for the events that have one
	Isolated bool
	Coarse   bool           // Tree has functions only, and makes no useful profile
	First    *float64       // the first call's instructions, where the worker lets them be seen
	PageHeap float64        // instructions of Go's page heap, which are not in Events
	Tree     *calltree.Tree // totals over Calls calls
	Notes    []string
	Warnings []string
	Err      error // if set, or if Repeats is 0, there is no count
}

// A reading is one process's count of one case.
type reading struct {
	calls    int
	before   int // calls of a marked case that came before those
	tree     *calltree.Tree
	totals   []int64 // of tree
	first    *float64
	refill   int64 // see tidyGo
	isolated bool
	coarse   bool
	doubtful bool // two equal readings could be luck
	inexact  bool // so could five
	notes    []string
	warnings []string
}

func (r *reading) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

const (
	firstRepeats = 2
	// An odd number, so that the median is one of the readings and has a profile.
	unsteadyRepeats = 5
	usualCalls      = 20
	// callBudget is the instructions that the counted calls should stay under: a few seconds.
	callBudget = 100_000_000
)

// chooseCalls returns n for a call of the given cost. The steps are coarse, so
// that a little noise or a small change leaves n alone.
func chooseCalls(cost int64) int {
	for _, n := range []int{usualCalls, 10, 5, 2} {
		if cost <= callBudget/int64(n) {
			return n
		}
	}
	return 1
}

// CountCases counts each request in two processes, and in five if those
// disagree. A case that fails does not stop the others. If ctx ends, the cases
// that were not reached have no repeats.
func CountCases(ctx context.Context, tool *valgrind.Tool, requests []Request, opts CountOptions) []Count {
	// The heap is small and parsing dumps makes much garbage. Memory that is never touched makes collections rarer.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	t := &tally{
		tool: tool, opts: opts, requests: slices.Clone(requests),
		readings: make([][]*reading, len(requests)), errs: make([]error, len(requests)),
	}
	var pending []int
	for i, request := range requests {
		if err := request.Backend.CallsErr(ctx); err != nil {
			t.errs[i] = noCalls(err)
		} else {
			pending = append(pending, i)
		}
	}
	if opts.Once {
		t.pass(ctx, pending, 1)
	} else {
		t.firstPass(ctx, pending)
	}

	var unsteady, anew []int
	for _, i := range pending {
		if r := t.readings[i]; t.errs[i] == nil && len(r) == firstRepeats && ctx.Err() == nil {
			t.requests[i].Calls = min(r[0].calls, r[1].calls)
			if r[0].calls != r[1].calls {
				t.readings[i], anew = nil, append(anew, i)
			} else if !steady(r) || r[0].doubtful || r[1].doubtful {
				unsteady = append(unsteady, i)
			}
		}
	}
	t.opts.Done, t.opts.Examine = nil, false
	t.pass(ctx, unsteady, unsteadyRepeats-firstRepeats)
	t.pass(ctx, anew, unsteadyRepeats)

	counts := make([]Count, len(requests))
	for i := range counts {
		if counts[i].Err = t.errs[i]; counts[i].Err == nil && len(t.readings[i]) > 0 {
			counts[i] = summarize(t.readings[i])
		}
	}
	return counts
}

func noCalls(cause error) error {
	return errors.Join(cause, errors.New("counting needs a worker that answers `calls i n`; see docs/protocol.md"))
}

// steady reports whether all readings have the same instructions.
func steady(readings []*reading) bool {
	return !slices.ContainsFunc(readings, func(r *reading) bool { return r.inexact || r.totals[0] != readings[0].totals[0] })
}

func summarize(readings []*reading) Count {
	slices.SortStableFunc(readings, func(a, b *reading) int { return slices.Compare(a.totals, b.totals) })
	median := readings[len(readings)/2]
	count := Count{
		Calls: median.calls, Events: map[string]float64{}, Repeats: len(readings), Exact: len(readings) > 1 && steady(readings),
		Isolated: true, Coarse: median.coarse, First: median.first, Tree: median.tree, Notes: median.notes,
		PageHeap: float64(max(0, median.refill)) / float64(median.calls),
	}
	for event, name := range median.tree.Events {
		var values []float64
		for _, r := range readings {
			values = append(values, float64(r.totals[event])/float64(r.calls))
		}
		count.Events[name] = values[len(readings)/2]
		if spread := stats.Range(values); spread > 0 || event == 0 && !count.Exact && len(readings) > 1 {
			if count.Spreads == nil {
				count.Spreads = map[string]float64{}
			}
			count.Spreads[name] = spread
		}
	}
	for _, r := range readings {
		count.Isolated = count.Isolated && r.isolated
		for _, warning := range r.warnings {
			if !slices.Contains(count.Warnings, warning) {
				count.Warnings = append(count.Warnings, warning)
			}
		}
	}
	return count
}

package count

import (
	"context"
	"runtime"

	"github.com/kballard/go-shellquote"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A Request is one case to count.
type Request struct {
	Target backend.Target
	Window Window
	Look   Look
	// Exact says that an earlier count of the case was exact, so that a single reading would recur too.
	Exact bool
	// Known, if set, is an exact count of the case, perhaps in another build. A reading that equals it needs no repeat.
	Known *Count
}

// Options say how cases are counted.
type Options struct {
	Valgrind valgrind.Options
	Jobs     int
	Isolate  bool   // no other case runs before a case in its process
	Examine  bool   // Also count the call after a new set-up, and look further at a costly case.
	Once     bool   // one process for each case, for a caller that makes its own repeats
	Repeats  int    // processes for a count that is not exact; 0 for the usual five
	Names    bool   // Python names its functions in the trees, which costs instructions.
	Coarse   bool   // Unless cases are isolated, trees may lack lines and addresses, which halves the cost of a dump
	Flat     bool   // Trees may lack all callers but one.
	Observed bool   // Note the files that the workers use, wherever that can be done.
	Done     func() `json:"-"` // if set, called as each case gets its first repeat
	// Repeating, if set, is told how many more readings the counts that vary need. Done is then called after each.
	Repeating func(readings int) `json:"-"`

	// These vary what a count should not depend on.
	Together     bool // cases share a process even if the worker can fork
	Padding      int
	PathPadding  int
	AddressShift int // pages by which the heap and the libraries move, with randomisation on
	Env          []string
	// Launch, if set, changes a worker's command line and environment before Valgrind gets them.
	Launch func(*backend.Backend, build.Launch) build.Launch `json:"-"`
}

// A Count is what one case costs per call.
type Count struct {
	Window Window
	Course *Course // nil unless a long run was looked at
	// Partial says that some of the calls' work is not counted. A warning says which.
	Partial bool
	// Interval bounds the median of the first event, if there were ManyRepeats.
	Interval *[2]float64
	Events   map[string]float64
	Repeats  int // processes that counted it
	Exact    bool
	Spreads  map[string]float64 // the range of the repeats, for the events that have one
	Isolated bool
	// Independent says that it shared a process, but counted the same after other cases than those.
	Independent bool
	Coarse      bool           // Tree lacks stacks or lines, and makes no useful profile
	First       *float64       // the first call's instructions, where the worker lets them be seen
	PageHeap    float64        // instructions of Go's page heap, which are not in Events
	Tree        *calltree.Tree // totals over the window's calls
	Notes       []string
	Warnings    []string
	Err         error `json:"-"` // if set, or if Repeats is 0, there is no count

	Remembered bool // It was taken from the cache.
	Unseen     bool // Some process of its backend was not observed.
	// Disturbed says that a time limit or a kill ended a process of its backend, which need not happen again.
	Disturbed bool
}

const (
	firstRepeats = 2
	// An odd number, so that the median is one of the readings and has a profile.
	inexactRepeats = 5
	// ManyRepeats are enough to bound the median of a count that varies.
	ManyRepeats = 15
	// UsualCalls is how many calls are counted, unless they are very costly.
	UsualCalls = 20
	// callBudget is the instructions that the counted calls should stay under: a few seconds.
	callBudget = 100_000_000
)

// ChooseCalls returns n for a call of the given cost. The steps are coarse, so
// that a little noise or a small change leaves n alone.
func ChooseCalls(cost int64) int {
	for _, n := range []int{UsualCalls, 10, 5, 2} {
		if cost <= callBudget/int64(n) {
			return n
		}
	}
	return 1
}

// An Engine counts with one Valgrind.
type Engine struct {
	Tool *valgrind.Tool
	// Strategy returns a new strategy for each process of a backend.
	Strategy func(*backend.Backend) Strategy
}

// Name returns "callgrind".
func (Engine) Name() string { return "callgrind" }

// CountsWork reports that Callgrind always counts instructions.
func (Engine) CountsWork() bool { return true }

// Describe returns the engine's facts for a run's header. It has no notes.
func (e Engine) Describe(bool) (facts map[string]any, notes []string) {
	facts = map[string]any{"valgrind": e.Tool.Version}
	if len(e.Tool.Extra) > 0 {
		facts["valgrind_options"] = shellquote.Join(e.Tool.Extra...)
	}
	return facts, nil
}

// Count counts each request in two processes, and in five if those disagree. A
// case that fails does not stop the others. If ctx ends, the cases that were not
// reached have no repeats.
func (e Engine) Count(ctx context.Context, requests []Request, opts Options) []Count {
	// The heap is small, and parsing dumps makes much garbage. Memory that is never touched makes collections rarer.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	t := newTally(e, requests, opts)
	pending := t.countable(ctx)
	if opts.Once {
		t.pass(ctx, pending, leader)
	} else {
		t.firstPass(ctx, pending)
		t.repeatUnsure(ctx, pending)
	}
	return t.counts()
}

// Counted reports whether there is a count.
func (c Count) Counted() bool { return c.Err == nil && c.Repeats > 0 }

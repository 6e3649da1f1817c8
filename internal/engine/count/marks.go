package count

import (
	"cmp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// Marks is the strategy for a kit that marks its loop with client requests.
// Each command's dump holds the calls, and a fixed cost that empty calls reveal.
type Marks struct {
	// fence, if set, names the loop's function, and has Callgrind dump around each
	// entry of it. That keeps out what other threads do during a reset.
	fence string

	root  string         // the function that holds the loop
	fixed *calltree.Tree // what one entry of the loop costs beyond its calls
	empty int64          // the instructions of a call that does nothing, loop included
}

// Traits says that a process is fragile: an exception that leaves the marked loop leaves collection on.
func (m *Marks) Traits(b *backend.Backend) Traits {
	if m.fence != "" {
		return Traits{Fragile: true, Trigger: "--dump-after"}
	}
	return Traits{Fragile: true, Shallow: !managed(b)}
}

// Args returns MarkedArgs, and those of a fence.
func (m *Marks) Args(*backend.Backend, string) []string {
	if m.fence != "" {
		return append(MarkedArgs(), "--dump-before="+m.fence, "--dump-after="+m.fence)
	}
	return MarkedArgs()
}

// Start has a worker that will fork for many cases start instrumentation first.
// Starting it discards all translated code, so children that each did so would
// be slow. The price is that set-up is slow, and that simulated caches would
// carry the parent's history.
func (m *Marks) Start(p *Process) error {
	*m = Marks{fence: m.fence}
	if !p.forks() || len(p.cases) < 2 || p.Options.Valgrind.CacheSim {
		return nil
	}
	if err := p.Session.Ask("instrument", "", nil); err != nil {
		return err
	}
	return m.findFixedCost(p)
}

// Count reads the dump of the calls that follow a warm-up.
func (m *Marks) Count(p *Process, c suite.Case, w Window, r *Reading) error {
	// The first call comes before the empty ones, so that set-up runs uninstrumented.
	first, err := p.totalRegion(p.Session.Calls(c, 1))
	if err != nil {
		return err
	}
	r.Calls, r.WarmUp = cmp.Or(w.Calls, UsualCalls), 1
	// After a costly first call, the second chooses n. A managed allocator needs it as a warm-up.
	if (ChooseCalls(first.dumped()) != UsualCalls || managed(p.Backend)) && w.WarmUp != 1 {
		second, err := p.totalRegion(p.Session.More(c, 1))
		if err != nil {
			return err
		}
		r.Calls, r.WarmUp = cmp.Or(w.Calls, ChooseCalls(second.dumped())), 2
	}
	counted, err := m.warmRegion(p, c, w, r)
	if err != nil {
		return err
	}
	var fresh Region
	if p.Options.Examine && !w.Long {
		fresh, err = p.totalRegion(p.Session.Calls(c, 1))
		if err != nil {
			return err
		}
	}
	if err := m.findFixedCost(p); err != nil {
		return err
	}

	r.Tree, r.resets = m.net(p, counted, r), counted.Resets
	if counted.Resets && !p.Options.Flat && onOtherThreads(r.Tree) > 0 && m.fence == "" && !managed(p.Backend) {
		if !strings.HasPrefix(m.root, "0x") {
			return &retryError{reason: "other threads may work during the reset", with: &Marks{fence: m.root}}
		}
		r.Warn("what other threads do during the reset is in the count, since the worker is stripped")
	}
	r.First = new(m.cost(p, first))
	if fresh.Entries > 0 && Instructions(r.Tree) > 0 {
		r.compareCosts(m.cost(p, fresh), firstTolerance, "straight after a new set-up")
	}
	if m.empty > 0 && Instructions(r.Tree) <= m.empty*int64(r.Calls) {
		r.Warn("the call costs no more than an empty one, so it has probably been optimised away; pass its result to the kit's keep")
	}
	return nil
}

// Walk goes on from the counted calls, or from a new set-up if other calls have ended the last one.
func (m *Marks) Walk(p *Process, c suite.Case, r *Reading) (Walk, error) {
	if err := m.findFixedCost(p); err != nil {
		return Walk{}, err
	}
	stride := func(from, to int) (Stretch, error) {
		region, err := p.totalRegion(p.Session.More(c, to-from))
		if err != nil {
			return Stretch{}, err
		}
		n := float64(to - from)
		return Stretch{Cost: m.cost(p, region) / n, Effort: region.Effort / n}, nil
	}
	walk := Walk{From: r.WarmUp + r.Calls, Stride: stride}
	if r.Calls < UsualCalls && !p.Options.Examine {
		// Calls this costly have used up the budget.
		return Walk{}, nil
	}
	if p.Session.Continues(c) && !r.resets && !managed(p.Backend) {
		return walk, nil
	}
	// The first of these may follow a new set-up. The second shows what a reset or a runtime adds to a call.
	for range 2 {
		one, err := stride(0, 1)
		if err != nil {
			return Walk{}, err
		}
		walk.Effort = one.Effort - protocolEffort
	}
	return walk, nil
}

// warmRegion returns the dump of the reading's calls. If the window leaves the
// warm-up open, calls that were not all alike are the warm-up for as many more.
//
// A warm-up must end in a dump of its own: zeroing leaves Callgrind's call counts
// and the cost of PLT stubs standing.
func (m *Marks) warmRegion(p *Process, c suite.Case, w Window, r *Reading) (Region, error) {
	if rest := w.WarmUp - r.WarmUp; rest > 0 {
		if _, err := p.Session.More(c, rest); err != nil {
			return Region{}, err
		}
		p.Discard()
		r.WarmUp = w.WarmUp
	}
	region, err := p.Region(p.Session.More(c, r.Calls))
	if err != nil || w.WarmUp > 0 {
		return region, err
	}
	if !managed(p.Backend) && !p.Options.Valgrind.CacheSim && alike(region.Tree, p.Backend.Can.Marks, r.Calls) {
		return region, nil
	}
	r.WarmUp += r.Calls
	return p.Region(p.Session.More(c, r.Calls))
}

// alike reports whether n divides the count of every instruction that the loop led to.
func alike(dump *calltree.Tree, loop string, n int) bool {
	// With fewer calls, that is too easily chance.
	const fewest = 5
	uneven := func(cost calltree.Cost) bool { return cost.Values[0]%int64(n) != 0 }
	return n >= fewest && !slices.ContainsFunc(dump.Contexts, func(context *calltree.Context) bool {
		return context.Stack[0] != loop && slices.ContainsFunc(context.Self, uneven)
	})
}

// repeat makes the calls of an earlier reading again, and returns their instructions.
func (m *Marks) repeat(p *Process, c suite.Case, earlier *Reading) (int64, error) {
	if _, err := p.Session.Calls(c, earlier.WarmUp); err != nil {
		return 0, err
	}
	p.Discard()
	region, err := p.totalRegion(p.Session.More(c, earlier.Calls))
	if err != nil {
		return 0, err
	}
	if err := m.findFixedCost(p); err != nil {
		return 0, err
	}
	return int64(m.cost(p, region)), nil
}

// findFixedCost measures what the marks and the loop's entry cost, once for each process.
func (m *Marks) findFixedCost(p *Process) error {
	if m.fixed != nil {
		return nil
	}
	var trees []*calltree.Tree
	// The first of these is a warm-up.
	for _, n := range []int{2, 1, 2} {
		region, err := p.Region(p.Session.CallsEmpty(n))
		if err != nil {
			return err
		}
		trees = append(trees, region.Tree)
	}
	one, two := trees[1], trees[2]
	m.root = findRoot(p.Backend.Can.Marks, two)
	for _, tree := range []*calltree.Tree{one, two} {
		p.Arrange(tree, m.root, &Reading{})
		// Other threads may have been at work meanwhile. A flat reading stands only if there are none.
		tree.Drop(func(context *calltree.Context) bool {
			return context.Stack[len(context.Stack)-1] != m.root && !p.Options.Flat
		})
	}
	m.fixed = fixedPart(one, two)
	m.empty = Instructions(two) - Instructions(one)
	return nil
}

// findRoot returns the loop function's name in a dump of empty calls. Link-time
// optimisation may have given it a suffix, and in a stripped worker it is an address.
func findRoot(marks string, empty *calltree.Tree) string {
	for _, context := range empty.Contexts {
		if name := context.Stack[0]; name == marks || strings.HasPrefix(name, marks+".") && len(context.Calls) > 0 {
			return name
		}
	}
	for _, context := range empty.Contexts {
		if context.Total(0) > 0 && slices.ContainsFunc(context.Calls, func(call calltree.Call) bool { return call.Count == 2 }) {
			return context.Stack[0]
		}
	}
	return marks
}

// net returns a region's tree rooted at the loop, less the fixed cost of entering that.
func (m *Marks) net(p *Process, region Region, r *Reading) *calltree.Tree {
	r.SetAside = p.Arrange(region.Tree, m.root, r)
	region.Tree.Add(m.fixed, -int64(region.Entries))
	return region.Tree
}

// cost returns the instructions of a region's calls.
func (m *Marks) cost(p *Process, region Region) float64 {
	if region.Tree == nil {
		return float64(region.dumped() - int64(region.Entries)*Instructions(m.fixed))
	}
	return float64(Instructions(m.net(p, region, &Reading{})))
}

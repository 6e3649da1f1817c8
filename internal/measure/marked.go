package measure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// countMarked counts a case of a kit that marks its measured region.
func (c *counter) countMarked(of suite.Case, n int, r *reading) error {
	// The first call comes before the empty ones, so that set-up runs uninstrumented.
	first, firstRegions, err := c.region(c.session.Calls(of, 1))
	if err != nil {
		return err
	}
	r.calls, r.before = cmp.Or(n, usualCalls), 1
	// With a costly first call the second chooses n. A Go worker's allocator needs it as a warm-up.
	// It is made even if n is given, since both sides of a comparison must count the same calls.
	if chooseCalls(instructions(first)) != usualCalls || c.backend.Go {
		second, _, err := c.region(c.session.More(of, 1))
		if err != nil {
			return err
		}
		r.calls, r.before = cmp.Or(n, chooseCalls(instructions(second))), 2
	}
	counted, regions, err := c.steadyRegion(of, r)
	if err != nil {
		return err
	}
	var longer, fresh *calltree.Tree
	var longerRegions int
	if c.opts.Examine {
		if longer, longerRegions, err = c.region(c.session.More(of, 2*r.calls)); err != nil {
			return err
		}
		if fresh, _, err = c.region(c.session.Calls(of, 1)); err != nil {
			return err
		}
	}
	if err := c.findFixedCost(); err != nil {
		return err
	}

	r.tree = c.net(counted, regions, r)
	aside := &reading{}
	r.first = new(float64(instructions(c.net(first, firstRegions, aside))))
	if c.opts.Examine && instructions(r.tree) > 0 {
		perCall := float64(instructions(c.net(longer, longerRegions, aside))) / float64(2*r.calls)
		r.compareCosts(perCall, runTolerance, fmt.Sprintf("over the next %d", 2*r.calls))
		r.compareCosts(float64(instructions(c.net(fresh, 1, aside))), firstTolerance, "straight after a new set-up")
	}
	return nil
}

// steadyRegion returns the dump of n calls. Unless they were all alike, they were the warm-up for n more.
//
// A warm-up must end in a dump of its own: zeroing leaves Callgrind's call counts
// and the cost of PLT stubs standing.
func (c *counter) steadyRegion(of suite.Case, r *reading) (tree *calltree.Tree, regions int, err error) {
	n := r.calls
	tree, regions, err = c.region(c.session.More(of, n))
	if err != nil || !c.backend.Go && !c.opts.CacheSim && c.alike(tree, n) {
		return tree, regions, err
	}
	r.before += n
	return c.region(c.session.More(of, n))
}

// repeatMarked makes the calls of an earlier reading again, and returns their instructions.
func (c *counter) repeatMarked(of suite.Case, earlier *reading) (int64, error) {
	if _, err := c.session.Calls(of, earlier.before); err != nil {
		return 0, err
	}
	c.dumps.clear()
	answer, err := c.session.More(of, earlier.calls)
	if err != nil {
		return 0, err
	}
	dumps, err := c.dumps.take(math.MaxInt)
	if err != nil {
		return 0, err
	}
	if err := c.findFixedCost(); err != nil {
		return 0, err
	}
	total := -int64(max(1, answer.Regions)) * instructions(c.fixed)
	for _, dump := range dumps {
		stated, _ := statedTotal(dump)
		total += stated
	}
	return total, nil
}

// alike reports whether n divides the count of every instruction that the loop led to.
func (c *counter) alike(dump *calltree.Tree, n int) bool {
	const fewest = 5 // below this, that is too easily chance
	return n >= fewest && !slices.ContainsFunc(dump.Contexts, func(context *calltree.Context) bool {
		return context.Stack[0] != c.backend.marks &&
			slices.ContainsFunc(context.Self, func(cost calltree.Cost) bool { return cost.Values[0]%int64(n) != 0 })
	})
}

// region reads the dump that came with an answer, and says how many marked regions it holds.
func (c *counter) region(answer Answer, err error) (tree *calltree.Tree, regions int, _ error) {
	if err != nil {
		return nil, 0, err
	}
	dumps, err := c.dumps.take(math.MaxInt)
	if err != nil {
		return nil, 0, err
	}
	if len(dumps) == 0 {
		return nil, 0, fmt.Errorf("worker %q says that it marks its calls, but Callgrind wrote no dump.\n"+
			"It may be running in a child process, or the temporary folder may be full", c.backend.Name)
	}
	tree, err = sum(dumps)
	return tree, max(1, answer.Regions), err
}

// findFixedCost measures what the marks and the loop's entry cost, once for each process.
func (c *counter) findFixedCost() error {
	if c.fixed != nil {
		return nil
	}
	var trees [3]*calltree.Tree
	for i, n := range []int{2, 1, 2} { // the first is a warm-up
		var err error
		if trees[i], _, err = c.region(c.session.CallsEmpty(n)); err != nil {
			return err
		}
	}
	one, two := trees[1], trees[2]
	c.root = findRoot(c.backend.marks, two)
	for _, tree := range []*calltree.Tree{one, two} {
		c.arrange(tree, &reading{})
		// Other threads may have been at work meanwhile.
		tree.Drop(func(context *calltree.Context) bool { return context.Stack[len(context.Stack)-1] != c.root })
	}
	c.fixed, c.empty = fixedPart(one, two), instructions(two)-instructions(one)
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

// net returns a dump's tree rooted at the loop, less the fixed cost of its regions.
func (c *counter) net(dump *calltree.Tree, regions int, r *reading) *calltree.Tree {
	r.refill = c.arrange(dump, r)
	dump.Add(c.fixed, -int64(regions))
	return dump
}

// arrange roots the measured thread's stacks at the loop, and hangs the others under frames that say why.
// It returns what tidyGo does.
func (c *counter) arrange(tree *calltree.Tree, r *reading) (refill int64) {
	if c.backend.Go {
		refill = c.tidyGo(tree, r)
	}
	tree.Drop(func(context *calltree.Context) bool {
		return context.Total(0) == 0 && !slices.Contains(context.Stack, c.root)
	})
	tree.Restack(func(stack []string) []string {
		switch at := slices.Index(stack, c.root); {
		case at >= 0:
			return stack[:at+1]
		case len(stack) > c.opts.Depth:
			return append(stack, calltree.Truncated)
		}
		return append(stack, calltree.OtherThreads)
	})
	return refill
}

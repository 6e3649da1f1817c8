package measure

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

var errTooCoarse = errors.New("only single instructions tell the loop from the answer")

// shorterRun returns m such that m and m+n have the same number of digits,
// since a worker pays for each digit that it parses.
func shorterRun(n int) int {
	limit := 10
	for limit <= n {
		limit *= 10
	}
	if m := min(n, limit-1-n); m >= limit/10 {
		return m
	}
	return limit
}

// countSubtracted counts a case of a worker without marks: it takes a command
// of m calls from one of m+n, stack by stack.
func (c *counter) countSubtracted(of suite.Case, n int, r *reading) error {
	first, err := c.stretch(of, 1, c.session.Calls)
	if err != nil {
		return err
	}
	if r.calls = n; n == 0 {
		if r.calls, err = c.chooseSubtracted(of, first); err != nil {
			return err
		}
	}
	n = r.calls
	if done, err := c.countLinear(of, first, r); done || err != nil {
		return err
	}
	m := shorterRun(n)
	short, err := c.settled(of, m, r)
	if err != nil {
		return err
	}
	var long *stretch
	for attempt := 0; ; attempt++ {
		if long, err = c.stretch(of, m+n, c.session.More); err != nil {
			return err
		}
		var clean bool
		if r.tree, clean, err = c.difference(short, long, n, r); err != nil {
			return err
		}
		if clean {
			break
		}
		if attempt == 3 {
			r.doubtful = true
			break
		}
		// The answers had different lengths. Longer runs are closer in ratio.
		if short, m = long, m+n; len(strconv.Itoa(m)) != len(strconv.Itoa(m+n)) {
			m += n
			if short, err = c.stretch(of, m, c.session.More); err != nil {
				return err
			}
		}
	}
	if edge, whole := edgeCost(short, m, long, m+n); whole && !r.doubtful && !slices.Contains(c.edges, edge) {
		c.edges = append(c.edges, edge)
	}
	regions := long.regions - short.regions
	examine := c.opts.Examine && regions == 0 && instructions(r.tree) > 0
	if examine {
		if err := c.examineSubtracted(of, long, m+2*n, r); err != nil {
			return err
		}
	}
	if c.backend.Kit && first.clocked && (examine || regions > 0) {
		if err := c.subtractFixed(of, first, regions, r); err != nil {
			return err
		}
	}
	c.rootSubtracted(r.tree)
	r.checkSubtraction()
	return nil
}

// checkSubtraction warns if the shorter run did much that the longer did not.
// That was taken from the count, and every repeat may do the same.
func (r *reading) checkSubtraction() {
	var taken, most int64
	var function string
	for _, context := range r.tree.Contexts {
		cost := -context.Total(0)
		if taken += max(0, cost); cost > most {
			most, function = cost, context.Stack[0]
		}
	}
	if float64(taken) > negativeTolerance*float64(instructions(r.tree)) && taken > 0 {
		r.doubtful = true
		r.warnings = append(r.warnings, fmt.Sprintf("the count may be too low by up to %.0f instructions per call: fewer calls cost more in %s.\n"+
			"Some of the work is not done in every call. Raise --calls, or use a kit", float64(taken)/float64(r.calls), symbols.Demangle(function)))
	}
}

// countLinear is the short way, for a case that follows others in its process:
// one call is taken from n+1. That is sound if the two leave the same cost
// beyond their calls as a settled case did, for then the one call cost what
// the others do.
func (c *counter) countLinear(of suite.Case, one *stretch, r *reading) (done bool, err error) {
	if r.isolated || c.opts.Examine || len(c.edges) == 0 {
		return false, nil
	}
	for retry := true; ; retry = false {
		long, err := c.stretch(of, r.calls+1, c.session.More)
		if err != nil {
			return false, err
		}
		if edge, whole := edgeCost(one, 1, long, r.calls+1); whole && slices.Contains(c.edges, edge) {
			if r.tree = c.known(r.calls, long.instructions()-one.instructions()); r.tree != nil {
				return true, nil
			}
			if r.tree, _, err = c.difference(one, long, r.calls, r); err != nil {
				return false, err
			}
			c.rootSubtracted(r.tree)
			r.checkSubtraction()
			return true, nil
		}
		if !retry {
			return false, nil
		}
		// The first call may have been the first to run its code, or to need a block of its size.
		if one, err = c.stretch(of, 1, c.session.More); err != nil {
			return false, err
		}
	}
}

// edgeCost returns what two timed stretches cost beyond their calls, if every
// call costs the same whole number of instructions.
func edgeCost(short *stretch, few int, long *stretch, many int) (cost int64, whole bool) {
	more, calls := long.instructions()-short.instructions(), int64(many-few)
	whole = short.clocked && long.clocked && long.regions == 0 && more > 0 && more%calls == 0
	return short.instructions() - more/calls*int64(few), whole
}

// chooseSubtracted returns n. A first call with all its overhead is usually
// cheap enough to settle that at once.
func (c *counter) chooseSubtracted(of suite.Case, first *stretch) (int, error) {
	if chooseCalls(first.instructions()) == usualCalls {
		return usualCalls, nil
	}
	one, err := c.stretch(of, 1, c.session.More)
	if err != nil {
		return 0, err
	}
	two, err := c.stretch(of, 2, c.session.More)
	if err != nil {
		return 0, err
	}
	return chooseCalls(two.instructions() - one.instructions()), nil
}

// settled repeats a command of m calls until two in a row cost the same. Each
// preparation leaves the heap to the next, and that takes a few to settle.
func (c *counter) settled(of suite.Case, m int, r *reading) (last *stretch, err error) {
	for range 5 {
		before := last
		if last, err = c.stretch(of, m, c.session.More); err != nil {
			return nil, err
		}
		// Without the clock's cuts the answer is in the cost too, and never settles.
		if before != nil && (!last.clocked || before.instructions() == last.instructions()) {
			return last, nil
		}
	}
	r.doubtful = true
	return last, nil
}

// difference returns the cost of the n calls by which long exceeds short, and
// whether it is surely free of the answers' cost.
func (c *counter) difference(short, long *stretch, n int, r *reading) (tree *calltree.Tree, clean bool, err error) {
	subtract := func(part func(*stretch) (*calltree.Tree, error)) error {
		if tree, err = part(long); err != nil {
			return err
		}
		less, err := part(short)
		if err != nil {
			return err
		}
		if c.backend.Go {
			r.refill = c.tidyGo(tree, r) - c.tidyGo(less, r)
		}
		tree.Add(less, -1)
		return nil
	}
	if short.clocked && long.clocked {
		// If this is empty, it was the preparation that read the clock.
		if err := subtract((*stretch).timed); err != nil || instructions(tree) != 0 || !short.ended || !long.ended {
			return tree, true, err
		}
	}
	if c.opts.Coarse {
		return nil, false, errTooCoarse
	}
	if err := subtract((*stretch).whole); err != nil {
		return nil, false, err
	}
	clean = dropOutsideLoop(tree, n)
	return tree, clean || short.digits == long.digits, nil
}

// dropOutsideLoop removes from a difference what is not the loop's doing: the
// branches that were entered equally often, and in which nothing grew with n.
// It reports whether all that is left beside the calls grew in proportion to n.
func dropOutsideLoop(tree *calltree.Tree, n int) (proportional bool) {
	key := func(stack []string) string { return strings.Join(stack, "\x00") }
	// An unrolled loop runs each instruction less than n times; a digit adds one or two.
	least := int64(max(1, n/4))
	grew := map[string]bool{}
	for _, context := range tree.Contexts {
		if slices.ContainsFunc(context.Self, func(cost calltree.Cost) bool { return cost.Values[0] >= least }) {
			grew[key(context.Stack)] = true
		}
	}
	calledMore := map[string]bool{}
	for _, context := range tree.Contexts {
		for _, call := range context.Calls {
			if call.Count > 0 && grew[key(context.Stack)] {
				calledMore[key(append([]string{call.Callee}, context.Stack...))] = true
			}
		}
	}
	inCall := func(stack []string) bool {
		for i := range stack {
			if calledMore[key(stack[i:])] {
				return true
			}
		}
		return false
	}
	deepest := 0
	for _, context := range tree.Contexts {
		deepest = max(deepest, len(context.Stack))
	}
	proportional = n >= 4
	tree.Drop(func(context *calltree.Context) bool {
		// A stack that may have lost its callers cannot be placed, so it stays.
		if inCall(context.Stack) || len(context.Stack) == deepest && deepest > 16 {
			return false
		}
		if !grew[key(context.Stack)] {
			return true
		}
		for _, cost := range context.Self {
			proportional = proportional && cost.Values[0]%int64(n) == 0
		}
		return false
	})
	return proportional
}

func (c *counter) examineSubtracted(of suite.Case, long *stretch, calls int, r *reading) error {
	longer, err := c.stretch(of, calls, c.session.More)
	if err != nil {
		return err
	}
	next, _, err := c.difference(long, longer, r.calls, &reading{})
	if err == nil {
		r.compareCosts(float64(instructions(next))/float64(r.calls), runTolerance, fmt.Sprintf("over the next %d", r.calls))
	}
	return err
}

// subtractFixed uses a kit's empty calls to take the clock's readings out of
// the first call, and out of calls that were each timed apart.
func (c *counter) subtractFixed(of suite.Case, first *stretch, regions int, r *reading) error {
	empty := func(_ suite.Case, n int) (Answer, error) { return c.session.CallsEmpty(n) }
	var trees [3]*calltree.Tree
	for i, n := range []int{usualCalls, 1, 2} { // the first is a warm-up
		s, err := c.stretch(of, n, empty)
		if err == nil {
			trees[i], err = s.timed()
		}
		if err != nil || !s.clocked {
			return err
		}
	}
	fixed := fixedPart(trees[1], trees[2])
	if cost := first.instructions() - instructions(fixed); cost > 0 {
		r.first = new(float64(cost))
	}
	r.tree.Add(fixed, -int64(regions))
	return nil
}

// rootSubtracted cuts off the callers that all stacks of a thread share, which
// leaves the function that holds the loop as the root.
func (c *counter) rootSubtracted(tree *calltree.Tree) {
	// Callers of the loop have no cost of their own, only that of their calls.
	tree.Drop(func(context *calltree.Context) bool { return len(context.Self) == 0 })
	onOtherThread := func(stack []string) bool {
		return slices.ContainsFunc(stack, func(name string) bool { return name == "start_thread" })
	}
	var shared []string
	for _, context := range tree.Contexts {
		if stack := context.Stack; len(stack) <= c.opts.Depth && !onOtherThread(stack) {
			common := 0
			for common < min(len(shared), len(stack)) && shared[len(shared)-1-common] == stack[len(stack)-1-common] {
				common++
			}
			if shared == nil {
				common = len(stack)
			}
			shared = slices.Clone(stack[len(stack)-common:])
		}
	}
	tree.Restack(func(stack []string) []string {
		switch {
		case onOtherThread(stack):
			return append(stack, calltree.OtherThreads)
		case len(stack) <= c.opts.Depth:
			return stack[:len(stack)-cmp.Or(len(shared), 1)+1]
		}
		// A cut stack may still reach the root.
		for cut := 1; cut <= len(shared) && cut <= len(stack); cut++ {
			if slices.Equal(stack[len(stack)-cut:], shared[:cut]) {
				return stack[:len(stack)-cut+1]
			}
		}
		return append(stack, calltree.Truncated)
	})
}

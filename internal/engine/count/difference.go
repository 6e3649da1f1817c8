package count

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

var errTooCoarse = &retryError{reason: "only single instructions tell the loop from the answer"}

// difference returns the cost of the n calls by which long exceeds short, and
// whether it is surely free of the answers' cost.
func (p *Process) difference(short, long *stretch, n int, r *Reading) (tree *calltree.Tree, clean bool, err error) {
	if short.clocked && long.clocked {
		tree, err = p.subtract(short, long, (*stretch).timed, r)
		// If the difference is empty, it was the preparation that read the clock.
		if err != nil || Instructions(tree) != 0 || !short.ended || !long.ended {
			return tree, true, err
		}
	}
	if p.Options.Coarse {
		return nil, false, errTooCoarse
	}
	tree, err = p.subtract(short, long, (*stretch).whole, r)
	if err != nil {
		return nil, false, err
	}
	clean = dropOutsideLoop(tree, n)
	return tree, clean || short.digits == long.digits, nil
}

// subtract takes one part of the short stretch from the same part of the long one.
func (p *Process) subtract(short, long *stretch, part func(*stretch) (*calltree.Tree, error), r *Reading) (*calltree.Tree, error) {
	tree, err := part(long)
	if err != nil {
		return nil, err
	}
	less, err := part(short)
	if err != nil {
		return nil, err
	}
	r.SetAside = p.tidy(tree, "", r) - p.tidy(less, "", r)
	tree.Add(less, -1)
	return tree, nil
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

// rootSubtracted cuts off the callers that all stacks of a thread share, which
// leaves the function that holds the loop as the root.
func (p *Process) rootSubtracted(tree *calltree.Tree) {
	// Callers of the loop have no cost of their own, only that of their calls.
	tree.Drop(func(context *calltree.Context) bool { return len(context.Self) == 0 })
	onOtherThread := func(stack []string) bool {
		return slices.ContainsFunc(stack, func(name string) bool { return name == "start_thread" })
	}
	handlers := tree.Handlers(&p.symbols, func(string) bool { return true })
	inHandler := func(stack []string) bool { return handlers[stack[len(stack)-1]] }
	var shared []string
	for _, context := range tree.Contexts {
		if stack := context.Stack; len(stack) <= p.depth() && !onOtherThread(stack) && !inHandler(stack) {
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
		case len(stack) <= p.depth() && inHandler(stack):
			return append(stack, calltree.SignalHandlers)
		case len(stack) <= p.depth():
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

// checkSubtraction warns if the shorter run did much that the longer did not.
// That was taken from the count, and every repeat may do the same.
func (r *Reading) checkSubtraction() {
	var taken, most int64
	var function string
	for _, context := range r.Tree.Contexts {
		cost := -context.Total(0)
		taken += max(0, cost)
		if cost > most {
			most, function = cost, context.Stack[0]
		}
	}
	if float64(taken) > negativeTolerance*float64(Instructions(r.Tree)) && taken > 0 {
		r.Doubtful = true
		r.Warnings = append(r.Warnings, fmt.Sprintf("the count may be too low by up to %.0f instructions per call: fewer calls cost more in %s.\n"+
			"Some of the work is not done in every call. Raise --calls, or use a kit", float64(taken)/float64(r.Calls), symbols.Demangle(function)))
	}
}

package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// GoDepth is the default depth for a Go program. Callgrind's wrong stacks are
// without number, and at a depth of 64 gofmt took 20 times as long as at none.
const GoDepth = 4

// unknownCaller stands above the last caller that is known.
const unknownCaller = "[unknown caller]"

// repairGo returns the tree with only the true callers in its Go stacks.
//
// Callgrind follows the stack pointer, so when a goroutine is switched or its stack
// is moved, it drops frames, takes returns for calls, and even mistakes the running
// function. Addresses stay right. So a stack is kept as far as each step is a call
// instruction that no switch can have come after, and goes on from there while a
// function has only one caller.
func repairGo(t *calltree.Tree, cache *symbols.Cache) *calltree.Tree {
	graphs := map[string]*goGraph{}
	var programs []*goGraph
	contexts := slices.Clone(t.Contexts)
	for i, c := range contexts {
		g, seen := graphs[c.Object]
		if !seen && build.IsGo(c.Object) {
			g = newGoGraph(cache.Open(c.Object))
			programs = append(programs, g)
		}
		graphs[c.Object] = g
		if g != nil {
			contexts[i] = unstripped(c, g.object)
			g.add(contexts[i])
		}
	}
	if programs == nil {
		return t
	}
	for _, g := range programs {
		// These are the only ways off a goroutine.
		for _, function := range []string{"runtime.mcall", "runtime.morestack", "runtime.morestack.abi0"} {
			g.suspend(function)
		}
	}
	repaired := &calltree.Tree{Events: t.Events}
	for _, c := range contexts {
		if g := graphs[c.Object]; g != nil {
			repaired.Contexts = append(repaired.Contexts, g.split(c)...)
		} else {
			repaired.Contexts = append(repaired.Contexts, calledFromGo(c, programs))
		}
	}
	repaired.Merge()
	return repaired
}

// calledFromGo repairs the Go part of a library's stack, if it has one.
func calledFromGo(c *calltree.Context, programs []*goGraph) *calltree.Context {
	repaired := *c
	for _, g := range programs {
		// C functions have no package in their names, and may have namesakes in other programs.
		i := slices.IndexFunc(c.Stack, func(name string) bool { return g.ran[name] && strings.Contains(name, ".") })
		if i > 0 {
			repaired.Stack = slices.Concat(c.Stack[:i], g.stack(c.Stack[i:]))
			break
		}
	}
	return &repaired
}

// unknownCallers warns of the cost that is missing from inclusive costs.
func unknownCallers(t *calltree.Tree) []string {
	var unknown int64
	for _, c := range t.Contexts {
		if c.Stack[len(c.Stack)-1] == unknownCaller {
			unknown += c.Total(0)
		}
	}
	if unknown == 0 {
		return nil
	}
	share := max(0.1, 100*float64(unknown)/float64(t.Total()[0]))
	return []string{fmt.Sprintf("%.1f%% of the cost hangs under %s, and is missing from the inclusive costs of its outer callers, since Callgrind cannot always follow Go's stacks.\n"+
		"Self costs are exact. For whole stacks, use --engine perf", share, unknownCaller)}
}

package annotate

import (
	"slices"

	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// join turns blocks into functions, and their calls into Calls.
func (g *gatherer) join() {
	g.HasCalls, g.Totals = len(g.calls) > 0, g.zeros()
	g.foldNames()
	byIdentity, byName := map[identity]*Function{}, map[string]*Function{}
	// Callees come last, so that they can fall back on a function's name.
	for _, withRecords := range []bool{true, false} {
		for _, b := range g.blocks {
			if b.hasRecords != withRecords {
				continue
			}
			id := b.identity
			if !g.HasCalls {
				// Cachegrind starts a block for each file that was inlined.
				id.File = ""
			}
			f := byIdentity[id]
			if f == nil && !withRecords {
				f = byName[id.Name]
			}
			if f == nil {
				f = &Function{Name: b.Name, File: known(b.File), Object: known(b.Object), Self: g.zeros(), Inclusive: g.zeros()}
				if symbols.IsMangled(f.Name) {
					f.Name = symbols.Demangle(f.Name)
				}
				byIdentity[id], byName[id.Name], g.Functions = f, f, append(g.Functions, f)
			}
			if !g.HasCalls && b.self[0] > f.Self[0] {
				f.File = known(b.File)
			}
			b.function = f
			add(f.Self, b.self)
			add(g.Totals, b.self)
			for _, file := range b.files {
				f.holds(file)
			}
		}
	}
	index := callIndex{g.Costs, map[callKey]*Call{}}
	for _, call := range g.calls {
		call.callee.function.Calls += call.count
		sum := index.between(call.caller.function, call.callee.function)
		sum.Count += call.count
		add(sum.Costs, call.costs)
	}
	cycle := g.cycles()
	marked := slices.ContainsFunc(g.blocks, func(b *block) bool { return b.recursive })
	for _, call := range g.calls {
		caller, callee := call.caller.function, call.callee.function
		// Where depths are marked, a cycle without them is only on paper.
		recursive := cycle[caller] == cycle[callee] && (!marked || call.callee.recursive || caller == callee)
		sum := index.between(caller, callee)
		sum.Recursive = sum.Recursive || recursive
		if call.line != nil {
			sum = index.from(call.line, callee)
			sum.Count, sum.Recursive = sum.Count+call.count, sum.Recursive || recursive
			add(sum.Costs, call.costs)
		}
	}
	g.include(cycle, marked)
}

// foldNames does for a file of unknown origin what was done while reading one
// that is known to be Valgrind's.
func (g *gatherer) foldNames() {
	if g.valgrind {
		return
	}
	var names []string
	for _, b := range g.blocks {
		names = append(names, b.Name)
	}
	hasContext := calltree.ContextTest(g.first.Creator, names)
	for _, b := range g.blocks {
		if hasContext(b.Name) {
			b.Name, b.recursive = calltree.Leaf(b.Name)
		}
	}
}

// cycles numbers functions so that those which can call each other are equal.
func (g *gatherer) cycles() map[*Function]int {
	numbers := make(map[*Function]int, len(g.Functions))
	for i, f := range g.Functions {
		numbers[f] = i
	}
	successors := make([][]int, len(g.Functions))
	for i, f := range g.Functions {
		for _, call := range f.Callees {
			successors[i] = append(successors[i], numbers[call.Callee])
		}
	}
	for i, component := range calltree.Components(successors) {
		numbers[g.Functions[i]] = component
	}
	return numbers
}

// include finds inclusive costs. Outside cycles they are a function's own cost
// and that of its calls to others. Inside, that sum counts nested calls again.
// If Valgrind marked the depth of recursion, the outermost calls alone give the
// exact figure; if not, the cost of the whole cycle bounds it.
func (g *gatherer) include(cycle map[*Function]int, marked bool) {
	sizes, wholes := map[int]int{}, map[int][]int64{}
	for _, f := range g.Functions {
		if sizes[cycle[f]]++; sizes[cycle[f]] == 2 {
			wholes[cycle[f]] = g.zeros()
		}
	}
	negative := make([]bool, len(g.Events))
	for _, b := range g.blocks {
		whole := wholes[cycle[b.function]]
		if whole == nil || !b.recursive {
			add(b.function.Inclusive, b.self)
		}
		if whole != nil {
			add(whole, b.self)
		}
		for e, v := range b.self {
			negative[e] = negative[e] || v < 0
		}
	}
	for _, call := range g.calls {
		caller, callee := call.caller.function, call.callee.function
		whole := wholes[cycle[caller]]
		counts := caller != callee
		if whole != nil {
			counts = !call.caller.recursive && (counts || call.callee.recursive)
			if cycle[caller] != cycle[callee] {
				add(whole, call.costs)
			}
		}
		if counts {
			add(caller.Inclusive, call.costs)
		}
	}
	for _, f := range g.Functions {
		whole := wholes[cycle[f]]
		f.Bounded = whole != nil && !marked
		for e := range f.Inclusive {
			if negative[e] {
				continue
			}
			if whole != nil {
				f.Inclusive[e] = min(f.Inclusive[e], whole[e])
			}
			if f.Inclusive[e] > g.Totals[e] || f.Inclusive[e] < f.Self[e] {
				f.Inclusive[e], f.Bounded = g.Totals[e], true
			}
		}
	}
}

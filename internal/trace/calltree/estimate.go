package calltree

import (
	"cmp"
	"container/heap"
	"slices"
)

// maxEstimated is the most callers that are estimated for one stack.
const maxEstimated = 2048

// A vertex is a function in the call graph that remains without contexts.
type vertex struct {
	node
	index     int
	calls     []arc
	inclusive []int64 // by its own block: self cost and calls to others
	received  []int64 // by its callers' blocks
	uncalled  []int64 // the difference, where it makes the function a root
	reached   float64 // cost that came in from vertices already placed
	placed    bool
}

type arc struct {
	to       *vertex
	location uint64
	weights  []int64
}

type identity struct{ name, file, object string }

// estimate continues cut stacks along the calls between functions.
func (g *contextGraph) estimate() {
	if !slices.ContainsFunc(g.tree.Contexts, func(c *Context) bool { return c.Cut }) {
		return
	}
	vertices, ofContext, byName := g.callGraph()
	g.breakCycles(vertices)
	for i, c := range g.tree.Contexts {
		if c.Cut && len(c.Stack) == 1 {
			g.starts[i] = &ofContext[i].node
		}
	}
	for _, f := range g.all {
		if f.parent != g.unknown {
			continue
		}
		if v := byName[g.names[f.name]]; v != nil && v.callers != nil {
			f.callers, g.builder.Estimated = v.callers, true
		}
	}
	g.maxDepth += maxEstimated
}

func (g *contextGraph) callGraph() (vertices, ofContext []*vertex, byName map[string]*vertex) {
	events := len(g.tree.Events)
	byIdentity := map[identity]*vertex{}
	byName = map[string]*vertex{}
	for _, c := range g.tree.Contexts {
		id := identity{c.Stack[0], c.File, c.Object}
		v := byIdentity[id]
		if v == nil {
			v = &vertex{index: len(vertices), inclusive: g.store.take(events), received: g.store.take(events)}
			byIdentity[id], vertices = v, append(vertices, v)
		}
		ofContext = append(ofContext, v)
		for _, cost := range c.Self {
			add(v.inclusive, cost.Values)
		}
		if other := byName[id.name]; other == nil || v.inclusive[0] > other.inclusive[0] {
			byName[id.name] = v
		}
	}
	type arcKey struct {
		from, to int
		location uint64
	}
	arcs := map[arcKey][]int64{}
	for i, c := range g.tree.Contexts {
		from := ofContext[i]
		for _, call := range c.Calls {
			to := byIdentity[identity{call.Callee, call.CalleeFile, call.CalleeObject}]
			if to == nil {
				// Xdebug 2.0 and pprof do not say where a callee is.
				to = byName[call.Callee]
			}
			if to == from {
				continue
			}
			add(from.inclusive, call.Values)
			if to == nil {
				continue
			}
			add(to.received, call.Values)
			key := arcKey{from.index, to.index, g.builder.locations.id(g.sites[i], call.Place)}
			weights := arcs[key]
			if weights == nil {
				weights = g.store.take(events)
				arcs[key], from.calls = weights, append(from.calls, arc{to, key.location, weights})
			}
			add(weights, call.Values)
		}
	}
	return vertices, ofContext, byName
}

// breakCycles gives each vertex its callers, leaving out the calls that close
// a cycle. Callers are placed before their callees. Within a cycle the next to
// be placed is the one that most cost has reached, so the calls that are lost
// are the returns to where the cycle was mainly entered.
func (g *contextGraph) breakCycles(vertices []*vertex) {
	successors := make([][]int, len(vertices))
	for i, v := range vertices {
		for _, a := range v.calls {
			successors[i] = append(successors[i], a.to.index)
		}
	}
	component := Components(successors)
	members := make([][]*vertex, len(vertices))
	for i, v := range vertices {
		members[component[i]] = append(members[component[i]], v)
	}
	for c, cycle := range slices.Backward(members) {
		// Around a cycle writers count costs in different ways, so an excess
		// there shows a root only if nothing else leads in.
		entered := len(cycle) > 1 && slices.ContainsFunc(cycle, func(v *vertex) bool { return v.callers != nil })
		var queue candidates
		for _, v := range cycle {
			if !entered {
				g.findUncalled(v)
			}
			if v.callers != nil || v.uncalled != nil {
				heap.Push(&queue, candidate{v, v.reached})
			}
		}
		if len(queue) == 0 && len(cycle) > 0 {
			costliest := slices.MaxFunc(cycle, func(a, b *vertex) int { return cmp.Compare(a.inclusive[0], b.inclusive[0]) })
			queue = candidates{{vertex: costliest}}
		}
		for len(queue) > 0 {
			v := heap.Pop(&queue).(candidate).vertex
			if v.placed {
				continue
			}
			v.place()
			for _, a := range v.calls {
				if !a.to.placed && component[a.to.index] == c {
					heap.Push(&queue, candidate{a.to, a.to.reached})
				}
			}
		}
	}
}

// findUncalled notes the cost of v that no call accounts for, as when the file
// lacks main. Up to a hundredth is taken for the rounding of timers.
func (g *contextGraph) findUncalled(v *vertex) {
	if excess := v.inclusive[0] - v.received[0]; excess > 0 && excess > v.inclusive[0]/100 {
		v.uncalled = g.store.take(len(v.inclusive))
		for e := range v.uncalled {
			v.uncalled[e] = max(0, v.inclusive[e]-v.received[e])
		}
		v.reached += float64(excess)
	}
}

func (v *vertex) place() {
	v.placed = true
	if v.callers != nil && v.uncalled != nil {
		v.callers.edges = append(v.callers.edges, edge{weights: v.uncalled})
	}
	for _, a := range v.calls {
		if a.to.placed {
			continue
		}
		if a.to.callers == nil {
			a.to.callers = &fan{}
		}
		a.to.callers.edges = append(a.to.callers.edges, edge{&v.node, a.location, a.weights})
		a.to.reached += float64(a.weights[0])
	}
}

type candidate struct {
	vertex  *vertex
	reached float64
}

// candidates is a heap with the most reached on top.
type candidates []candidate

func (q candidates) Len() int           { return len(q) }
func (q candidates) Less(i, j int) bool { return q[i].reached > q[j].reached }
func (q candidates) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *candidates) Push(x any)        { *q = append(*q, x.(candidate)) }

func (q *candidates) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

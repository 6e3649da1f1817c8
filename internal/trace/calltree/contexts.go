package calltree

import (
	"cmp"
	"slices"
)

// A frame is a node for one function under one chain of callers.
type frame struct {
	node
	weights []int64 // of the node's one call
	parent  *frame
	// Most frames have one child, and stay out of the graph's map.
	child *frame
	more  bool
	name  int32
}

type frameKey struct {
	parent *frame
	name   int32
}

// A contextGraph links each context to the call sites in its callers.
type contextGraph struct {
	tree     *Tree
	builder  *Builder
	names    []string
	ids      map[string]int32
	byKey    map[frameKey]*frame
	all      []*frame
	frames   []*frame // of each context
	sites    []*sites // of each context's leaf
	starts   []*node  // where each context's own cost sets out
	top      *frame   // the parent of the outermost frames of whole stacks
	unknown  *frame   // and of cut ones
	maxDepth int
	store    slab
}

func newContextGraph(t *Tree, b *Builder) *contextGraph {
	n := len(t.Contexts)
	g := &contextGraph{
		tree: t, builder: b, ids: map[string]int32{}, byKey: make(map[frameKey]*frame, n), top: &frame{}, unknown: &frame{},
		all: make([]*frame, 0, 2*n), frames: make([]*frame, n), sites: make([]*sites, n), starts: make([]*node, n),
	}
	for i, c := range t.Contexts {
		f := g.top
		if c.Cut && b.locations.Foreign {
			f = g.unknown
		}
		for _, name := range slices.Backward(c.Stack) {
			f = g.descend(f, name)
		}
		g.frames[i], g.starts[i], g.sites[i] = f, &f.node, b.locations.in(c.Stack[0], c.Object)
		g.maxDepth = max(g.maxDepth, len(c.Stack))
	}
	return g
}

// descend returns the child of parent with that name, which it adds if need be.
func (g *contextGraph) descend(parent *frame, name string) *frame {
	if f := parent.child; f != nil && g.names[f.name] == name {
		return f
	}
	id, ok := g.ids[name]
	if !ok {
		id = int32(len(g.names))
		g.ids[name], g.names = id, append(g.names, name)
	}
	if f := g.child(parent, id); f != nil {
		return f
	}
	f := &frame{name: id, parent: parent}
	if g.all = append(g.all, f); parent.child == nil {
		parent.child = f
	} else {
		g.byKey[frameKey{parent, id}], parent.more = f, true
	}
	return f
}

func (g *contextGraph) child(parent *frame, name int32) *frame {
	if f := parent.child; f != nil && f.name == name {
		return f
	}
	if !parent.more {
		return nil
	}
	return g.byKey[frameKey{parent, name}]
}

// addEdge adds weights to the edge of f that has this location and target.
func (g *contextGraph) addEdge(f *fan, index map[edgeKey]int, to *node, location uint64, weights []int64) {
	// Most fans have a few edges, and stay out of the index.
	const few = 8
	key := edgeKey{f, to, location}
	i := slices.IndexFunc(f.edges[:min(len(f.edges), few)], func(e edge) bool { return e.to == to && e.location == location })
	if i < 0 && len(f.edges) > few {
		i = index[key] - 1
	}
	if i < 0 {
		if i = len(f.edges); i >= few {
			index[key] = i + 1
		}
		f.edges = append(f.edges, edge{to, location, g.store.take(len(weights))})
	}
	add(f.edges[i].weights, weights)
}

type edgeKey struct {
	fan      *fan
	to       *node
	location uint64
}

// link gives each frame its callers.
func (g *contextGraph) link() {
	locations := g.builder.locations
	index := map[edgeKey]int{}
	// A cut stack's callers have no contexts of their own. Their call sites
	// are taken from the same call in any context.
	pooled := map[[2]int32]*fan{}
	homes := make([]*Context, len(g.names))
	for i, c := range g.tree.Contexts {
		caller := g.frames[i]
		homes[caller.name] = c
		for _, call := range c.Calls {
			callee, ok := g.ids[call.Callee]
			if !ok || g.maxDepth == 1 {
				continue
			}
			location := locations.id(g.sites[i], call.Place)
			if f := g.child(caller, callee); f != nil {
				if f.caller == nil && f.callers == nil {
					f.caller, f.location, f.weights = &caller.node, location, call.Values
				} else {
					if f.caller != nil {
						f.callers, f.caller = &fan{}, nil
						g.addEdge(f.callers, index, &caller.node, f.location, f.weights)
					}
					g.addEdge(f.callers, index, &caller.node, location, call.Values)
				}
			}
			pair := [2]int32{caller.name, callee}
			pool := pooled[pair]
			if pool == nil {
				pool = &fan{}
				pooled[pair] = pool
			}
			g.addEdge(pool, index, nil, location, call.Values)
		}
	}
	for _, f := range g.all {
		if f.parent == g.top || f.parent == g.unknown || f.caller != nil || f.callers != nil {
			continue
		}
		switch pool := pooled[[2]int32{f.parent.name, f.name}]; {
		case pool == nil:
			home := cmp.Or(homes[f.parent.name], &Context{})
			in := locations.in(g.names[f.parent.name], home.Object)
			f.caller, f.location = &f.parent.node, locations.id(in, Place{File: home.File})
		case len(pool.edges) == 1:
			f.caller, f.location = &f.parent.node, pool.edges[0].location
		default:
			f.callers = &fan{to: &f.parent.node, edges: pool.edges}
		}
	}
	if locations.Foreign {
		g.estimate()
	}
}

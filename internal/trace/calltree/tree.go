// Package calltree holds costs by caller context, as plain data that can be
// summed, subtracted and rearranged, and turns them into pprof profiles.
package calltree

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// Frames that stand for something other than a function.
const (
	Truncated      = "[truncated]"
	OtherThreads   = "[other threads]"
	SignalHandlers = "[signal handlers]"
)

// A Tree is a set of contexts. The zero Tree is empty, and takes its events
// from the first tree that is added to it.
type Tree struct {
	Events   []string
	Contexts []*Context
}

// A Context is one function under one chain of callers.
type Context struct {
	Stack  []string // raw names, leaf first, without recursion depths
	Object string   // of the leaf
	File   string   // of the leaf
	Self   []Cost
	Calls  []Call
	// Cut is set if the dump's calls show that there were more callers than
	// Stack lists.
	Cut bool
}

// A Place is an instruction or a line. Any of its fields may be unknown.
type Place struct {
	Address uint64
	File    string
	Line    int
}

// A Cost has one value for each of the tree's events.
type Cost struct {
	Place
	Values []int64
}

// A Call is the inclusive cost of calls from one place.
type Call struct {
	Cost
	Callee       string // raw name, without callers
	CalleeFile   string
	CalleeObject string
	Count        int64
}

// Total returns the sum of self costs for each event.
func (t *Tree) Total() []int64 {
	total := make([]int64, len(t.Events))
	for _, c := range t.Contexts {
		for _, cost := range c.Self {
			add(total, cost.Values)
		}
	}
	return total
}

// Total returns the context's self cost for the event with that index.
func (c *Context) Total(event int) (total int64) {
	for _, cost := range c.Self {
		total += cost.Values[event]
	}
	return total
}

func add(to, values []int64) {
	for i, v := range values {
		to[i] += v
	}
}

func isZero(values []int64) bool {
	for _, v := range values {
		if v != 0 {
			return false
		}
	}
	return true
}

// Clone returns a copy that shares nothing that can be changed.
func (t *Tree) Clone() *Tree {
	clone := &Tree{}
	clone.Add(t, 1)
	return clone
}

// Add adds factor times other, which it neither changes nor keeps. Entries that
// cancel vanish, and negative ones stay. Events are matched by name.
func (t *Tree) Add(other *Tree, factor int64) {
	columns := make([]int, len(other.Events))
	for i, event := range other.Events {
		if columns[i] = slices.Index(t.Events, event); columns[i] < 0 {
			columns[i] = len(t.Events)
			t.AddEvent(event, nil)
		}
	}
	var store slab
	scaled := func(cost Cost) Cost {
		values := store.take(len(t.Events))
		for i, v := range cost.Values {
			values[columns[i]] = v * factor
		}
		return Cost{cost.Place, values}
	}
	for _, c := range other.Contexts {
		clone := &Context{slices.Clone(c.Stack), c.Object, c.File, slices.Clone(c.Self), slices.Clone(c.Calls), c.Cut}
		for i, cost := range c.Self {
			clone.Self[i] = scaled(cost)
		}
		for i, call := range c.Calls {
			clone.Calls[i].Cost, clone.Calls[i].Count = scaled(call.Cost), call.Count*factor
		}
		t.Contexts = append(t.Contexts, clone)
	}
	t.Merge()
}

// AddEvent appends an event that is a weighted sum of the first len(factors).
func (t *Tree) AddEvent(name string, factors []int64) {
	t.Events = append(slices.Clip(t.Events), name)
	extend := func(cost *Cost) {
		var sum int64
		for i, factor := range factors {
			sum += factor * cost.Values[i]
		}
		cost.Values = append(cost.Values, sum)
	}
	for _, c := range t.Contexts {
		for i := range c.Self {
			extend(&c.Self[i])
		}
		for i := range c.Calls {
			extend(&c.Calls[i].Cost)
		}
	}
}

// Drop removes the contexts for which drop is true, and returns them as a
// tree. Calls to them stay as they are, and only ever serve as weights and counts.
func (t *Tree) Drop(drop func(*Context) bool) *Tree {
	dropped := &Tree{Events: t.Events}
	t.Contexts = slices.DeleteFunc(t.Contexts, func(c *Context) bool {
		if !drop(c) {
			return false
		}
		dropped.Contexts = append(dropped.Contexts, c)
		return true
	})
	return dropped
}

// Restack gives each context the stack that rewrite returns, and merges those
// that become equal. An empty stack drops the context. rewrite may change or
// append to its argument.
func (t *Tree) Restack(rewrite func(stack []string) []string) {
	t.Drop(func(c *Context) bool {
		c.Stack = rewrite(slices.Clip(c.Stack))
		return len(c.Stack) == 0
	})
	t.Merge()
}

// Merge joins equal contexts and places, and removes what is zero. Contexts
// keep the order in which they first appear.
func (t *Tree) Merge() {
	// Keys made of the names themselves would take more memory than the tree.
	seen := make(map[uint64]*Context, len(t.Contexts))
	seed := maphash.MakeSeed()
	t.Drop(func(c *Context) bool {
		var key uint64
		for _, name := range c.Stack {
			key = key*31 + maphash.String(seed, name)
		}
		key = (key*31+maphash.String(seed, c.File))*31 + maphash.String(seed, c.Object)
		first := seen[key]
		for first != nil && (first.File != c.File || first.Object != c.Object || !slices.Equal(first.Stack, c.Stack)) {
			key++
			first = seen[key]
		}
		if first == nil {
			seen[key] = c
			return false
		}
		first.Self, first.Calls = append(first.Self, c.Self...), append(first.Calls, c.Calls...)
		first.Cut = first.Cut || c.Cut
		return true
	})
	t.Drop(func(c *Context) bool {
		c.Self, c.Calls = compactSelf(c.Self), compactCalls(c.Calls)
		return len(c.Self)+len(c.Calls) == 0
	})
}

func comparePlaces(a, b *Place) int {
	switch {
	case a.Address != b.Address:
		return cmp.Compare(a.Address, b.Address)
	case a.Line != b.Line:
		return cmp.Compare(a.Line, b.Line)
	}
	return strings.Compare(a.File, b.File)
}

func compactSelf(costs []Cost) []Cost {
	slices.SortFunc(costs, func(a, b Cost) int { return comparePlaces(&a.Place, &b.Place) })
	kept := costs[:0]
	for _, cost := range costs {
		if n := len(kept) - 1; n >= 0 && kept[n].Place == cost.Place {
			add(kept[n].Values, cost.Values)
		} else {
			kept = append(kept, cost)
		}
	}
	clear(costs[len(kept):])
	return slices.DeleteFunc(kept, func(c Cost) bool { return isZero(c.Values) })
}

func compareCalls(a, b Call) int {
	if order := comparePlaces(&a.Place, &b.Place); order != 0 {
		return order
	}
	if order := strings.Compare(a.Callee, b.Callee); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.CalleeFile, b.CalleeFile), strings.Compare(a.CalleeObject, b.CalleeObject))
}

func compactCalls(calls []Call) []Call {
	slices.SortFunc(calls, compareCalls)
	kept := calls[:0]
	for _, call := range calls {
		if n := len(kept) - 1; n >= 0 && compareCalls(kept[n], call) == 0 {
			add(kept[n].Values, call.Values)
			kept[n].Count += call.Count
		} else {
			kept = append(kept, call)
		}
	}
	clear(calls[len(kept):])
	return slices.DeleteFunc(kept, func(c Call) bool { return c.Count == 0 && isZero(c.Values) })
}

// A slab hands out small slices from blocks that grow with use.
type slab struct {
	free []int64
	size int
}

func (s *slab) take(n int) []int64 {
	if len(s.free) < n {
		s.size = min(2*s.size+64, 8192)
		s.free = make([]int64, max(s.size, n))
	}
	values := s.free[:n:n]
	s.free = s.free[n:]
	return values
}

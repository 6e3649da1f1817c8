package calltree

import (
	"math"
	"math/bits"
	"slices"
	"sort"
)

// A node is a frame that costs pass through on their way to a root.
type node struct {
	callers *fan // nil at a root, or if there is only one call
	// Most nodes have one call, which is quicker to follow without a fan.
	caller   *node
	location uint64
}

// An edge leads from a node to its caller at one call site.
type edge struct {
	to       *node  // nil ends the stack, after location if that is not 0
	location uint64 // of the call
	weights  []int64
}

// A fan is the edges among which a node's costs are shared.
type fan struct {
	edges []edge
	// to replaces the edges' own target in a fan that borrows them.
	to *node

	// left is what each edge has still to receive, by event. Sharing by it
	// cancels rounding errors, so that an edge ends with exactly its weight.
	left       [][]int64
	cumulative []float64 // of the edges' shares, over all events
	phase      float64
}

// A spreader turns self costs into samples by sharing them among callers.
//
// The number of paths to a root grows exponentially, so each cost has an
// allowance of samples. A cost that has used it up goes on whole, along edges
// that are chosen in turn, each as often as its weight asks.
type spreader struct {
	emit      func(stack []uint64, values []int64)
	truncated func() uint64
	maxDepth  int
	stack     []uint64
	scratch   []int64
}

func (s *spreader) spread(n *node, values []int64, allowance int) {
	depth, used := len(s.stack), len(s.scratch)
	defer func() { s.stack, s.scratch = s.stack[:depth], s.scratch[:used] }()
	for n != nil && (n.caller != nil || n.callers != nil) {
		if len(s.stack) >= s.maxDepth {
			s.stack = append(s.stack, s.truncated())
			break
		}
		if n.caller != nil {
			s.stack, n = append(s.stack, n.location), n.caller
			continue
		}
		f, i := n.callers, 0
		if len(f.edges) > 1 {
			if allowance > 1 {
				s.branch(f, values, allowance)
				return
			}
			i = f.pick(f.turn())
			f.charge(i, values)
		}
		n = s.follow(f, i)
	}
	s.emit(s.stack, values)
}

func (s *spreader) follow(f *fan, i int) *node {
	if location := f.edges[i].location; location != 0 {
		s.stack = append(s.stack, location)
	}
	if f.to != nil {
		return f.to
	}
	return f.edges[i].to
}

func (s *spreader) branch(f *fan, values []int64, allowance int) {
	var chosen []int
	var hits []int64
	if allowance < len(f.edges) {
		start := f.turn()
		for k := range allowance {
			i := f.pick((start + float64(k)) / float64(allowance))
			if len(chosen) == 0 || chosen[len(chosen)-1] != i {
				chosen, hits = append(chosen, i), append(hits, 0)
			}
			hits[len(hits)-1]++
		}
	}
	ways, events := len(chosen), len(values)
	if chosen == nil {
		ways = len(f.edges)
	}
	used := len(s.scratch)
	s.scratch = append(s.scratch, make([]int64, ways*(events+1))...)
	shares, column := s.scratch[used:used+ways*events], s.scratch[used+ways*events:]
	for e, v := range values {
		if v == 0 {
			continue
		}
		if chosen == nil {
			f.weights(e, column)
		} else {
			copy(column, hits)
		}
		apportion(v, column)
		for k, share := range column {
			shares[k*events+e] = share
		}
	}
	spare, whole := allowance, magnitude(values)
	for k := range ways {
		if !isZero(shares[k*events:][:events]) {
			spare--
		}
	}
	depth := len(s.stack)
	for k := range ways {
		share, i := shares[k*events:][:events], k
		if isZero(share) {
			continue
		}
		if chosen != nil {
			i = chosen[k]
		}
		f.charge(i, share)
		s.spread(s.follow(f, i), share, 1+int(float64(spare)*magnitude(share)/whole))
		s.stack = s.stack[:depth]
	}
}

func magnitude(values []int64) (sum float64) {
	for _, v := range values {
		sum += math.Abs(float64(v))
	}
	return sum
}

func (f *fan) prepare() {
	if f.cumulative != nil {
		return
	}
	totals := make([]float64, len(f.edges[0].weights))
	for _, e := range f.edges {
		for event, w := range e.weights {
			totals[event] += float64(max(w, 0))
		}
	}
	event := slices.IndexFunc(totals, func(total float64) bool { return total > 0 })
	f.cumulative = make([]float64, len(f.edges))
	sum := 0.0
	for i, e := range f.edges {
		if event < 0 {
			sum += 1 / float64(len(f.edges))
		} else {
			sum += float64(max(e.weights[event], 0)) / totals[event]
		}
		f.cumulative[i] = sum
	}
}

// turn returns the next of a sequence that covers [0, 1) evenly at any length.
func (f *fan) turn() float64 {
	if f.phase += math.Phi - 1; f.phase >= 1 {
		f.phase--
	}
	return f.phase
}

func (f *fan) pick(at float64) int {
	f.prepare()
	return min(sort.SearchFloat64s(f.cumulative, at), len(f.edges)-1)
}

func (f *fan) charge(i int, values []int64) {
	if f.left != nil {
		for e, v := range values {
			f.left[i][e] -= v
		}
	}
}

// weights fills column with the weights by which to share an event: what the
// edges have left, or if the file does not add up, what they had, or failing
// that their shares of another event.
func (f *fan) weights(event int, column []int64) {
	if f.left == nil {
		var store slab
		for _, e := range f.edges {
			left := store.take(len(e.weights))
			copy(left, e.weights)
			f.left = append(f.left, left)
		}
	}
	for i := range column {
		column[i] = max(f.left[i][event], 0)
	}
	if isZero(column) {
		for i, e := range f.edges {
			column[i] = max(e.weights[event], 0)
		}
	}
	if isZero(column) {
		f.prepare()
		before := 0.0
		for i, sum := range f.cumulative {
			column[i], before = int64((sum-before)*(1<<40)), sum
		}
	}
}

// apportion replaces weights, which are not negative and not all zero, by
// whole shares of amount that sum to it.
func apportion(amount int64, weights []int64) {
	var total uint64
	for i := 0; i < len(weights); i++ {
		var carry uint64
		if total, carry = bits.Add64(total, uint64(weights[i]), 0); carry != 0 {
			for j := range weights {
				weights[j] >>= 8
			}
			total, i = 0, -1
		}
	}
	left, sign := uint64(amount), int64(1)
	if amount < 0 {
		left, sign = uint64(-amount), -1
	}
	for i, w := range weights {
		if w == 0 {
			continue
		}
		high, low := bits.Mul64(left, uint64(w))
		share, remainder := bits.Div64(high, low, total)
		if remainder > total-remainder {
			share++
		}
		weights[i], left, total = sign*int64(share), left-share, total-uint64(w)
	}
}

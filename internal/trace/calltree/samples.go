package calltree

import "math"

// Sharing adds at most this many samples to a tree's own.
const (
	baseSamples     = 4096
	samplesPerPlace = 32
	maxSamples      = 100_000
)

// Samples calls emit with each sample's location ids, leaf first, and values.
// Both are valid only during the call. The same stack may come more than once.
func (b *Builder) Samples(t *Tree, emit func(stack []uint64, values []int64)) {
	g := newContextGraph(t, b)
	g.link()
	sums, places := make([]float64, len(t.Events)), 0
	for _, c := range t.Contexts {
		places += len(c.Self)
		for _, cost := range c.Self {
			for e, v := range cost.Values {
				sums[e] += math.Abs(float64(v))
			}
		}
	}
	s := spreader{emit: emit, maxDepth: g.maxDepth, truncated: func() uint64 {
		return b.locations.id(b.locations.in(Truncated, ""), Place{})
	}}
	// A quarter is dealt out evenly, so that in a small tree even the cheapest
	// line is shared in full, and the rest by cost.
	budget := float64(min(baseSamples+samplesPerPlace*places, maxSamples))
	own := leaves{events: len(sums)}
	// Leaves that are each allowed less than a sample take one path together.
	var small []int
	var smallAllowance float64
	smallSum := make([]int64, len(sums))
	together := s
	together.emit = func(stack []uint64, _ []int64) {
		for _, k := range small {
			stack[0] = own.locations[k]
			emit(stack, own.at(k))
		}
		small, smallAllowance = small[:0], 0
		clear(smallSum)
	}
	together.stack = []uint64{0}
	for i, c := range t.Contexts {
		own.reset()
		for _, cost := range c.Self {
			own.add(b.locations.id(g.sites[i], cost.Place), cost.Values)
		}
		for k, location := range own.locations {
			share := 0.0
			for e, v := range own.at(k) {
				if v != 0 {
					share += math.Abs(float64(v)) / sums[e]
				}
			}
			switch allowance := budget/4/float64(places) + budget*3/4*share/float64(len(sums)); {
			case share == 0:
			case allowance >= 1:
				s.stack = append(s.stack[:0], location)
				s.spread(g.starts[i], own.at(k), 1+int(allowance))
			default:
				add(smallSum, own.at(k))
				if small, smallAllowance = append(small, k), smallAllowance+allowance; smallAllowance >= 1 {
					together.spread(g.starts[i], smallSum, 1)
				}
			}
		}
		if len(small) > 0 {
			together.spread(g.starts[i], smallSum, 1)
		}
	}
}

// leaves sums one context's self costs by location.
type leaves struct {
	events    int
	locations []uint64
	values    []int64 // a run for each location
	ends      []int   // by location id: where its run ends, or 0
}

func (l *leaves) at(k int) []int64 { return l.values[k*l.events:][:l.events] }

func (l *leaves) reset() {
	for _, id := range l.locations {
		l.ends[id] = 0
	}
	l.locations, l.values = l.locations[:0], l.values[:0]
}

func (l *leaves) add(id uint64, values []int64) {
	for id >= uint64(len(l.ends)) {
		l.ends = append(l.ends, 0)
	}
	if end := l.ends[id]; end > 0 {
		add(l.values[end-len(values):end], values)
		return
	}
	l.locations, l.values = append(l.locations, id), append(l.values, values...)
	l.ends[id] = len(l.values)
}

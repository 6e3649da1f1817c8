// Package metric describes the figures that a run holds for each call: counts
// of events, such as instructions, and amounts, such as bytes allocated.
//
// The comparison, the gate and the formats ask here what a metric is like, and
// name none themselves. A metric that is not listed works too, under its own name.
package metric

import (
	"cmp"
	"maps"
	"slices"
)

// A Metric is one kind of figure.
type Metric struct {
	Name  string // its key in a run
	Label string // what people call it
	Unit  string // its unit in the text format of Go's benchmarks
	// Work marks a count of instructions, which a finding and a bare limit rest on.
	Work bool
	// Timing marks an event that depends on the state of the real processor,
	// and so means nothing on another machine.
	Timing bool
	// Family names what an amount is of, for a headline.
	Family string
	// Sample is its sample type in a profile, if that is not its name.
	Sample string
	// Remark says what the figure is, where its label does not.
	Remark string
}

// known lists the metrics that have a description, the most telling first.
var known = []Metric{
	{Name: "Ir", Label: "instructions", Work: true},
	{Name: "instructions", Work: true},
	{Name: "cycles", Timing: true},
	{Name: "task-clock", Label: "task-clock ns", Timing: true},
	{Name: "bytes", Unit: "B/op", Family: "memory", Sample: "alloc_space", Remark: "allocated"},
	{Name: "allocs", Label: "allocations", Family: "memory", Sample: "alloc_objects"},
	{Name: "peak", Label: "peak bytes", Unit: "peak-B/op", Family: "memory", Sample: "peak_space", Remark: "the most that one call has live at once"},
}

// otherTiming lists the timing events that sort by name among the unknown ones.
var otherTiming = []string{"branch-misses", "cache-references", "cache-misses", "L1-dcache-load-misses"}

// simulated lists the events of Callgrind's caches and branch predictor.
var simulated = []string{"Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw", "Bc", "Bcm", "Bi", "Bim"}

// rank returns a metric's place in known, or a place after them all.
func rank(name string) int {
	if i := slices.IndexFunc(known, func(m Metric) bool { return m.Name == name }); i >= 0 {
		return i
	}
	return len(known)
}

// Of returns the description of a metric.
func Of(name string) Metric {
	m := Metric{Name: name, Timing: slices.Contains(otherTiming, name)}
	if i := rank(name); i < len(known) {
		m = known[i]
	}
	m.Label = cmp.Or(m.Label, name)
	m.Unit = cmp.Or(m.Unit, name+"/op")
	m.Family = cmp.Or(m.Family, m.Label)
	m.Sample = cmp.Or(m.Sample, name)
	return m
}

// Find returns the metric that a user means by a word, which may be its name or
// its label. described is false for one that stands for itself.
func Find(word string) (m Metric, described bool) {
	for _, listed := range known {
		if listed.Name == word || listed.Label == word {
			return Of(listed.Name), true
		}
	}
	return Of(word), slices.Contains(otherTiming, word) || slices.Contains(simulated, word)
}

// LeastMove is the fraction by which an inexact figure must differ to have moved.
func (m Metric) LeastMove() float64 {
	// Frequency and layout shift a timing event by a few percent in all repeats alike.
	if m.Timing {
		return 0.05
	}
	return 0.001
}

// Names returns the keys of some figures, the most telling first.
func Names[V any](figures map[string]V) []string {
	return slices.SortedFunc(maps.Keys(figures), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
}

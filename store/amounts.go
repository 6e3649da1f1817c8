package store

import (
	"math"

	"github.com/attrib/attrib/internal/metric"
)

// Amounts returns the case's figures per call that are not counts of events,
// by name: "bytes" and "allocs".
func (c *Case) Amounts() map[string]float64 { return gather(c.amountFields()) }

// SetAmount stores one of the figures that Amounts returns. It ignores a name
// for which the run document has no place.
func (c *Case) SetAmount(name string, value float64) { place(c.amountFields(), name, value) }

// Amounts returns the changes of the figures that Case.Amounts names.
func (c *Comparison) Amounts() map[string]CountChange { return gather(c.amountFields()) }

// The two methods below are the only code that knows which field holds which amount.

func (c *Case) amountFields() map[string]**float64 {
	return map[string]**float64{"bytes": &c.Bytes, "allocs": &c.Allocs}
}

func (c *Comparison) amountFields() map[string]**CountChange {
	return map[string]**CountChange{"bytes": &c.Bytes, "allocs": &c.Allocs}
}

func gather[T any](fields map[string]**T) map[string]T {
	values := map[string]T{}
	for name, field := range fields {
		if *field != nil {
			values[name] = **field
		}
	}
	return values
}

func place[T any](fields map[string]**T, name string, value T) {
	if field := fields[name]; field != nil {
		*field = &value
	}
}

// compareAmounts enters the change of each amount that both sides have.
func (c *Comparison) compareAmounts(was, now *Case) {
	before := was.Amounts()
	for name, b := range now.Amounts() {
		if a, ok := before[name]; ok {
			moved := math.Abs(b-a) > metric.Of(name).LeastMove()*min(a, b)
			place(c.amountFields(), name, CountChange{Was: a, Now: b, Moved: moved})
		}
	}
}

package store

import (
	"math"
	"slices"

	"github.com/attrib/attrib/internal/metric"
)

// Amounts returns the case's figures per call that are not counts of events,
// by name: "bytes", "allocs" and "peak".
func (c *Case) Amounts() map[string]float64 { return gather(c.amountFields()) }

// SetAmount stores one of the figures that Amounts returns. It ignores a name
// for which the run document has no place.
func (c *Case) SetAmount(name string, value float64) { place(c.amountFields(), name, value) }

// Amounts returns the changes of the figures that Case.Amounts names.
func (c *Comparison) Amounts() map[string]CountChange { return gather(c.amountFields()) }

// MovedAmounts names the amounts that moved, the most telling first.
func (c *Comparison) MovedAmounts() []string {
	amounts := c.Amounts()
	return slices.DeleteFunc(metric.Names(amounts), func(name string) bool { return !amounts[name].Moved })
}

// A LineAmounts is one of the project's lines, with the amounts per call of it
// and of the library code that it calls.
type LineAmounts struct {
	File     string             `json:"file"` // empty for what none of the project's lines causes
	Line     int                `json:"line"`
	Function string             `json:"function,omitempty"`
	Source   string             `json:"source,omitempty"`
	Amounts  map[string]float64 `json:"amounts"`
}

// A Leak is a line whose allocations each call adds to, and none frees.
type Leak struct {
	File     string  `json:"file"` // empty if none of the project's lines causes it
	Line     int     `json:"line"`
	Function string  `json:"function,omitempty"`
	Source   string  `json:"source,omitempty"`
	Bytes    float64 `json:"bytes"` // per call
}

// A MetricLimit is a limit on one figure, and what it found.
type MetricLimit struct {
	Limit string `json:"limit"` // "5%", or a number
	Over  bool   `json:"over,omitempty"`
}

// The two methods below are the only code that knows which field holds which amount.

func (c *Case) amountFields() map[string]**float64 {
	return map[string]**float64{"bytes": &c.Bytes, "allocs": &c.Allocs, "peak": &c.Peak}
}

func (c *Comparison) amountFields() map[string]**CountChange {
	return map[string]**CountChange{"bytes": &c.Bytes, "allocs": &c.Allocs, "peak": &c.Peak}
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
		a, both := before[name]
		if !both {
			continue
		}
		wasSpread, wasRepeated := was.AmountSpreads[name]
		nowSpread, nowRepeated := now.AmountSpreads[name]
		change := CountChange{Was: a, Now: b, Spread: max(wasSpread, nowSpread)}
		exact := wasRepeated && nowRepeated && change.Spread == 0
		change.Moved = a != b && (exact || math.Abs(b-a) > max(change.Spread, metric.Of(name).LeastMove()*min(a, b)))
		place(c.amountFields(), name, change)
	}
}

package store

import "github.com/attrib/attrib/internal/metric"

// A Comparison is what changed in one case. Changes are fractions: 0.05 is 5% more.
type Comparison struct {
	ID      string `json:"id"`
	Backend string `json:"backend,omitempty"`
	Labels  Labels `json:"labels,omitempty"`
	Key     string `json:"key"` // see Case.Key

	Counts    map[string]CountChange `json:"counts,omitempty"`    // by event
	Exact     *bool                  `json:"exact,omitempty"`     // both counts are exact
	Functions []FunctionChange       `json:"functions,omitempty"` // largest change first
	Lines     []LineChange           `json:"lines,omitempty"`     // largest change first
	Profile   string                 `json:"profile,omitempty"`   // the path of the differential profile
	First     *CountChange           `json:"first,omitempty"`     // the first call, if it moved by more than the count
	Bytes     *CountChange           `json:"bytes,omitempty"`
	Allocs    *CountChange           `json:"allocs,omitempty"`
	Peak      *CountChange           `json:"peak,omitempty"`
	Units     map[string]UnitChange  `json:"units,omitempty"`
	Time      *TimeChange            `json:"time,omitempty"`
	// Finding joins count and clock. It is empty where no counts were compared.
	Finding Finding `json:"finding,omitempty"`

	// Layout is the part of the count's change that a test traced to data
	// layout. A rise of that kind does not count against a limit.
	Layout float64 `json:"layout,omitempty"`
	// LayoutOnly says that a test traced the whole change of the count to
	// where data lies in memory. Such a change passes every limit.
	LayoutOnly   bool   `json:"layout_only,omitempty"`
	Limit        string `json:"limit,omitempty"`        // the limit that applied: "1%", or a number of instructions
	OverLimit    bool   `json:"over_limit,omitempty"`   // the count rose past Limit, or a figure past one of Limits
	Inconclusive bool   `json:"inconclusive,omitempty"` // the spread leaves open whether the count rose past Limit
	FailSlower   bool   `json:"fail_slower,omitempty"`  // the verdict is Slower, and that was to fail

	// AmountLines explains each amount that moved, by name, the largest change first.
	AmountLines map[string][]LineChange `json:"amount_lines,omitempty"`
	// Limits holds every limit that applied, by metric, if any was on another figure than instructions.
	Limits map[string]MetricLimit `json:"limits,omitempty"`

	// Stacks holds the call tree of both sides, by metric, and Excerpts the source around
	// Lines and AmountLines. With them a saved run needs no other file to be shown.
	Stacks   map[string][]Frame `json:"stacks,omitempty"`
	Excerpts []Excerpt          `json:"excerpts,omitempty"`

	Notes []string `json:"notes,omitempty"`
	Error string   `json:"error,omitempty"` // why a side could not be measured
}

// Event names the count on which the finding rests: instructions if they were
// compared, else the first count that moved, else the first. Without counts it is "".
func (c *Comparison) Event() string {
	events := c.Events()
	for _, event := range events {
		if metric.Of(event).Work || c.Counts[event].Moved {
			return event
		}
	}
	if len(events) == 0 {
		return ""
	}
	return events[0]
}

// Events names the counts that were compared, the most telling first.
func (c *Comparison) Events() []string { return metric.Names(c.Counts) }

// Moved reports whether the count of Event moved.
func (c *Comparison) Moved() bool { return c.Counts[c.Event()].Moved }

// A CountChange is one count, per call, on both sides.
type CountChange struct {
	Was    float64 `json:"was"`
	Now    float64 `json:"now"`
	Spread float64 `json:"spread,omitempty"` // the larger of the two sides' ranges
	// Margin, if set, bounds the error of Now − Was, from many repeats.
	Margin *float64 `json:"margin,omitempty"`
	// Moved is any difference between exact counts, and otherwise one of more
	// than Margin or else Spread, and more than 0.1%, or 5% for perf's times, cycles and misses.
	Moved bool `json:"moved,omitempty"`
}

// A FunctionChange is one function's self cost, per call of the case, on both sides.
type FunctionChange struct {
	Name     string   `json:"name"`
	Was      float64  `json:"was"`
	Now      float64  `json:"now"`
	CallsWas *float64 `json:"calls_was,omitempty"`
	CallsNow *float64 `json:"calls_now,omitempty"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Note     string   `json:"note,omitempty"` // such as "inlined into f"
}

// A LineChange is the cost of one of the project's lines, with the library
// code that it calls, on both sides.
type LineChange struct {
	File     string  `json:"file"` // empty for the cost that none of the project's lines causes
	Line     int     `json:"line"` // in today's file, unless Removed
	Function string  `json:"function,omitempty"`
	Was      float64 `json:"was"`
	Now      float64 `json:"now"`
	Source   string  `json:"source,omitempty"`
	Removed  bool    `json:"removed,omitempty"` // only the baseline has the line
	// Through names the library functions that the line calls, whose cost changed.
	Through []string `json:"through,omitempty"`
}

// A TimeChange is what the clock says about one case.
type TimeChange struct {
	Was float64 `json:"was"` // medians, in ns per call
	Now float64 `json:"now"`
	// Change is nil when a time is zero. In paired designs it is estimated
	// from the log ratios, so it need not equal Now/Was − 1.
	Change *float64 `json:"change,omitempty"`
	// Lo and Hi bound Change with 95% confidence, given enough samples.
	Lo      *float64 `json:"lo,omitempty"`
	Hi      *float64 `json:"hi,omitempty"`
	PRaw    float64  `json:"p_raw"`
	P       float64  `json:"p"`                // after Holm's correction over the run
	Spread  *float64 `json:"spread,omitempty"` // the standard deviation of the pairs' log ratios
	Verdict Verdict  `json:"verdict"`

	Design Design `json:"design,omitempty"`
	// NWas and NNow are how many samples, rounds or pairs the test had. Needed
	// is how many on each side would allow a verdict, if these were too few.
	NWas   int `json:"n_was,omitempty"`
	NNow   int `json:"n_now,omitempty"`
	Needed int `json:"needed,omitempty"`
	// Layouts is how many code layouts the pairs ran in, or 0 if that was not varied.
	// The test then has one value for each layout, and LayoutSpread is their standard deviation.
	Layouts      int      `json:"layouts,omitempty"`
	LayoutSpread *float64 `json:"layout_spread,omitempty"`
	// Identical says that both sides are the same program, so any difference is noise.
	Identical bool `json:"identical,omitempty"`
	// Each side's minimum, three quartiles and maximum.
	WasSummary [5]float64 `json:"was_summary,omitzero"`
	NowSummary [5]float64 `json:"now_summary,omitzero"`
}

// A Design is how two sides' samples belong together, which decides the test.
type Design string

// The designs.
const (
	Unpaired Design = "unpaired" // Mann-Whitney U
	OnePair  Design = "one-pair" // Wilcoxon's signed ranks, on each round's log ratio
	Pairs    Design = "pairs"    // Student's t, on each process pair's log ratio of medians, or on each layout's mean of them
)

// A Verdict is the clock's answer.
type Verdict string

// The verdicts.
const (
	Faster       Verdict = "faster"
	Slower       Verdict = "slower"
	SmallChange  Verdict = "small-change" // significant, but within the threshold
	NoChange     Verdict = "no-change"
	Inconclusive Verdict = "inconclusive" // no verdict was possible
)

// A Finding joins what the count and the clock say.
type Finding string

// The findings.
const (
	Confirmed    Finding = "confirmed"    // both moved, the same way
	Contradicted Finding = "contradicted" // both moved, in opposite ways
	Unconfirmed  Finding = "unconfirmed"  // the count moved, and the clock did not
	ClockOnly    Finding = "clock-only"   // the clock moved, and the count did not
	Unchanged    Finding = "unchanged"
	CountOnly    Finding = "count-only"   // the count moved, and there is no usable clock
	AmountOnly   Finding = "amount-only"  // an amount, such as bytes, moved, and neither the count nor the clock did
	Undecided    Finding = "inconclusive" // neither the count nor the clock can tell whether it is within its limit
)

package store

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/metric"
)

// Was is the Side of a baseline's case.
const Was = "was"

// A Case is one piece of code on one backend. Counts, Bytes, Allocs and all
// times are per call, and times are in nanoseconds.
type Case struct {
	ID      string `json:"id"`
	Backend string `json:"backend,omitempty"`
	Labels  Labels `json:"labels"`
	Group   string `json:"group,omitempty"`
	Side    string `json:"side,omitempty"` // Was, or empty
	// Config holds the "key: value" lines under which go test printed the case.
	Config map[string]string `json:"config,omitempty"`

	Calls  int `json:"calls,omitempty"`   // how many calls were counted
	WarmUp int `json:"warm_up,omitempty"` // how many came before those
	// LongRun says that the counted calls lie late in a long run, since the first few did not stand for it.
	LongRun bool `json:"long_run,omitempty"`
	// Steady says whether the cost per call was the same over a run of Followed calls.
	Steady   *bool              `json:"steady,omitempty"`
	Followed int                `json:"followed,omitempty"`
	Counts   map[string]float64 `json:"counts,omitempty"` // by event
	// Exact says whether a repeat in a fresh process gave the same count.
	Exact *bool `json:"exact,omitempty"`
	// CountSpread is the range of the repeats of Event, and Spreads that of each event.
	CountSpread *float64           `json:"count_spread,omitempty"`
	Spreads     map[string]float64 `json:"spreads,omitempty"`
	// CountInterval bounds the median of Event with 99% confidence, if there were many repeats.
	CountInterval *[2]float64 `json:"count_interval,omitempty"`
	// Remembered says that the count was not taken anew, since one of the same build, files and tools was in the cache.
	Remembered bool `json:"remembered,omitempty"`
	// Isolated says whether the case was the first in its process's history.
	Isolated *bool `json:"isolated,omitempty"`
	// Independent says that it was not, but that it counted the same after other cases than those.
	Independent bool     `json:"independent,omitempty"`
	First       *float64 `json:"first,omitempty"` // the count of the first call
	// PageHeap is the instructions that a Go worker spent fetching memory. They vary, and are not in Counts.
	PageHeap  float64    `json:"page_heap,omitempty"`
	Functions []Function `json:"functions,omitempty"`
	// Named is the instructions per call of the run that Functions and Profile are of, where
	// naming an interpreter's functions made that cost more than the count.
	Named   float64 `json:"named,omitempty"`
	Profile string  `json:"profile,omitempty"` // the path of a pprof file
	Stalls  []Stall `json:"stalls,omitempty"`  // the most time first

	K       int       `json:"k,omitempty"` // calls per sample
	Once    bool      `json:"once"`        // each sample is one cold call in a fresh process
	Bytes   *float64  `json:"bytes,omitempty"`
	Allocs  *float64  `json:"allocs,omitempty"`
	Peak    *float64  `json:"peak,omitempty"`    // the most bytes that one call has live at once
	Samples []float64 `json:"samples,omitempty"` // in the order taken
	// Pairs holds the samples by process. Pairs[i][j] was taken next to
	// Pairs[i][j] of the other side.
	Pairs [][]float64 `json:"pairs,omitempty"`
	// Layouts numbers the code layout in which each of Pairs ran, if that was varied.
	Layouts []int `json:"layouts,omitempty"`
	// Identical says that the other side, timed beside this one, is the same program.
	Identical bool `json:"identical,omitempty"`

	Empty     *float64  `json:"empty,omitempty"`      // an empty call's time, already subtracted from the samples
	NearEmpty bool      `json:"near_empty,omitempty"` // the call takes less than four times Empty; shown as †
	AllCPUs   []float64 `json:"all_cpus,omitempty"`   // samples taken without pinning
	// Units holds what the benchmark reported about itself, by the unit that it gave, such as "MB/s".
	Units map[string]Unit `json:"units,omitempty"`

	// AmountSpreads holds the range of the repeats of each amount that was repeated. It is 0 for an exact one.
	AmountSpreads map[string]float64 `json:"amount_spreads,omitempty"`
	// Missing says, by metric, why a figure could not be measured.
	Missing     map[string]string `json:"missing,omitempty"`
	AmountLines []LineAmounts     `json:"amount_lines,omitempty"` // the largest first
	Leaks       []Leak            `json:"leaks,omitempty"`        // the largest first
	HeapProfile string            `json:"heap_profile,omitempty"` // the path of a pprof file

	Check *Check   `json:"check,omitempty"`
	Notes []string `json:"notes,omitempty"`
	Error string   `json:"error,omitempty"`
}

// Key is the case's ID and labels, as in "sort n=1000 order=random". With its
// backend and side, it tells the case from every other in a run.
func (c *Case) Key() string {
	if len(c.Labels) == 0 {
		return c.ID
	}
	var key strings.Builder
	key.WriteString(c.ID)
	for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
		key.WriteString(" " + name + "=" + c.Labels[name])
	}
	return key.String()
}

// Event names the count that stands for the case: instructions if they were
// counted, and "" if nothing was.
func (c *Case) Event() string {
	if events := c.Events(); len(events) > 0 {
		return events[0]
	}
	return ""
}

// Events names the case's counts, the most telling first.
func (c *Case) Events() []string { return metric.Names(c.Counts) }

// Times returns Samples or, in a case that has only Pairs, those joined.
func (c *Case) Times() []float64 {
	if len(c.Samples) > 0 {
		return c.Samples
	}
	return slices.Concat(c.Pairs...)
}

// Labels tell apart cases of one name.
type Labels map[string]string

// MarshalJSON writes no labels as {}.
func (l Labels) MarshalJSON() ([]byte, error) {
	if len(l) == 0 {
		return []byte("{}"), nil
	}
	return marshal(map[string]string(l))
}

// UnmarshalJSON takes a value that is not a string, such as 1000, as its text.
func (l *Labels) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil || len(values) == 0 {
		return err
	}
	*l = Labels{}
	for name, value := range values {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		(*l)[name] = text
	}
	return nil
}

// A Function is one function's part in one call of a case.
type Function struct {
	Name  string  `json:"name"`
	Self  float64 `json:"self"`
	Calls float64 `json:"calls,omitempty"`
	File  string  `json:"file,omitempty"`
	Line  int     `json:"line,omitempty"`
}

// A CheckStatus says how a case's result stands to the other backends'.
type CheckStatus string

// The statuses of a Check.
const (
	Agrees    CheckStatus = "agrees"
	Unchecked CheckStatus = "unchecked"
	Disagrees CheckStatus = "disagrees"
)

// A Check is the outcome of comparing a case's result across backends.
type Check struct {
	Status CheckStatus `json:"status"`
	Detail string      `json:"detail,omitempty"` // both results, or why there was no check
	// RadiusRatio is this backend's ball radius over the first backend's.
	RadiusRatio *float64 `json:"radius_ratio,omitempty"`
	// Majority says that the backends disagree, but most of them share this result.
	Majority bool `json:"majority,omitempty"`
}

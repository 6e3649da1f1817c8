package store

import (
	"slices"
	"time"
)

// Version is the newest version of the run document that this package reads,
// and the one that it writes.
const Version = 1

// A Run is what one command measured and, if it had another side, what
// changed. In it and in all its parts, nil and empty mean not measured.
type Run struct {
	Saved   time.Time `json:"saved,omitzero"`
	Machine string    `json:"machine,omitempty"` // a hash of CPU, cores, memory and operating system
	// Header holds the facts that move results, as JSON values of any depth.
	Header   map[string]any `json:"header,omitempty"`
	Engine   string         `json:"engine,omitempty"`   // what made the counts: "callgrind" or "perf"
	Backends []string       `json:"backends,omitempty"` // the subject, then the references
	Baseline string         `json:"baseline,omitempty"` // the other side: a commit, a worker or a saved run
	// BaselineName is what the commit was asked for as, such as "main".
	BaselineName string `json:"baseline_name,omitempty"`

	Incomplete bool   `json:"incomplete,omitempty"` // the command stopped before its last case
	Shard      string `json:"shard,omitempty"`      // "I/N", with I from 1
	Selection  string `json:"selection,omitempty"`  // a hash of the cases of all shards together

	Alpha     float64  `json:"alpha,omitempty"` // the Options of the comparison
	Threshold float64  `json:"threshold,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	Drift     *Drift   `json:"drift,omitempty"`
	// Sampling says how a report took its times.
	Sampling *Sampling `json:"sampling,omitempty"`

	// Unmeasured lists the edits that no counted call ran.
	Unmeasured []Unmeasured `json:"unmeasured,omitempty"`

	// A history has Commits, the oldest first, and its Cases are those of the last that was measured.
	Commits []Commit `json:"commits,omitempty"`
	Metrics []string `json:"metrics,omitempty"` // the figures that the history follows
	Steps   []Step   `json:"steps,omitempty"`   // in the order of the commits
	// Creep holds the moves that passed a limit over several commits, none of which is a step.
	Creep []Move `json:"creep,omitempty"`

	Cases        []Case       `json:"cases,omitempty"`
	Groups       []Group      `json:"groups,omitempty"`
	Comparisons  []Comparison `json:"comparisons,omitempty"`
	OnlyNow      []string     `json:"only_now,omitempty"`
	OnlySaved    []string     `json:"only_saved,omitempty"`
	Warnings     []string     `json:"warnings,omitempty"`
	OtherMachine bool         `json:"other_machine,omitempty"`
	// OtherIncomplete says that the saved run of the comparison was Incomplete.
	OtherIncomplete bool `json:"other_incomplete,omitempty"`
}

// Compared reports whether the run was set against another side, even one
// with which it has no case in common.
func (r *Run) Compared() bool { return r.Alpha > 0 || len(r.Comparisons) > 0 }

// Now returns a copy of the cases that are not the baseline's.
func (r *Run) Now() []Case {
	return slices.DeleteFunc(slices.Clone(r.Cases), func(c Case) bool { return c.Side == Was })
}

// BackendNames returns Backends, then any others in the order of their cases.
// Backends without a case are left out.
func (r *Run) BackendNames() []string {
	var used []string
	for i := range r.Cases {
		if name := r.Cases[i].Backend; !slices.Contains(used, name) {
			used = append(used, name)
		}
	}
	names := slices.DeleteFunc(slices.Clone(r.Backends), func(name string) bool { return !slices.Contains(used, name) })
	for _, name := range used {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Sampling is what a report asked of its samples.
type Sampling struct {
	Target  float64 `json:"target,omitempty"` // the least length of a sample in ns; 0 if each is one cold call
	Repeats int     `json:"repeats"`          // the least number of samples of a case
}

// Drift follows one case that was timed again and again during a run.
type Drift struct {
	ID      string    `json:"id"`
	Backend string    `json:"backend,omitempty"`
	Medians []float64 `json:"medians"`           // ns per call, in the order taken
	Spread  float64   `json:"spread"`            // their range, as a fraction of their median
	Retimed int       `json:"retimed,omitempty"` // cases timed again because the sentinel was slow
}

// A Group ranks variants of one piece of code, best first.
type Group struct {
	Name     string    `json:"name"`
	Backend  string    `json:"backend,omitempty"`
	Event    string    `json:"event,omitempty"` // the count that ranks it; empty for the clock
	Variants []Variant `json:"variants"`
	// NoiseFloor is the relative difference seen between identical variants.
	NoiseFloor *float64 `json:"noise_floor,omitempty"`
	Winner     string   `json:"winner,omitempty"` // a variant's ID; empty if none is clearly ahead
	Notes      []string `json:"notes,omitempty"`
}

// A Variant is one row of a Group. Times are ns per call. Its samples are in
// the Case with the same ID.
type Variant struct {
	ID    string  `json:"id"`
	Count float64 `json:"count,omitempty"` // of the group's Event

	Mean         *float64 `json:"mean,omitempty"` // with 5% trimmed from each end
	StdDev       *float64 `json:"stddev,omitempty"`
	OpsPerSecond *float64 `json:"ops_per_second,omitempty"`
	Min          *float64 `json:"min,omitempty"`
	Median       *float64 `json:"median,omitempty"`
	IQR          *float64 `json:"iqr,omitempty"`
	K            int      `json:"k,omitempty"` // calls per sample

	// Against the best variant, which has none of these. P is corrected over
	// all the group's pairs.
	Change *float64 `json:"change,omitempty"`
	T      *float64 `json:"t,omitempty"`
	DF     *float64 `json:"df,omitempty"`
	PRaw   *float64 `json:"p_raw,omitempty"`
	P      *float64 `json:"p,omitempty"`

	Notes []string `json:"notes,omitempty"`
}

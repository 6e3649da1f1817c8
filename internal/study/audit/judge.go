package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
	"github.com/attrib/attrib/worker"
)

// A Case is what the audit found out about one case. Counts are instructions per call.
type Case struct {
	ID      string       `json:"id"`
	Backend string       `json:"backend"`
	Labels  store.Labels `json:"labels"`
	Key     string       `json:"key"`

	Calls  int       `json:"calls,omitempty"`
	Count  float64   `json:"count,omitempty"`  // the median, as usual
	Steady *bool     `json:"steady,omitempty"` // nil if the case failed
	Tried  []Cause   `json:"tried,omitempty"`
	Causes []Finding `json:"causes,omitempty"` // the largest first
	// Noise is the highest count over the lowest, less one. It leaves out the harmless causes.
	Noise          *float64 `json:"noise,omitempty"`
	SuggestedLimit string   `json:"suggested_limit,omitempty"`
	Limit          string   `json:"limit,omitempty"` // the one that applies today
	OverLimit      bool     `json:"over_limit,omitempty"`

	Notes []string `json:"notes,omitempty"`
	Error string   `json:"error,omitempty"`

	// Least and Most are the counts that Noise lies between.
	Least float64 `json:"-"`
	Most  float64 `json:"-"`
}

// A Finding is one cause that moves a count.
type Finding struct {
	Cause     Cause      `json:"cause"`
	Min       float64    `json:"min"`
	Max       float64    `json:"max"`
	Spread    float64    `json:"spread"`            // Max/Min − 1
	Setting   string     `json:"setting,omitempty"` // the one that moved it furthest
	Functions []Function `json:"functions"`         // the widest range first
}

// A Function is the range of one function's self cost.
type Function struct {
	Name string  `json:"name"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
}

// differ allows for the rounding of totals that were divided by different n.
func differ(a, b, by float64) bool { return math.Abs(a-b) > by+1e-12*max(a, b) }

func counts(samples []*sample) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = s.count
	}
	return values
}

func (c *subject) noisy() bool { return stats.Range(counts(c.usual)) > 0 }

// margin is how far a count must lie from another to be more than the case's own
// noise. A few repeats understate the range, so it is a multiple of theirs.
func (c *subject) margin() float64 { return 3 * stats.Range(counts(c.usual)) }

// typical is the sample with the median of the usual counts.
func (c *subject) typical() *sample {
	return slices.SortedFunc(slices.Values(c.usual), byCount)[len(c.usual)/2]
}

func byCount(a, b *sample) int { return cmp.Compare(a.count, b.count) }

func (c *subject) suspects(in *setting) bool {
	s, against := c.screened[in], c.control
	if s == nil {
		return false
	}
	if s.isolated || in.cause == Order {
		against = c.typical()
	}
	return differ(s.count, against.count, c.margin())
}

func (c *subject) confirmed(in *setting) bool {
	again := c.recounted[in]
	return len(again) > 0 && !slices.ContainsFunc(again, func(s *sample) bool { return !differ(s.count, c.typical().count, c.margin()) })
}

func (a *auditor) results() []Case {
	results := []Case{}
	for _, c := range a.cases {
		if errors.Is(c.err, worker.ErrUnsupported) && len(c.usual) == 0 {
			a.Log.Note("%s is left out: %v", c.Key(), c.err)
			continue
		}
		r := Case{ID: c.ID, Backend: c.Backend.Name, Labels: c.Labels, Key: c.Key(), Calls: c.window.Calls, Notes: c.notes}
		if c.err != nil {
			r.Error = c.err.Error()
		} else {
			c.judge(&r)
		}
		results = append(results, r)
	}
	return results
}

func (c *subject) judge(r *Case) {
	typical := c.typical()
	seen := map[Cause][]*sample{Process: slices.Clone(c.usual)}
	tried := map[Cause]bool{Process: true}
	setting := map[*sample]string{}
	for _, in := range settings {
		first := c.screened[in]
		if first == nil {
			continue
		}
		tried[in.cause] = true
		samples := slices.Clone(c.recounted[in])
		if first.isolated {
			samples = append(samples, first)
		}
		switch {
		case c.confirmed(in):
			seen[in.cause] = append(append(seen[in.cause], typical), samples...)
			for _, s := range samples {
				setting[s] = in.describe(s.calls)
			}
			continue
		case in.cause != Order && (in.cause != Calls || !c.noisy()):
			// Since the setting is not the reason, whatever differs here differs by chance.
			seen[Process] = append(seen[Process], samples...)
		}
		if !first.isolated && c.suspects(in) {
			r.Notes = append(r.Notes, fmt.Sprintf("in a process shared with other cases it moved once %s, and not when recounted", in.describe(first.calls)))
		}
	}

	r.Count, r.Least, r.Most = typical.count, typical.count, typical.count
	for _, cause := range Causes {
		if tried[cause] {
			r.Tried = append(r.Tried, cause)
		}
		if len(seen[cause]) == 0 {
			continue
		}
		least, most := slices.MinFunc(seen[cause], byCount), slices.MaxFunc(seen[cause], byCount)
		if !differ(least.count, most.count, 0) {
			continue
		}
		furthest := most
		if typical.count-least.count > most.count-typical.count {
			furthest = least
		}
		r.Causes = append(r.Causes, Finding{cause, least.count, most.count, most.count/least.count - 1, setting[furthest], varying(seen[cause])})
		if !slices.Contains(harmless, cause) {
			r.Least, r.Most = min(r.Least, least.count), max(r.Most, most.count)
		}
	}
	slices.SortStableFunc(r.Causes, func(a, b Finding) int { return cmp.Compare(b.Spread, a.Spread) })
	r.Steady, r.Noise = new(len(r.Causes) == 0), new(r.Most/r.Least-1)
	// A limit above such noise would pass nearly any regression.
	const mostNoise = 0.1
	if *r.Noise > mostNoise {
		r.Notes = append(r.Notes, "it is too noisy for any useful limit; remove the cause, or gate on the clock")
	} else if *r.Noise > 0 {
		r.SuggestedLimit = limitAbove(*r.Noise)
	}
}

// varying returns the functions whose self cost is not the same in all samples.
func varying(samples []*sample) []Function {
	names := map[string]float64{}
	for _, s := range samples {
		maps.Copy(names, s.functions)
	}
	functions := []Function{}
	for name := range names {
		f := Function{name, math.Inf(1), math.Inf(-1)}
		for _, s := range samples {
			f.Min, f.Max = min(f.Min, s.functions[name]), max(f.Max, s.functions[name])
		}
		if differ(f.Min, f.Max, 0) {
			functions = append(functions, f)
		}
	}
	slices.SortFunc(functions, func(a, b Function) int {
		return cmp.Or(cmp.Compare(b.Max-b.Min, a.Max-a.Min), cmp.Compare(a.Name, b.Name))
	})
	return functions
}

// limitAbove returns a round percentage, 0.1% or more, that is at least one and
// a half times the noise: an audit sees only some of the values that a count takes.
func limitAbove(noise float64) string {
	for power := 1.0; ; power *= 10 {
		for _, step := range []float64{1, 2, 3, 5} {
			if tenths := step * power; tenths >= 1500*noise {
				return strconv.FormatFloat(tenths/10, 'f', -1, 64) + "%"
			}
		}
	}
}

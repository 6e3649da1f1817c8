package store

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/judge/stats"
)

// A UnitChange is one Unit on both sides. No gate rests on it.
type UnitChange struct {
	Was    float64 `json:"was"` // medians
	Now    float64 `json:"now"`
	Better string  `json:"better,omitempty"` // Higher, Lower, or empty if that is unknown
	NWas   int     `json:"n_was"`            // how many samples
	NNow   int     `json:"n_now"`
	PRaw   float64 `json:"p_raw"` // of Mann-Whitney's test
	P      float64 `json:"p"`     // after Holm's correction over the cases that have this unit
	// Verdict is Higher or Lower, in place of the clock's Slower and Faster.
	Verdict Verdict `json:"verdict"`
}

// compareUnits leaves P and Verdict to judgeUnits, which sees the whole run.
func compareUnits(was, now *Case) map[string]UnitChange {
	var changes map[string]UnitChange
	for name, b := range now.Units {
		a := was.Units[name]
		if len(a.Samples) == 0 || len(b.Samples) == 0 {
			continue
		}
		better := cmp.Or(b.Better, a.Better)
		if better == "" && strings.HasSuffix(name, "/s") {
			better = Higher
		}
		if changes == nil {
			changes = map[string]UnitChange{}
		}
		changes[name] = UnitChange{
			Was: stats.Median(a.Samples), Now: stats.Median(b.Samples), Better: better,
			NWas: len(a.Samples), NNow: len(b.Samples), PRaw: stats.MannWhitney(a.Samples, b.Samples),
		}
	}
	return changes
}

// judgeUnits corrects each unit by itself, so that a benchmark's own figures
// cost the clock's verdicts nothing.
func (r *Run) judgeUnits() {
	having := map[string][]*Comparison{}
	for i := range r.Comparisons {
		c := &r.Comparisons[i]
		// A merged run shares its maps with the shards.
		c.Units = maps.Clone(c.Units)
		for name := range c.Units {
			having[name] = append(having[name], c)
		}
	}
	for name, list := range having {
		raw := make([]float64, len(list))
		for i, c := range list {
			raw[i] = c.Units[name].PRaw
		}
		corrected := stats.Holm(raw)
		left := len(slices.DeleteFunc(slices.Clone(corrected), func(p float64) bool { return p < r.Alpha }))
		for i, c := range list {
			u := c.Units[name]
			u.P = corrected[i]
			u.Verdict = u.verdict(r.Alpha, r.Threshold, left)
			c.Units[name] = u
		}
	}
}

// verdict takes the number of tests that did not pass, which is Holm's factor for the next.
func (u UnitChange) verdict(alpha, threshold float64, left int) Verdict {
	switch {
	case u.P >= alpha && stats.MannWhitneyFloor(u.NWas, u.NNow)*float64(left) >= alpha:
		return Inconclusive
	case u.P >= alpha:
		return NoChange
	case math.Abs(u.Now-u.Was) <= threshold*min(math.Abs(u.Was), math.Abs(u.Now)):
		return SmallChange
	case u.Now > u.Was:
		return Higher
	}
	return Lower
}

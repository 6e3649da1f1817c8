package store

import (
	"slices"

	"github.com/attrib/attrib/internal/judge/stats"
)

// byLayout returns the units of the test from the log ratios of process pairs.
// Pairs that ran in one code layout share its luck, so they count as one.
// layouts is 0 if the layout was not varied, and the pairs are then the units.
func byLayout(logs []float64, was, now *Case) (units []float64, layouts int) {
	if len(now.Layouts) != len(logs) || !slices.Equal(was.Layouts, now.Layouts) {
		return logs, 0
	}
	means := stats.GroupMeans(logs, now.Layouts)
	if len(means) < 2 {
		return logs, 0
	}
	return means, len(means)
}

// warnOfLayout names the cases whose verdict rests on one code layout.
func (r *Run) warnOfLayout() {
	var names []string
	several := len(r.BackendNames()) > 1
	for i := range r.Comparisons {
		c := &r.Comparisons[i]
		if t := c.Time; t != nil && t.Layouts == 0 && (t.Verdict == Faster || t.Verdict == Slower) {
			names = append(names, caseKey{c.Key, c.Backend}.name(several))
		}
	}
	r.warnOfCases(names, warnLayout)
}

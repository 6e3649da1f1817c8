package groups

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// leastProcesses is how many processes it takes to name a winner.
const leastProcesses = 5

// timings are one variant's samples, in ns per call, by process. Sample j of
// process i was taken in the same round for every variant of a group.
type timings struct {
	id        string
	k         int
	byProcess [][]float64
}

func (t *timings) all() []float64 { return slices.Concat(t.byProcess...) }

// rank sorts the variants, fastest first, and tests each against the best.
func rank(variants []*timings) []store.Variant {
	slices.SortStableFunc(variants, func(a, b *timings) int {
		return cmp.Compare(stats.TrimmedMean(a.all()), stats.TrimmedMean(b.all()))
	})
	// The best was picked after the fact, so any pair could have been among its tests.
	var raw []float64
	for i, a := range variants {
		for _, b := range variants[i+1:] {
			_, _, p := stats.Yuen(a.all(), b.all())
			raw = append(raw, p)
		}
	}
	corrected := stats.Holm(raw)

	rows := make([]store.Variant, len(variants))
	for i, v := range variants {
		x := v.all()
		mean := stats.TrimmedMean(x)
		q1, median, q3 := stats.Quartiles(x)
		row := store.Variant{ID: v.id, K: v.k, Mean: &mean, Min: new(slices.Min(x)), Median: &median}
		if len(x) > 1 {
			row.StdDev, row.IQR = new(stats.StdDev(x)), new(q3-q1)
		}
		if mean > 0 {
			row.OpsPerSecond = new(1e9 / mean)
		}
		if i > 0 {
			if best := *rows[0].Mean; best > 0 {
				row.Change = new(mean/best - 1)
			}
			if t, df, _ := stats.Yuen(variants[0].all(), x); df > 0 {
				row.T, row.DF = &t, &df
			}
			if len(x) > 1 {
				row.PRaw, row.P = &raw[i-1], &corrected[i-1]
			}
		}
		rows[i] = row
	}
	return rows
}

// noiseFloor is the largest significant difference in a ranked control group.
func noiseFloor(control []store.Variant, alpha float64) (floor float64) {
	for _, v := range control {
		if v.P != nil && *v.P < alpha && v.Change != nil {
			floor = max(floor, *v.Change)
		}
	}
	return floor
}

// objection says why the first of the ranked variants is no winner, or is "".
func objection(variants []*timings, rows []store.Variant, floor float64, o store.Options) string {
	if len(variants[0].byProcess) < leastProcesses {
		return fmt.Sprintf("it takes at least %d samples to name one", leastProcesses)
	}
	for i := 1; i < len(rows); i++ {
		row := rows[i]
		switch {
		case row.Change == nil:
			return "the best took no time on the worker's clock"
		case *row.P >= o.Alpha:
			return "the lead over " + row.ID + " could be chance"
		case *row.Change <= floor:
			return fmt.Sprintf("the lead over %s is within the noise floor, %.1f%%", row.ID, 100*floor)
		case *row.Change <= o.Threshold:
			return fmt.Sprintf("the lead over %s is within the threshold, %.3g%%", row.ID, 100*o.Threshold)
		case !leadsAcrossProcesses(variants[0], variants[i], stats.Median, max(floor, o.Threshold), o.Alpha),
			// Other programs only add time, and can fall into step with one variant's samples.
			!leadsAcrossProcesses(variants[0], variants[i], slices.Min, max(floor, o.Threshold), o.Alpha):
			return "the lead over " + row.ID + " does not hold from one process to the next"
		}
	}
	return ""
}

// unsteady returns a note if the samples scatter too widely for the means to be taken at face value.
func unsteady(rows []store.Variant) string {
	var widest float64
	for _, v := range rows {
		if v.IQR != nil && *v.Median > 0 {
			widest = max(widest, *v.IQR / *v.Median)
		}
	}
	if widest <= 0.25 {
		return ""
	}
	return fmt.Sprintf("The samples are unsteady (IQR up to %.0f%% of the median): the machine may be busy. attrib count is not moved by that.", 100*widest)
}

// leadsAcrossProcesses guards against what Yuen's test cannot see: samples of
// one process share its layout, so they are not independent.
func leadsAcrossProcesses(best, other *timings, typical func([]float64) float64, margin, alpha float64) bool {
	var logRatios []float64
	for i := range best.byProcess {
		a, b := typical(best.byProcess[i]), typical(other.byProcess[i])
		if a <= 0 || b <= 0 {
			return false
		}
		logRatios = append(logRatios, math.Log(b/a))
	}
	mean, p := stats.MeanTest(logRatios)
	return p < alpha && mean.Value > math.Log1p(margin)
}

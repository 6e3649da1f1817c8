package format

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// Units names every unit that any of the cases reported.
func Units(cases []store.Case) []string {
	all := map[string]store.Unit{}
	for i := range cases {
		maps.Copy(all, cases[i].Units)
	}
	return slices.Sorted(maps.Keys(all))
}

// UnitMedian writes the median of a unit's samples and, if they differ, half their interquartile range.
func UnitMedian(samples []float64) string {
	if len(samples) == 0 {
		return ""
	}
	q1, median, q3 := stats.Quartiles(samples)
	if q1 == q3 {
		return Figure(median)
	}
	return Figure(median) + " ± " + Figure((q3-q1)/2)
}

// Figure writes a sampled value of any size, with four digits, or more if it is a whole number.
func Figure(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e15 {
		return Count(math.Round(v))
	}
	return fmt.Sprintf("%.4g", v)
}

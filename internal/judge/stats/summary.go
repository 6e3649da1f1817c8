// Package stats has the summaries and tests behind attrib's verdicts. No
// function changes its arguments or returns NaN for finite ones; the summary
// of no values is 0, and a test without evidence has p = 1. All p are two-sided.
package stats

import (
	"slices"

	"gonum.org/v1/gonum/stat"
)

func sorted(x []float64) []float64 {
	s := slices.Clone(x)
	slices.Sort(s)
	return s
}

// quantile interpolates linearly, as R and NumPy do. gonum interpolates
// otherwise, and gives 2.5 as the median of 1…5.
func quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	at := q * float64(len(sorted)-1)
	i := int(at)
	if i+1 >= len(sorted) {
		return sorted[i]
	}
	return sorted[i] + (at-float64(i))*(sorted[i+1]-sorted[i])
}

// Median returns the middle of x.
func Median(x []float64) float64 { return quantile(sorted(x), 0.5) }

// Quartiles returns the three quartiles of x.
func Quartiles(x []float64) (q1, median, q3 float64) {
	s := Summary(x)
	return s[1], s[2], s[3]
}

// Summary returns the minimum, the three quartiles and the maximum of x.
func Summary(x []float64) [5]float64 {
	s := sorted(x)
	return [5]float64{quantile(s, 0), quantile(s, 0.25), quantile(s, 0.5), quantile(s, 0.75), quantile(s, 1)}
}

// Range returns the largest of x less the smallest.
func Range(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	return slices.Max(x) - slices.Min(x)
}

// trimmed is how many of n values are cut from each end: 5%, rounded down.
func trimmed(n int) int { return n / 20 }

// TrimmedMean returns the mean of x without the lowest and highest 5%.
func TrimmedMean(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	g := trimmed(len(x))
	return stat.Mean(sorted(x)[g:len(x)-g], nil)
}

// StdDev returns the sample standard deviation, or 0 for fewer than two values.
func StdDev(x []float64) float64 {
	if len(x) < 2 {
		return 0
	}
	return stat.StdDev(x, nil)
}

// GeoMean returns the geometric mean of positive values.
func GeoMean(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	return stat.GeometricMean(x, nil)
}

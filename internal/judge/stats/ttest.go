package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func student(df float64) distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: df} }

// An Estimate is a value with its 95% interval.
type Estimate struct{ Value, Lo, Hi float64 }

// MeanTest is Student's t-test of whether the mean of x is zero.
func MeanTest(x []float64) (mean Estimate, p float64) {
	if len(x) == 0 {
		return Estimate{}, 1
	}
	n, m := float64(len(x)), stat.Mean(x, nil)
	se := StdDev(x) / math.Sqrt(n)
	if se <= 1e-12*math.Abs(m) {
		// Equal values come from a coarse clock, not from certainty: only their signs count.
		return Estimate{m, m, m}, Wilcoxon(x)
	}
	t := student(n - 1)
	half := t.Quantile(0.975) * se
	return Estimate{m, m - half, m + half}, min(1, 2*t.CDF(-math.Abs(m)/se))
}

// Yuen is Welch's test for 5% trimmed means. t is positive when b's is the
// larger. With fewer than two values on a side there is no test, and df is 0;
// so it is when neither side varies, and p then comes from the ranks.
func Yuen(a, b []float64) (t, df, p float64) {
	if len(a) < 2 || len(b) < 2 {
		return 0, 0, 1
	}
	va, dfA := trimmedMeanVariance(a)
	vb, dfB := trimmedMeanVariance(b)
	meanA, meanB := TrimmedMean(a), TrimmedMean(b)
	se := math.Sqrt(va + vb)
	if se <= 1e-12*max(math.Abs(meanA), math.Abs(meanB)) {
		return 0, 0, MannWhitney(a, b)
	}
	t = (meanB - meanA) / se
	share := va / (va + vb)
	df = 1 / (share*share/dfA + (1-share)*(1-share)/dfB)
	return t, df, min(1, 2*student(df).CDF(-math.Abs(t)))
}

// trimmedMeanVariance estimates the variance of x's trimmed mean from its
// winsorised values.
func trimmedMeanVariance(x []float64) (variance, df float64) {
	s, n, g := sorted(x), len(x), trimmed(len(x))
	for i := range g {
		s[i], s[n-1-i] = s[g], s[n-1-g]
	}
	kept := float64(n - 2*g)
	return stat.Variance(s, nil) * float64(n-1) / (kept * (kept - 1)), kept - 1
}

// Holm corrects each p for there being so many, and keeps their order.
func Holm(p []float64) []float64 {
	corrected := make([]float64, len(p))
	floor := 0.0
	for rank, i := range ascending(p) {
		floor = max(floor, min(1, float64(len(p)-rank)*p[i]))
		corrected[i] = floor
	}
	return corrected
}

// ascending returns the indexes of x, from its smallest value up.
func ascending(x []float64) []int {
	order := make([]int, len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	return order
}

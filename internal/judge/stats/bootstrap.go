package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

const resamples = 2000

// A draw says which two of n sorted values are the middle of one resample.
type draw struct{ low, high int }

func (d draw) median(sorted []float64) float64 { return sorted[d.low]/2 + sorted[d.high]/2 }

var draws sync.Map // by [2]int{n, stream}

// medianDraws resamples n sorted values. Which of them end up in the middle
// does not depend on the values, so every sample of one size shares the draws.
func medianDraws(n, stream int) []draw {
	key := [2]int{n, stream}
	if known, ok := draws.Load(key); ok {
		return known.([]draw)
	}
	random := rand.New(rand.NewPCG(uint64(n), uint64(stream)))
	// The kth smallest of n uniform numbers has a beta distribution, and the next
	// is the least of the n−k above it, so a draw takes the same time for any n.
	k := (n + 1) / 2
	kth := distuv.Beta{Alpha: float64(k), Beta: float64(n + 1 - k), Src: random}
	index := func(u float64) int { return min(n-1, int(u*float64(n))) }
	made := make([]draw, resamples)
	for i := range made {
		low := kth.Rand()
		high := low
		if n%2 == 0 {
			high += (1 - low) * (1 - math.Pow(random.Float64(), 1/float64(n-k)))
		}
		made[i] = draw{index(low), index(high)}
	}
	draws.Store(key, made)
	return made
}

// bounds takes the same place from each end, so that inverting all the values
// inverts the bounds.
func bounds(values []float64) (lo, hi float64) {
	cut := len(values) / 40
	return nthLeast(values, cut, 1), -nthLeast(values, cut, -1)
}

// nthLeast returns what would be at index n if the values were multiplied by
// sign and sorted. Sorting them all would take most of a comparison's time.
func nthLeast(values []float64, n int, sign float64) float64 {
	least := slices.Repeat([]float64{math.Inf(1)}, n+1)
	for _, v := range values {
		if v *= sign; v < least[n] {
			at, _ := slices.BinarySearch(least, v)
			copy(least[at+1:], least[at:])
			least[at] = v
		}
	}
	return least[n]
}

// MedianRatio estimates median(b)/median(a) for independent samples of
// positive values, by a seeded percentile bootstrap. Swapping a and b inverts
// the result.
func MedianRatio(a, b []float64) Estimate {
	a, b = sorted(a), sorted(b)
	ratios := make([]float64, 0, 2*resamples)
	for stream := range 2 {
		ofA, ofB := medianDraws(len(a), stream), medianDraws(len(b), 1-stream)
		for i := range resamples {
			ratios = append(ratios, ofB[i].median(b)/ofA[i].median(a))
		}
	}
	lo, hi := bounds(ratios)
	return Estimate{quantile(b, 0.5) / quantile(a, 0.5), lo, hi}
}

// MedianOf estimates the median of x, which is not empty, by a seeded
// percentile bootstrap. Negating x negates the result.
func MedianOf(x []float64) Estimate {
	x = sorted(x)
	last := len(x) - 1
	medians := make([]float64, 0, 2*resamples)
	for _, d := range medianDraws(len(x), 0) {
		medians = append(medians, d.median(x), draw{last - d.high, last - d.low}.median(x))
	}
	lo, hi := bounds(medians)
	return Estimate{quantile(x, 0.5), lo, hi}
}

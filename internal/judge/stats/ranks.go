package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// Up to these sizes the rank tests are exact, and take a few milliseconds at most.
const (
	exactProduct = 2500 // of Mann-Whitney's two sizes
	exactRounds  = 100  // Wilcoxon's
)

// doubledRanks returns twice the rank of each value, which is whole even where
// ties share a rank, and the sum of t³ − t over the sizes of the ties.
func doubledRanks(x []float64) (ranks []int, ties float64) {
	order := ascending(x)
	ranks = make([]int, len(x))
	for start := 0; start < len(x); {
		end := start + 1
		for end < len(x) && x[order[end]] == x[order[start]] {
			end++
		}
		for _, i := range order[start:end] {
			ranks[i] = start + end + 1
		}
		t := float64(end - start)
		ties += t*t*t - t
		start = end
	}
	return ranks, ties
}

func sum[T int | float64](x []T) (total T) {
	for _, v := range x {
		total += v
	}
	return total
}

// twoSided doubles the smaller tail of a distribution, given as the number of
// ways to reach each value.
func twoSided(ways []float64, seen int) float64 {
	return min(1, 2*min(sum(ways[:seen+1]), sum(ways[seen:]))/sum(ways))
}

// normalP approximates a rank test, with the continuity correction.
func normalP(distance, variance float64) float64 {
	if variance <= 0 {
		return 1
	}
	return min(1, 2*distuv.UnitNormal.CDF(-(math.Abs(distance)-0.5)/math.Sqrt(variance)))
}

// MannWhitney tests whether two independent samples come from one
// distribution. For small samples it is exact, ties included.
func MannWhitney(a, b []float64) float64 {
	if len(a) > len(b) {
		a, b = b, a
	}
	switch {
	case len(a) == 0:
		return 1
	case len(a)*len(b) > exactProduct:
		return mannWhitneyNormal(a, b)
	}
	ranks, _ := doubledRanks(slices.Concat(a, b))
	seen := sum(ranks[:len(a)])
	slices.Sort(ranks)
	return twoSided(rankSums(ranks, len(a)), seen)
}

// rankSums counts, for each sum, the ways to choose n of the sorted ranks that have it.
func rankSums(ranks []int, n int) []float64 {
	// ways[k] covers only the sums that k ranks can have, from least[k] up.
	ways, least := make([][]float64, n+1), make([]int, n+1)
	for k := range ways {
		least[k] = sum(ranks[:k])
		ways[k] = make([]float64, 0, sum(ranks[len(ranks)-n:len(ranks)-(n-k)])-least[k]+1)
	}
	ways[0] = append(ways[0], 1)
	for i, rank := range ranks {
		// A smaller k could no longer grow to n with the ranks that are left.
		for k := min(i+1, n); k >= max(1, n-(len(ranks)-1-i)); k-- {
			from, shift := ways[k-1], least[k-1]+rank-least[k]
			ways[k] = ways[k][:max(len(ways[k]), shift+len(from))]
			to := ways[k][shift:][:len(from)]
			for s, count := range from {
				to[s] += count
			}
		}
	}
	return append(make([]float64, least[n], least[n]+len(ways[n])), ways[n]...)
}

func mannWhitneyNormal(a, b []float64) float64 {
	ranks, ties := doubledRanks(slices.Concat(a, b))
	n, m, all := float64(len(a)), float64(len(b)), float64(len(ranks))
	return normalP(float64(sum(ranks[:len(a)]))/2-n*(all+1)/2, n*m/12*(all+1-ties/(all*(all-1))))
}

// MannWhitneyFloor is the smallest p that samples of these sizes can give.
func MannWhitneyFloor(n, m int) float64 {
	if n == 0 || m == 0 {
		return 1
	}
	x, y := float64(n), float64(m)
	if n*m > exactProduct {
		return normalP(x*y/2, x*y*(x+y+1)/12)
	}
	return min(1, 2/combin.GeneralizedBinomial(x+y, x))
}

// Wilcoxon is the signed-rank test of whether differences centre on zero. It
// drops those that are zero. For few differences it is exact, ties included.
func Wilcoxon(differences []float64) float64 {
	ranks, positive, _ := signedRanks(differences)
	if len(ranks) > exactRounds {
		return wilcoxonNormal(differences)
	}
	ways := make([]float64, sum(ranks)+1)
	ways[0] = 1
	for _, rank := range ranks {
		for s := len(ways) - 1; s >= rank; s-- {
			ways[s] += ways[s-rank]
		}
	}
	return twoSided(ways, positive)
}

func signedRanks(differences []float64) (ranks []int, positive int, ties float64) {
	kept := slices.DeleteFunc(slices.Clone(differences), func(d float64) bool { return d == 0 })
	sizes := make([]float64, len(kept))
	for i, d := range kept {
		sizes[i] = math.Abs(d)
	}
	ranks, ties = doubledRanks(sizes)
	for i, d := range kept {
		if d > 0 {
			positive += ranks[i]
		}
	}
	return ranks, positive, ties
}

func wilcoxonNormal(differences []float64) float64 {
	ranks, positive, ties := signedRanks(differences)
	n := float64(len(ranks))
	return normalP(float64(positive)/2-n*(n+1)/4, n*(n+1)*(2*n+1)/24-ties/48)
}

// WilcoxonFloor is the smallest p that n differences can give.
func WilcoxonFloor(n int) float64 { return min(1, math.Ldexp(1, 1-min(n, exactRounds))) }

// SamplesNeeded returns how many samples on each side let MannWhitney stay
// below alpha after correction over so many tests.
func SamplesNeeded(tests int, alpha float64) int {
	return needed(tests, alpha, func(n int) float64 { return MannWhitneyFloor(n, n) })
}

// RoundsNeeded is SamplesNeeded for Wilcoxon.
func RoundsNeeded(tests int, alpha float64) int { return needed(tests, alpha, WilcoxonFloor) }

func needed(tests int, alpha float64, floor func(int) float64) int {
	n := 1
	for n < exactRounds && floor(n)*float64(max(1, tests)) >= alpha {
		n++
	}
	return n
}

package stats

import (
	"encoding/json"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-8*math.Abs(want)) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestAgainstSciPy(t *testing.T) {
	type vector struct {
		X, A, B             []float64
		Min, Q1, Median, Q3 float64
		TrimmedMean         float64  `json:"trimmed_mean"`
		Normal              float64  `json:"p_normal"`
		Exact               *float64 `json:"p_exact"`
		T, DF, P            float64
		Change, Lo, Hi      float64
	}
	var vectors struct {
		Summary, Wilcoxon []vector
		MannWhitney       []vector `json:"mann_whitney"`
		Yuen              []vector `json:"trimmed_welch"`
		MedianRatio       []vector `json:"median_ratio"`
		Pairs             []struct {
			A, B                      [][]float64
			Change, Lo, Hi, P, Spread float64
		} `json:"process_pairs"`
		Holm []struct {
			Raw []float64 `json:"p_raw"`
			P   []float64
		}
	}
	data, err := os.ReadFile("testdata/vectors.json")
	if err == nil {
		err = json.Unmarshal(data, &vectors)
	}
	if err != nil {
		t.Fatal(err)
	}
	if min(len(vectors.Summary), len(vectors.Wilcoxon), len(vectors.MannWhitney), len(vectors.Yuen), len(vectors.MedianRatio), len(vectors.Pairs), len(vectors.Holm)) == 0 {
		t.Fatal("a kind of vector is missing")
	}
	for _, v := range vectors.Summary {
		s := Summary(v.X)
		for i, want := range []float64{v.Min, v.Q1, v.Median, v.Q3} {
			near(t, "summary", s[i], want)
		}
		near(t, "trimmed mean", TrimmedMean(v.X), v.TrimmedMean)
	}
	for _, v := range vectors.MannWhitney {
		near(t, "Mann-Whitney, normal", mannWhitneyNormal(v.A, v.B), v.Normal)
		if v.Exact != nil {
			near(t, "Mann-Whitney", MannWhitney(v.A, v.B), *v.Exact)
		}
	}
	for _, v := range vectors.Wilcoxon {
		var logs []float64
		for i := range v.A {
			logs = append(logs, math.Log(v.B[i]/v.A[i]))
		}
		near(t, "Wilcoxon, normal", wilcoxonNormal(logs), v.Normal)
		if v.Exact != nil {
			near(t, "Wilcoxon", Wilcoxon(logs), *v.Exact)
		}
	}
	for _, v := range vectors.Pairs {
		var logs []float64
		for i := range v.A {
			logs = append(logs, math.Log(Median(v.B[i])/Median(v.A[i])))
		}
		mean, p := MeanTest(logs)
		near(t, "change", math.Expm1(mean.Value), v.Change)
		near(t, "lo", math.Expm1(mean.Lo), v.Lo)
		near(t, "hi", math.Expm1(mean.Hi), v.Hi)
		near(t, "t-test", p, v.P)
		near(t, "spread", StdDev(logs), v.Spread)
	}
	for _, v := range vectors.Yuen {
		statistic, df, p := Yuen(v.A, v.B)
		near(t, "Yuen's t", statistic, v.T)
		near(t, "Yuen's df", df, v.DF)
		near(t, "Yuen's p", p, v.P)
	}
	for _, v := range vectors.Holm {
		for i, p := range Holm(v.Raw) {
			near(t, "Holm", p, v.P[i])
		}
	}
	for _, v := range vectors.MedianRatio {
		got := MedianRatio(v.A, v.B)
		near(t, "ratio of medians", got.Value-1, v.Change)
		if slack := (v.Hi - v.Lo) / 10; math.Abs(got.Lo-1-v.Lo) > slack || math.Abs(got.Hi-1-v.Hi) > slack {
			t.Errorf("bootstrap = [%v, %v], want [%v, %v]", got.Lo-1, got.Hi-1, v.Lo, v.Hi)
		}
	}
}

// enumerate doubles the smaller tail of a statistic over all the masks of n
// bits for which it is defined.
func enumerate(n int, seen uint, statistic func(mask uint) (float64, bool)) float64 {
	observed, _ := statistic(seen)
	var below, above, all float64
	for mask := range uint(1) << n {
		if s, ok := statistic(mask); ok {
			all++
			if s <= observed {
				below++
			}
			if s >= observed {
				above++
			}
		}
	}
	return min(1, 2*min(below, above)/all)
}

func TestTiesAgainstEnumeration(t *testing.T) {
	near(t, "p", MannWhitney([]float64{1, 1, 1, 2, 3}, []float64{0, 0, 0, 1}), 8.0/126)
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		x := make([]float64, 2+random.IntN(10))
		for i := range x {
			x[i] = float64(random.IntN(7) - 3)
		}
		n := 1 + random.IntN(len(x)-1)
		near(t, "Mann-Whitney", MannWhitney(x[:n], x[n:]), enumerate(len(x), 1<<n-1, func(mask uint) (u float64, ok bool) {
			for i := range x {
				for j := range x {
					if mask>>i&1 == 1 && mask>>j&1 == 0 && x[i] >= x[j] {
						u += min(1, 0.5+x[i]-x[j])
					}
				}
			}
			return u, bits.OnesCount(mask) == n
		}))

		d := slices.DeleteFunc(slices.Clone(x), func(v float64) bool { return v == 0 })
		var signs uint
		for i, v := range d {
			if v > 0 {
				signs |= 1 << i
			}
		}
		near(t, "Wilcoxon", Wilcoxon(x), enumerate(len(d), signs, func(mask uint) (w float64, ok bool) {
			for i := range d {
				for j := range d {
					if gap := math.Abs(d[i]) - math.Abs(d[j]); mask>>i&1 == 1 && gap >= 0 {
						w += min(1, 0.5+gap)
					}
				}
				w += 0.5 * float64(mask>>i&1)
			}
			return w, true
		}))
	}
}

func TestFloors(t *testing.T) {
	near(t, "7 against 7", MannWhitneyFloor(7, 7), 2.0/3432)
	near(t, "7 pairs", WilcoxonFloor(7), 2.0/128)
	// 500 × 2/C(16,8) = 0.078 and 500 × 2/C(18,9) = 0.021; 500 × 2/2¹⁴ = 0.061.
	if samples, rounds := SamplesNeeded(500, 0.05), RoundsNeeded(500, 0.05); samples != 9 || rounds != 15 {
		t.Errorf("500 tests need %d samples and %d rounds, want 9 and 15", samples, rounds)
	}
}

func TestNoEvidence(t *testing.T) {
	for _, x := range [][]float64{nil, {0}, {0, 0, 0}, make([]float64, 200)} {
		_, mean := MeanTest(x)
		_, _, yuen := Yuen(x, x)
		for i, p := range []float64{MannWhitney(x, x), Wilcoxon(x), mean, yuen} {
			if p != 1 {
				t.Errorf("test %d on %d zeros: p = %v, want 1", i, len(x), p)
			}
		}
	}
	if _, p := MeanTest([]float64{0.1, 0.1, 0.1}); p != 0.25 {
		t.Errorf("three equal values: p = %v, want the sign test's 0.25", p)
	}
}

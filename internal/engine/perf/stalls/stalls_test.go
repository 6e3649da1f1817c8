package stalls

import (
	"math"
	"slices"
	"testing"
)

// Each bound is the share from which the one seen lies z standard errors away.
func TestWilson(t *testing.T) {
	const z = 2.5
	for _, test := range [][2]float64{{0.3, 263}, {0.99, 2000}, {0, 20}, {1, 29}} {
		share, n := test[0], test[1]
		lo, hi := wilson(share, n, z)
		for _, bound := range []float64{lo, hi} {
			if math.Abs(math.Abs(share-bound)-z*math.Sqrt(bound*(1-bound)/n)) > 1e-6 || lo >= hi {
				t.Errorf("%v of %v: [%v, %v]", share, n, lo, hi)
			}
		}
	}
}

func TestWhoIsNamed(t *testing.T) {
	type costs = map[string]float64
	for name, test := range map[string]struct {
		times, instructions costs
		samples             float64
		want                []string
	}{
		"well ahead":          {costs{"f": 40, "g": 60}, costs{"f": 10, "g": 90}, 2000, []string{"f"}},
		"too few samples":     {costs{"f": 40, "g": 60}, costs{"f": 10, "g": 90}, 20, nil},
		"surely, but barely":  {costs{"f": 55, "g": 45}, costs{"f": 50, "g": 50}, 1e6, nil},
		"the largest of all":  {costs{"f": 95, "g": 5}, costs{"f": 70, "g": 30}, 2000, []string{"f"}},
		"slow, but small":     {costs{"f": 2, "g": 98}, costs{"f": 0.1, "g": 99.9}, 1e6, nil},
		"other code natively": {costs{"evex": 60, "g": 40}, costs{"avx2": 60, "g": 40}, 2000, nil},
		"alone":               {costs{"f": 1}, costs{"f": 1}, 2000, nil},
	} {
		var named []string
		for _, row := range compare(test.times, test.instructions, test.samples) {
			if _, ran := test.instructions[row.Function]; ran != (row.Instructions != nil) || row.Lo > row.Time+1e-9 || row.Hi < row.Time-1e-9 {
				t.Errorf("%s: %+v", name, row)
			}
			if row.Stalls {
				named = append(named, row.Function)
			}
		}
		if !slices.Equal(named, test.want) {
			t.Errorf("%s: %v; want %v", name, named, test.want)
		}
	}
}

package clock

import (
	"math"
	"testing"
)

func TestImprecise(t *testing.T) {
	// Eight logs at change ± noise have a half-width of 2.365 × noise / √7, or 0.894 × noise.
	for _, c := range []struct {
		change, noise float64
		want          bool
	}{{0, 0, false}, {0, 0.016, false}, {0, 0.018, true}, {0.05, 0.04, true}, {0.12, 0.04, false}, {-0.12, 0.04, false}} {
		sides := make([]Timing, 2)
		for pair := range 8 {
			sides[0].Pairs = append(sides[0].Pairs, []float64{100})
			sides[1].Pairs = append(sides[1].Pairs, []float64{100 * math.Exp(c.change+c.noise*float64(pair%2*2-1))})
		}
		if got := imprecise(sides); got != c.want {
			t.Errorf("a change of %v ± %v: imprecise is %v", c.change, c.noise, got)
		}
		if imprecise(sides[:1]) {
			t.Error("one side has no interval to narrow")
		}
	}
}

func TestRoundsEndOnceTheyAgree(t *testing.T) {
	for scatter, want := range map[float64]int{0: 6, 1: 6, 30: 19} {
		round := 0
		was := func() (Sample, error) { return Sample{Nanos: 100}, nil }
		now := func() (Sample, error) {
			round++
			return Sample{Nanos: 150 + scatter*float64(round%2)}, nil
		}
		samples, err := untilPrecise([]contender{was, now}, 19, alternating(0))
		if err != nil || len(samples[0]) != want || len(samples[1]) != want {
			t.Errorf("with a scatter of %v: %d rounds and %v, want %d", scatter, len(samples[0]), err, want)
		}
	}
}

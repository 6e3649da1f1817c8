package clock

import (
	"math"
	"testing"
	"time"
)

func TestChosenPairsAreSpreadOverLayouts(t *testing.T) {
	for pairs, layouts := range map[int]int{4: 4, 7: 7, 8: 8, 13: 8, 24: 12, 1000: 32} {
		s := newSchedule(pairs, 500)
		taken, layout := 0, 0
		for done := false; !done; done = s.enough(layout, nil, time.Hour, time.Hour) {
			layout++
			taken += s.pairsIn(layout, pairs)
		}
		if taken != pairs || layout != layouts {
			t.Errorf("--pairs %d took %d pairs in %d layouts", pairs, taken, layout)
		}
	}
}

func TestLayoutsAreAddedUntilTheAnswerIsPrecise(t *testing.T) {
	// n layouts at change ± luck have a half-width of t(n−1) × luck / √(n−1). For 8, 12 and 16, that is 0.894, 0.664 and 0.550 × luck.
	for _, c := range []struct {
		change, luck float64
		among        int
		link         time.Duration
		want         int
	}{
		{0, 0.01, 1, 0, 8}, {0, 0.02, 1, 0, 12}, {0, 0.025, 1, 0, 16}, {0, 0.3, 1, 0, 32}, {0.12, 0.04, 1, 0, 8},
		{0, 0.01, 16, 0, 12}, {0, 0.01, 256, 0, 16}, {0.5, 0, 1, 0, 8}, {0.5, 0, 10, 0, 12},
		{0, 0.3, 1, 6 * time.Second, 12}, {0, 0.3, 1, time.Minute, 8}, {0, 0.3, 1, 2 * time.Minute, 4},
	} {
		s, sides, layout := newSchedule(0, c.among), make([]Timing, 2), 0
		for done := false; !done; done = s.enough(layout, sides, time.Duration(layout)*c.link, 0) {
			layout++
			// More pairs in a layout say nothing more about its luck.
			for range 4 {
				sides[0].Pairs, sides[0].Layouts = append(sides[0].Pairs, []float64{100}), append(sides[0].Layouts, layout)
				sides[1].Pairs = append(sides[1].Pairs, []float64{100 * math.Exp(c.change+c.luck*float64(layout%2*2-1))})
			}
		}
		if layout != c.want {
			t.Errorf("%+v took %d layouts", c, layout)
		}
	}
}

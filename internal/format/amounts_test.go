package format

import (
	"testing"

	"github.com/attrib/attrib/store"
)

func TestAMovedAmountIsInTheHeadline(t *testing.T) {
	for _, test := range []struct {
		count, peak   float64
		answer, tally string
	}{
		{100, 1000, "unchanged", "1 unchanged"},
		{100, 1500, "same instructions; peak bytes +50.0%", "1 worse; memory rose in 1"},
		{100, 500, "same instructions; peak bytes -50.0%", "1 better; memory fell in 1"},
		{94, 1500, "fewer instructions, count-only; peak bytes +50.0%", "1 mixed; memory rose in 1"},
	} {
		side := func(side string, count, peak float64) store.Case {
			return store.Case{ID: "a", Side: side, Exact: new(true), Counts: map[string]float64{"Ir": count}, Peak: &peak}
		}
		run := store.CompareSides(&store.Run{Cases: []store.Case{side("", test.count, test.peak), side(store.Was, 100, 1000)}}, store.Options{})
		if got := Answer(&run.Comparisons[0]); got != test.answer {
			t.Errorf("got %q, want %q", got, test.answer)
		}
		if got := Tally(run); got != "1 case against the baseline: "+test.tally {
			t.Errorf("got %q, want %q", got, test.tally)
		}
	}
}

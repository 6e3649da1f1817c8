package gate

import (
	"testing"

	"github.com/attrib/attrib/store"
)

func TestASpreadWiderThanTheLimit(t *testing.T) {
	times := func(ns float64) (samples []float64) {
		for i := range 30 {
			samples = append(samples, ns+float64(i%10)/100)
		}
		return samples
	}
	for name, test := range map[string]struct {
		now, clock, margin float64
		want               Outcome
	}{
		"open":                  {now: 1020, want: NotDone},
		"open though equal":     {now: 1000, want: NotDone},
		"far below":             {now: 900, want: Pass},
		"far above":             {now: 1100, want: Finding},
		"bounded below":         {now: 1002, margin: 2, want: Pass},
		"bounded above":         {now: 1020, margin: 2, want: Finding},
		"the clock clears it":   {now: 1020, clock: 100, want: Pass},
		"the clock convicts it": {now: 1020, clock: 110, want: Finding},
	} {
		side := func(count, ns float64) *store.Run {
			c := store.Case{ID: "a", Counts: map[string]float64{"Ir": count}, Exact: new(false), CountSpread: new(50.0)}
			if test.margin > 0 {
				c.CountInterval = &[2]float64{count - test.margin, count + test.margin}
			}
			if test.clock > 0 {
				c.Samples = times(ns)
			}
			return &store.Run{Cases: []store.Case{c}}
		}
		run := store.Compare(side(1000, 100), side(test.now, test.clock), store.Options{})
		strict, _ := New(nil, Rules{Limit: "1%", Strict: true})
		marked, got := strict.Apply(run)
		if open := marked.Comparisons[0].Finding == store.Undecided; got.Outcome != test.want || open != (test.want == NotDone) {
			t.Errorf("%s: got %+v and %s, want %v", name, got, marked.Comparisons[0].Finding, test.want)
		}
		lenient, _ := New(nil, Rules{Limit: "1%"})
		if _, got := lenient.Apply(run); test.want == NotDone && (got.Outcome != Pass || len(got.Reasons) != 1) {
			t.Errorf("%s, not strict: got %+v", name, got)
		}
		if run.Comparisons[0].Limit != "" {
			t.Errorf("%s: the gate changed its argument", name)
		}
	}
}

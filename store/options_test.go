package store

import "testing"

func TestWithDefaultsFillsEachField(t *testing.T) {
	if got, want := (Options{Alpha: 0.01}).WithDefaults(), (Options{Alpha: 0.01, Threshold: 0.02}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for o, want := range map[Options]float64{{}: 0.02, {Alpha: 0.05}: 0} {
		if got := CompareSides(&Run{}, o).Threshold; got != want {
			t.Errorf("%+v has a threshold of %v, want %v", o, got, want)
		}
	}
}

func TestTimesAreComparedWithOrWithoutTheEmptyCallOnBothSides(t *testing.T) {
	net := &Run{Cases: []Case{{ID: "a", Empty: new(30.0), Samples: []float64{20, 21, 22, 23, 24}}}}
	raw := &Run{Cases: []Case{{ID: "a", Samples: []float64{50, 51, 52, 53, 54}}}}
	for _, run := range []*Run{Compare(net, raw, Options{}), Compare(raw, net, Options{})} {
		if time := run.Comparisons[0].Time; time.Was != 52 || time.Now != 52 || time.Verdict != NoChange {
			t.Errorf("got %+v", time)
		}
	}
	if net.Cases[0].Samples[0] != 20 {
		t.Error("the argument was changed")
	}
}

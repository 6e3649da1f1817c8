package store

import "testing"

func TestTimingEventsNeedMoreToMove(t *testing.T) {
	run := func(machine string, count float64) *Run {
		counts := map[string]float64{"task-clock": count, "page-faults": count}
		return &Run{Machine: machine, Engine: "perf", Cases: []Case{{ID: "a", Counts: counts, Exact: new(false), Spreads: map[string]float64{"task-clock": 1}}}}
	}
	for now, moved := range map[float64]bool{104: false, 106: true} {
		if got := Compare(run("m", 100), run("m", now), Options{}).Comparisons[0].Counts; got["task-clock"].Moved != moved || !got["page-faults"].Moved {
			t.Errorf("100 → %v: %+v", now, got)
		}
	}
	saved := run("other", 100)
	if got := Compare(saved, run("m", 200), Options{}).Comparisons[0].Counts; len(got) != 1 || !got["page-faults"].Moved || len(saved.Cases[0].Counts) != 2 {
		t.Errorf("on another machine: %+v", got)
	}
}

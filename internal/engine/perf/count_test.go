package perf

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/perfctr"
)

func TestNativeSummary(t *testing.T) {
	type readings = map[string][]float64
	summary := func(values readings, events ...string) count.Count {
		target := backend.Target{Backend: &backend.Backend{}}
		return (&tally{target: target, calls: 10, values: values, elapsed: []float64{100, 110, 900}, repeats: 3}).summarize(events)
	}
	got := summary(readings{"instructions": {208, 208, 208}, "cycles": {90, 130, 100}, "branches": {7, 7}, "page-faults": {-0.5, 0, -0.25}},
		"instructions", "cycles", "branches", "cache-misses", "page-faults")
	if !reflect.DeepEqual(got.Events, map[string]float64{"instructions": 208, "cycles": 100, "page-faults": 0}) || got.Spreads["cycles"] != 40 || got.Exact {
		t.Errorf("got %+v", got)
	}
	if len(got.Warnings) != 2 || !strings.HasPrefix(got.Warnings[0], "branches is left out") {
		t.Errorf("counters that did not always run: %q", got.Warnings)
	}
	for busy, warnings := range map[float64]int{120: 0, 200: 1} {
		if got := summary(readings{"task-clock": {busy, busy, 500}}, "task-clock"); len(got.Warnings) != warnings {
			t.Errorf("%v ns on the CPU, and 110 on the clock: %q", busy, got.Warnings)
		}
	}
	if got := summary(nil, "cycles"); !errors.Is(got.Err, perfctr.ErrNotCounted) {
		t.Errorf("no counter ran: %+v", got)
	}
	if got := summary(readings{"task-clock": {-3, 0, 5}}, "task-clock"); got.Err == nil {
		t.Errorf("calls that take no time: %+v", got)
	}
}

package perfctr

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"testing/fstest"
)

func TestPack(t *testing.T) {
	counters := func(n int) func([]string) bool {
		return func(set []string) bool {
			return len(slices.DeleteFunc(slices.Clone(set), func(event string) bool { return slices.Contains(softwareEvents, event) })) <= n
		}
	}
	for _, test := range []struct {
		events   []string
		counters int
		want     [][]string
	}{
		{Events(), 7, [][]string{Events()}},
		{Events(), 3, [][]string{
			{"instructions", "cycles", "branches", "task-clock", "page-faults"},
			{"branch-misses", "cache-references", "cache-misses"},
			{"L1-dcache-load-misses"},
		}},
		// Instructions per cycle come from one pass, whatever the order.
		{[]string{"branches", "cycles", "instructions", "cycles"}, 2, [][]string{{"instructions", "cycles"}, {"branches"}}},
	} {
		if got := pack(test.events, counters(test.counters)); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%v on %d counters: %v; want %v", test.events, test.counters, got, test.want)
		}
	}
}

func TestOnlyCountersThatRanThroughoutGiveCounts(t *testing.T) {
	// What was missed before does not matter.
	before := reading{enabled: 1000, running: 400, values: []uint64{50}}
	for running, whole := range map[uint64]bool{900: true, 899: false, 400: false} {
		counts, err := reading{enabled: 1500, running: running, values: []uint64{80}}.since(before, []string{"cycles"})
		if whole && (err != nil || counts["cycles"] != 30) || !whole && (!errors.Is(err, ErrNotCounted) || counts != nil) {
			t.Errorf("running for %d of 500 ns: %v, %v", running-400, counts, err)
		}
	}
}

func TestCoresLike(t *testing.T) {
	pmus := map[string]int{"cpu_core": 4, "cpu_atom": 10, "software": 1, "power": 11}
	devices := fstest.MapFS{"cpu_core/cpus": {Data: []byte("0-2,6\n")}, "cpu_atom/cpus": {Data: []byte("3-5\n")}, "power/cpumask": {Data: []byte("0\n")}}
	for cpu, want := range map[int]Cores{6: {"cpu_core", []int{0, 1, 2, 6}, 4}, 3: {"cpu_atom", []int{3, 4, 5}, 10}} {
		if got := coresLike(cpu, pmus, devices); !reflect.DeepEqual(got, want) {
			t.Errorf("CPU %d: %+v; want %+v", cpu, got, want)
		}
	}
	// An Arm server lists its one type, and an older kernel there refuses a PMU's number.
	delete(devices, "cpu_atom/cpus")
	if got := coresLike(0, pmus, devices); !reflect.DeepEqual(got, Cores{}) {
		t.Errorf("one type of core: %+v", got)
	}
}

package metric

import (
	"slices"
	"testing"
)

func TestAnUnlistedMetricStandsForItself(t *testing.T) {
	if got, want := Of("widgets"), (Metric{Name: "widgets", Label: "widgets", Unit: "widgets/op", Family: "widgets", Sample: "widgets"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestInstructionsComeFirst(t *testing.T) {
	got := Names(map[string]int{"Dr": 0, "cycles": 0, "Bc": 0, "Ir": 0, "cache-misses": 0})
	if want := []string{"Ir", "cycles", "Bc", "Dr", "cache-misses"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMetricIsFoundByItsLabel(t *testing.T) {
	if m, described := Find("allocations"); m.Name != "allocs" || !described {
		t.Errorf("got %+v, %v", m, described)
	}
	if m, _ := Find("instructions"); !m.Work {
		t.Errorf("got %+v", m)
	}
	if m, described := Find("small"); m.Name != "small" || described {
		t.Errorf("got %+v, %v", m, described)
	}
}

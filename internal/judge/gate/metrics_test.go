package gate

import (
	"strings"
	"testing"

	"github.com/attrib/attrib/store"
)

func onInstructions(limits map[string]string) map[string]map[string]string {
	tables := map[string]map[string]string{}
	for pattern, limit := range limits {
		tables[pattern] = map[string]string{"instructions": limit}
	}
	return tables
}

// risen has the same instructions on both sides, twice the cache misses, one more allocation, and 4% more bytes.
func risen() *store.Run {
	side := func(side string, misses, allocs, bytes float64) store.Case {
		return store.Case{
			ID: "a.b", Side: side, Exact: new(true), Counts: map[string]float64{"Ir": 100, "D1mr": misses},
			Allocs: &allocs, Bytes: &bytes, AmountSpreads: map[string]float64{"allocs": 0, "bytes": 0},
			Missing: map[string]string{"peak": "a collector decides"},
		}
	}
	return store.CompareSides(&store.Run{Cases: []store.Case{side("", 20, 10_001, 104), side(store.Was, 10, 10_000, 100)}}, store.Options{})
}

func TestLimitsOnMetrics(t *testing.T) {
	table := map[string]map[string]string{"*": {"allocs": "0"}, "a.*": {"instructions": "1%"}}
	for _, test := range []struct {
		table  map[string]map[string]string
		flags  string
		want   Outcome
		reason string
	}{
		{nil, "1%", Pass, ""},
		{nil, "1% allocs=0", Finding, ""},
		{nil, "allocations=1 bytes=5% instructions=0", Pass, ""},
		{nil, "bytes=3%", Finding, ""},
		{nil, "D1mr=50%", Finding, ""},
		{nil, "peak=10%", NotDone, "a collector decides"},
		{nil, "aloc=0", NotDone, "are Ir, D1mr, bytes, allocs"},
		// A longer pattern, or a flag, takes the place only of limits on its own metric.
		{table, "", Finding, ""},
		{table, "5%", Finding, ""},
		{table, "allocs=1", Pass, ""},
	} {
		var rules Rules
		for text := range strings.FieldsSeq(test.flags) {
			rules, _ = rules.WithLimit(text)
		}
		g, err := New(test.table, rules)
		if err != nil {
			t.Fatal(err)
		}
		run, got := g.Apply(risen())
		if got.Outcome != test.want || !strings.Contains(strings.Join(got.Reasons, ""), test.reason) || run.Comparisons[0].OverLimit != (test.want == Finding) {
			t.Errorf("%v and %q: got %+v, want %v", test.table, test.flags, got, test.want)
		}
	}
}

func TestALaterGateKeepsOnlyTheMarksThatItHasNoRuleFor(t *testing.T) {
	strict, _ := New(nil, Rules{Metrics: map[string]string{"allocs": "0"}})
	marked, _ := strict.Apply(risen())
	for text, want := range map[string]Outcome{"1%": Finding, "allocs=1": Pass} {
		rules, _ := Rules{}.WithLimit(text)
		g, _ := New(nil, rules)
		if _, got := g.Apply(marked); got.Outcome != want {
			t.Errorf("%s: got %+v, want %v", text, got, want)
		}
	}
}

func TestMalformedLimitsAreRefused(t *testing.T) {
	for _, text := range []string{"=0", "allocs=", "allocs", "allocs=-1", "bytes=1=2"} {
		if _, err := (Rules{}).WithLimit(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

package store

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-9*math.Abs(want)+1e-300 }

func warns(run *Run, about string) bool {
	return slices.ContainsFunc(run.Warnings, func(w string) bool { return strings.Contains(w, about) })
}

func of(cases ...Case) *Run { return &Run{Cases: cases} }

// steps returns n distinct samples, close above a time.
func steps(n int, ns float64) []float64 {
	samples := make([]float64, n)
	for i := range samples {
		samples[i] = ns * (1 + float64(i)/1e4)
	}
	return samples
}

var designs = []Design{Unpaired, OnePair, Pairs}

// simulate makes both sides of cases whose true ratio is given. Several pairs
// also differ from process to process.
func simulate(random *rand.Rand, design Design, cases int, ratio float64) *Run {
	run := &Run{}
	processes, rounds := 1, 20
	if design == Pairs {
		processes, rounds = 8, 5
	}
	for i := range cases {
		for j, ns := range []float64{100, 100 * ratio} {
			c := Case{ID: fmt.Sprint("case", i), Side: []string{Was, ""}[j]}
			for range processes {
				offset := 0.0
				if design == Pairs {
					offset = 0.05 * random.NormFloat64()
				}
				samples := make([]float64, rounds)
				for k := range samples {
					samples[k] = ns * math.Exp(offset+0.1*random.NormFloat64())
				}
				c.Pairs, c.Samples = append(c.Pairs, samples), append(c.Samples, samples...)
			}
			if design == Unpaired {
				c.Pairs = nil
			}
			run.Cases = append(run.Cases, c)
		}
	}
	return run
}

func TestSwappingMirrors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	mirrored := map[Verdict]Verdict{Faster: Slower, Slower: Faster, SmallChange: SmallChange, NoChange: NoChange}
	for _, design := range designs {
		run, options := simulate(random, design, 60, 1.15), Options{Alpha: 0.05, Threshold: 0.16}
		forward := CompareSides(run, options)
		for i := range run.Cases {
			run.Cases[i].Side = map[string]string{"": Was}[run.Cases[i].Side]
		}
		for i, c := range CompareSides(run, options).Comparisons {
			a, b := forward.Comparisons[i].Time, c.Time
			if a.Design != design || b.Verdict != mirrored[a.Verdict] || !near(a.P, b.P) ||
				!near((1+*a.Change)*(1+*b.Change), 1) || !near((1+*a.Lo)*(1+*b.Hi), 1) || !near((1+*a.Hi)*(1+*b.Lo), 1) {
				t.Errorf("%s: %+v, swapped %+v", design, a, b)
			}
		}
	}
}

func TestFalseVerdictsAreRare(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	const runs, cases = 40, 200
	alarms := 0
	for _, design := range designs {
		for range runs {
			run := CompareSides(simulate(random, design, cases, 1), Options{})
			if slices.ContainsFunc(run.Comparisons, func(c Comparison) bool { return c.Time.Verdict != NoChange }) {
				alarms++
			}
		}
	}
	t.Logf("%d of %d runs hold a false verdict", alarms, runs*len(designs))
	if alarms > runs*len(designs)/20 {
		t.Error("that is more than 5%")
	}
}

func TestIntervalsCover(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, design := range designs {
		covered := 0
		for _, c := range CompareSides(simulate(random, design, 1000, 1.1), Options{}).Comparisons {
			if *c.Time.Lo <= 0.1 && 0.1 <= *c.Time.Hi {
				covered++
			}
		}
		t.Logf("%s: %d of 1000 intervals cover", design, covered)
		if covered < 925 || covered > 980 {
			t.Error("that is not about 95%")
		}
	}
}

func TestFindings(t *testing.T) {
	for _, test := range []struct {
		count, ns float64
		samples   int
		want      Finding
	}{
		{1001, 110, 10, Confirmed}, {999, 90, 10, Confirmed}, {999, 110, 10, Contradicted}, {1001, 90, 10, Contradicted},
		{1001, 100, 10, Unconfirmed}, {1001, 101, 10, Unconfirmed}, {1000, 110, 10, ClockOnly}, {1000, 100, 10, Unchanged},
		{1000, 110, 2, Unchanged}, {1000, 0, 0, Unchanged}, {1001, 110, 2, CountOnly}, {1001, 0, 0, CountOnly},
	} {
		side := func(count, ns float64) *Run {
			return of(Case{ID: "a", Counts: map[string]float64{"Ir": count}, Exact: new(true), Samples: steps(test.samples, ns)})
		}
		if got := Compare(side(1000, 100), side(test.count, test.ns), Options{}).Comparisons[0].Finding; got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestInexactCounts(t *testing.T) {
	for _, test := range []struct {
		now, spread float64
		moved       bool
	}{{10010, 1, false}, {10011, 1, true}, {10050, 50, false}, {10051, 50, true}, {9949, 50, true}} {
		was := Case{ID: "a", Counts: map[string]float64{"Ir": 10000}, Exact: new(false), CountSpread: &test.spread}
		now := Case{ID: "a", Counts: map[string]float64{"Ir": test.now}, Exact: new(true)}
		if c := Compare(of(was), of(now), Options{}).Comparisons[0]; c.Moved() != test.moved || *c.Exact {
			t.Errorf("%+v: got %+v", test, c)
		}
	}
}

func TestPoorSamples(t *testing.T) {
	same := slices.Repeat([]float64{5}, 10)
	for _, test := range []struct {
		was, now []float64
		want     Verdict
		needed   int
	}{
		{[]float64{1}, []float64{2}, Inconclusive, 4},
		{steps(3, 1), steps(3, 2), Inconclusive, 4},
		{steps(4, 1), steps(4, 2), Slower, 0},
		{same, same, NoChange, 0},
		{make([]float64, 10), make([]float64, 10), Inconclusive, 0},
		{make([]float64, 10), same, Inconclusive, 0},
		{[]float64{0, 0, 0, 0, 5, 5, 5, 5, 5}, same, NoChange, 0},
		{steps(10, 1e-300), steps(10, 1e300), Inconclusive, 0},
	} {
		run := Compare(of(Case{ID: "a", Samples: test.was}), of(Case{ID: "a", Samples: test.now}), Options{Alpha: 0.03})
		if got := run.Comparisons[0].Time; got.Verdict != test.want || got.Needed != test.needed {
			t.Errorf("%+v: got %+v", test, got)
		}
		written(t, run)
	}
	if run := Compare(of(), of(), Options{}); !run.Compared() || run.Comparisons != nil {
		t.Errorf("empty runs: %+v", run)
	}
}

func TestTooFewForHolm(t *testing.T) {
	was, now := of(), of()
	for i := range 200 {
		was.Cases = append(was.Cases, Case{ID: fmt.Sprint(i), Samples: steps(7, 100)})
		now.Cases = append(now.Cases, Case{ID: fmt.Sprint(i), Samples: steps(7, 200)})
	}
	// 200 × 2/C(14,7) is 0.117, and 200 × 2/C(16,8) is 0.031.
	if run := Compare(was, now, Options{}); run.Comparisons[0].Time.Verdict != Inconclusive || !warns(run, "8 samples on each side would do") {
		t.Errorf("got %+v, %q", run.Comparisons[0].Time, run.Warnings)
	}
}

func TestUnlikeRuns(t *testing.T) {
	side := func(machine, engine, compiler string, calls int, size float64) *Run {
		return &Run{
			Machine: machine, Engine: engine,
			Header: map[string]any{"commit": size, "workers": map[string]any{"c": map[string]any{"compiler": compiler, "commit": size}}},
			Cases:  []Case{{ID: "a", Calls: calls, Counts: map[string]float64{"Ir": size}, Samples: steps(10, size)}},
		}
	}
	was := side("m", "callgrind", "gcc", 20, 100)
	for about, test := range map[string]struct {
		now  *Run
		want Finding
	}{
		"timed apart":        {side("m", "callgrind", "gcc", 20, 200), Confirmed},
		"different machines": {side("n", "callgrind", "gcc", 20, 200), CountOnly},
		"from perf":          {side("m", "perf", "gcc", 20, 200), ""},
		"workers.c.compiler": {side("m", "callgrind", "clang", 20, 200), Confirmed},
		"number of calls":    {side("m", "callgrind", "gcc", 10, 200), Confirmed},
	} {
		run := Compare(was, test.now, Options{})
		if run.Comparisons[0].Finding != test.want || !warns(run, strings.TrimPrefix(about, "from ")) || warns(run, "commit") || run.OtherMachine != (test.now.Machine != "m") {
			t.Errorf("%s: finding %q, warnings %q", about, run.Comparisons[0].Finding, run.Warnings)
		}
		if again := Compare(run, run, Options{}); len(again.Warnings) != 1 {
			t.Errorf("%s: compared with itself, it still warns: %q", about, again.Warnings)
		}
	}
}

func TestFunctions(t *testing.T) {
	changes := func(wasCount float64) (rows []string) {
		was := Case{ID: "a", Counts: map[string]float64{"Ir": wasCount}, Functions: []Function{{Name: "f", Self: 70, Calls: 1}, {Name: "g", Self: 20}, {Name: "gone", Self: 10, Calls: 2}}}
		now := Case{ID: "a", Counts: map[string]float64{"Ir": 165}, Functions: []Function{{Name: "f", Self: 140, Calls: 2}, {Name: "g", Self: 20}, {Name: "new", Self: 5, Calls: 1}}}
		for _, f := range Compare(of(was), of(now), Options{}).Comparisons[0].Functions {
			rows = append(rows, fmt.Sprint(f.Name, " ", f.Was, f.Now, *f.CallsWas, *f.CallsNow))
		}
		return rows
	}
	want := []string{"f 70 140 1 2", "gone 10 0 2 0", "new 0 5 0 1"}
	if got := changes(100); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	// With 8 instructions unaccounted for, "new" may only have been left off the list.
	if got := changes(108); !slices.Equal(got, want[:2]) {
		t.Errorf("from a partial list: got %q, want %q", got, want[:2])
	}
}

func TestSidesOfOneRun(t *testing.T) {
	count := map[string]float64{"Ir": 1}
	run := CompareSides(of(
		Case{ID: "a", Backend: "mine", Side: Was, Error: "died"}, Case{ID: "a", Backend: "mine", Counts: count},
		Case{ID: "a", Backend: "reference", Counts: count}, Case{ID: "new", Backend: "mine", Counts: count},
		Case{ID: "old", Backend: "mine", Side: Was, Counts: count},
	), Options{})
	if len(run.Comparisons) != 1 || !strings.Contains(run.Comparisons[0].Error, "died") || run.Comparisons[0].Finding != "" ||
		!slices.Equal(run.OnlyNow, []string{"new"}) || !slices.Equal(run.OnlySaved, []string{"old"}) {
		t.Errorf("got %+v", run)
	}
}

func TestMerge(t *testing.T) {
	whole := simulate(rand.New(rand.NewPCG(5, 5)), Pairs, 10, 1.1)
	shard := func(i int) *Run {
		run := CompareSides(&Run{Shard: fmt.Sprint(i, "/2"), Selection: "s", Cases: whole.Cases[10*i-10 : 10*i]}, Options{})
		run.Comparisons[0].Lines = []LineChange{{File: "a.c", Line: i}}
		return mustRead(t, written(t, run))
	}
	first := shard(1)
	merged, err := Merge(shard(2), first)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range CompareSides(whole, Options{}).Comparisons {
		if got := merged.Comparisons[i]; !reflect.DeepEqual(got.Time, want.Time) {
			t.Errorf("%s: merged %+v, in one run %+v", got.Key, got.Time, want.Time)
		}
	}
	if merged.Shard != "" || merged.Comparisons[5].Lines[0].Line != 2 || !reflect.DeepEqual(first, shard(1)) {
		t.Error("merging lost a line, kept a shard's number or changed its argument")
	}
	if _, err := Merge(shard(1)); err == nil || !strings.Contains(err.Error(), "2/2 is missing") {
		t.Errorf("one of two: %v", err)
	}
	for says, spoil := range map[string]func(*Run){
		"twice":       func(r *Run) { r.Shard = "1/2" },
		"splits":      func(r *Run) { r.Shard = "2/3" },
		"not a shard": func(r *Run) { r.Shard = "" },
		"selection":   func(r *Run) { r.Selection = "t" },
		"baseline":    func(r *Run) { r.Baseline = "main" },
		"engine":      func(r *Run) { r.Engine = "perf" },
		"commit":      func(r *Run) { r.Header = map[string]any{"commit": "abc"} },
		"both hold":   func(r *Run) { r.Cases[0].ID = "case0" },
	} {
		second := shard(2)
		spoil(second)
		if _, err := Merge(shard(1), second); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

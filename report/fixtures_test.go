package report

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

func text(t *testing.T, write func(io.Writer, *store.Run) error, run *store.Run) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, run); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%.3000s", want, got)
		}
	}
}

func caseID(i int) string {
	areas := strings.Fields("integer number_theory rational float float_function complex ball ball_function conversion batch")
	ops := strings.Fields("add subtract multiply floordiv gcd modular_inverse sqrt pow exp compare")
	return fmt.Sprintf("%s.%s.%d", areas[i/50%10], ops[i/5%10], 64<<(2*(i%5))+i/500)
}

func noisy(random *rand.Rand, n int, ns float64) []float64 {
	samples := make([]float64, n)
	for i := range samples {
		samples[i] = ns * (1 + 0.02*random.ExpFloat64())
	}
	return samples
}

// timedRun is like what attrib report makes.
func timedRun(cases int) *store.Run {
	random := rand.New(rand.NewPCG(1, 1))
	run := &store.Run{
		Backends: []string{"go", "gmp", "flint"}, Machine: "95c59c6948245e2e",
		Header: map[string]any{"cpu": "Example CPU", "cores": 2, "workers": map[string]any{"gmp": map[string]any{"gmp": "6.2.1"}}},
		Drift:  &store.Drift{ID: caseID(0), Backend: "go", Medians: noisy(random, 20, 1000), Spread: 0.06},
		Groups: []store.Group{{Name: "root", Backend: "go", Winner: "root.sqrt", NoiseFloor: new(0.004), Variants: []store.Variant{
			{ID: "root.sqrt", Mean: new(10.0), K: 20000, OpsPerSecond: new(1e8)}, {ID: "root.pow", Mean: new(20.0), Change: new(1.0), P: new(1e-9)},
		}}},
		Cases: []store.Case{{ID: "root.sqrt", Backend: "go", Samples: noisy(random, 100, 10)}, {ID: "root.pow", Backend: "go", Samples: noisy(random, 100, 20)}},
	}
	for i := range cases {
		for b, backend := range run.Backends {
			ns := 30 * math.Pow(6, float64(i%5)) * math.Exp(random.NormFloat64()/2)
			c := store.Case{ID: caseID(i), Backend: backend, Samples: noisy(random, 7, ns), Check: &store.Check{Status: store.Agrees}}
			if backend == "flint" {
				c.Empty, c.NearEmpty = new(25.0), ns < 100
			}
			if b > 0 || !strings.HasPrefix(c.ID, "ball") {
				run.Cases = append(run.Cases, c)
			}
		}
	}
	return run
}

// countedRun is like what attrib count --baseline makes, with every so many cases changed.
func countedRun(cases, every int, function string) *store.Run {
	random := rand.New(rand.NewPCG(2, 2))
	run := &store.Run{Engine: "callgrind", Baseline: "main"}
	for i := range cases {
		base, change := 100*math.Pow(5, float64(i%5)), 0.0
		if i%every == 0 {
			change = 0.03 + 0.1*random.NormFloat64()
		}
		for j, count := range []float64{base, math.Round(base * (1 + change))} {
			c := store.Case{
				ID: caseID(i), Backend: "mine", Side: []string{store.Was, ""}[j], Calls: 20, Counts: map[string]float64{"Ir": count}, Exact: new(true),
				Functions: []store.Function{{Name: function, Self: count - 20, Calls: 1}, {Name: "loop", Self: 20}},
			}
			for pair := 0; change != 0 && pair < 8; pair++ {
				c.Pairs = append(c.Pairs, noisy(random, 5, count/3))
			}
			run.Cases = append(run.Cases, c)
		}
	}
	return store.CompareSides(run, store.Options{})
}

const hostile = "=1+1|\"'><img src=x onerror=alert(1)><script>alert(1)</script>`*[a](b)\\|@you\n# x"

// hostileRun has markup in every place that holds a user's text.
func hostileRun() *store.Run {
	notes := []string{hostile}
	c := store.Case{
		ID: hostile + "." + hostile, Backend: hostile, Labels: store.Labels{hostile: hostile}, Counts: map[string]float64{hostile: 5},
		Functions: []store.Function{{Name: hostile, Self: 5, File: hostile}}, Samples: []float64{1, 2}, Notes: notes,
		Check: &store.Check{Status: store.Unchecked, Detail: hostile},
	}
	was, other := c, c
	was.Side, was.Counts, was.Functions = store.Was, map[string]float64{hostile: 2}, []store.Function{{Name: hostile, Self: 2}}
	other.Backend, other.Error = hostile+"2", hostile
	run := store.CompareSides(&store.Run{
		Baseline: hostile, Header: map[string]any{hostile: hostile}, Notes: notes, Warnings: notes, Cases: []store.Case{was, c, other},
		Groups: []store.Group{{Name: hostile, Winner: hostile, Variants: []store.Variant{{ID: c.ID, Notes: notes}}}},
	}, store.Options{})
	d := &run.Comparisons[0]
	d.Lines = []store.LineChange{{File: hostile, Line: 1, Now: 3, Source: hostile, Function: hostile, Through: notes}}
	d.Excerpts = []store.Excerpt{{File: hostile, Line: 1, Text: notes}}
	d.Stacks = map[string][]store.Frame{hostile: {{Was: 2, Now: 5}, {Depth: 1, Name: hostile, Was: 2, Now: 5}}}
	d.Profile, d.AmountLines = hostile, map[string][]store.LineChange{hostile + "2": d.Lines}
	run.Unmeasured = []store.Unmeasured{{Function: hostile, File: hostile}}
	return run
}

func hostileHistory() *store.Run {
	run := hostileRun()
	d := run.Comparisons[0]
	move := store.Move{Key: d.Key, Backend: hostile, Metric: hostile, From: hostile + "1", To: hostile + "2", Was: 2, Now: 5, Limit: hostile, Suspects: []string{hostile}}
	history := &store.Run{Metrics: []string{hostile}, Creep: []store.Move{move}, Steps: []store.Step{{Commit: move.To, Subject: hostile, Moves: []store.Move{move}, Comparisons: run.Comparisons[:1]}}}
	for i, cases := range [][]store.Case{nil, run.Cases[:1], run.Cases[1:]} {
		history.Commits = append(history.Commits, store.Commit{
			Hash: fmt.Sprint(hostile, i), Subject: hostile, Author: hostile, Date: hostile, Tags: []string{hostile}, Changed: []string{hostile}, Position: i, Cases: cases,
		})
	}
	history.Commits[0].Gap = hostile
	return history
}

func historyRun(t *testing.T) *store.Run {
	run, err := store.ReadFile("../store/testdata/history.json")
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// reviewRun has 500 cases, of which 50 rose by 100 instructions and 2 allocations.
// Each of those has 20 changed lines, and 300 frames.
func reviewRun() *store.Run {
	run := &store.Run{Engine: "callgrind", Baseline: "main"}
	for i := range 500 {
		was := store.Case{ID: caseID(i), Side: store.Was, Calls: 20, Counts: map[string]float64{"Ir": 1000}, Exact: new(true), Allocs: new(4.0), Bytes: new(64.0)}
		now := was
		now.Side = ""
		if i%10 == 0 {
			now.Counts, now.Allocs = map[string]float64{"Ir": 1100}, new(6.0)
		}
		run.Cases = append(run.Cases, was, now)
	}
	run = store.CompareSides(run, store.Options{})
	frames := []store.Frame{
		{Was: 1000, Now: 1100}, {Depth: 1, Name: "parse", Was: 300, Now: 450}, {Depth: 2, Name: "malloc", Was: 100, Now: 250},
		{Depth: 1, Name: "print", Was: 700, Now: 650}, {Depth: 2, Name: "malloc", Was: 100, Now: 50},
	}
	for i := len(frames); i < 300; i++ {
		frames = append(frames, store.Frame{Depth: 2, Name: fmt.Sprint("helper", i), Was: 2, Now: 2})
	}
	for i := range run.Comparisons {
		c := &run.Comparisons[i]
		if !c.Moved() {
			continue
		}
		c.Stacks, c.Profile = map[string][]store.Frame{"Ir": frames}, ".attrib/"+c.ID+".diff.pb.gz"
		for line := 10; line <= 200; line += 10 {
			source := fmt.Sprintf("total += weigh(item, %d);", line)
			c.Lines = append(c.Lines, store.LineChange{File: "parse.c", Line: line, Function: "parse", Was: 10, Now: 15, Source: source})
			c.Excerpts = append(c.Excerpts, store.Excerpt{File: "parse.c", Line: line - 2, Text: []string{"\t{", "\t\t// before", "\t\t" + source, "\t\t// after", "\t}"}})
			c.Functions = append(c.Functions, store.FunctionChange{Name: fmt.Sprint("weigh", line), Was: 10, Now: 15})
		}
		c.Excerpts[0].Edited = []int{10}
		c.AmountLines = map[string][]store.LineChange{"allocs": {{File: "parse.c", Line: 10, Was: 4, Now: 6}}}
	}
	return run
}

// fiveBackends times every case at 31.64 µs on its first backend, and slower on each other.
func fiveBackends() *store.Run {
	run := &store.Run{Backends: strings.Fields("mine go gmp flint python"), Drift: &store.Drift{ID: "a", Medians: []float64{100, 106}, Spread: 0.06}}
	for i := range 100 {
		for b, backend := range run.Backends {
			ns := 31640 * float64(1+b)
			run.Cases = append(run.Cases, store.Case{ID: caseID(i), Backend: backend, Samples: []float64{ns - 1, ns, ns + 1}, Check: &store.Check{Status: store.Agrees}})
		}
	}
	run.Cases[1].Notes = []string{format.SlowSentinelNote}
	run.Cases[7].Samples, run.Cases[7].Error = nil, "out of luck"
	return run
}

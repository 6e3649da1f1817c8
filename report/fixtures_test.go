package report

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/attrib/attrib/store"
)

func text(t *testing.T, format func(io.Writer, *store.Run) error, run *store.Run) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, run); err != nil {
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

const hostile = "=1+1|<script>alert(1)</script>`*[a](b)\\|@you\n# x"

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
	run.Comparisons[0].Lines = []store.LineChange{{File: hostile, Source: hostile, Function: hostile, Through: notes}}
	return run
}

package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/backend/backendtest"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
	"github.com/attrib/attrib/worker"
)

// scriptedTime is the ns per call that a script stands for, in the nth process.
func scriptedTime(script string, process int, noise *rand.Rand) (float64, error) {
	switch {
	case script == "unsupported":
		return 0, worker.ErrUnsupported
	case script == "error", script == "late" && process > 15:
		return 0, errors.New("no luck")
	case script == "late":
		return 50, nil
	case script == "preempted":
		return []float64{100, 300, 300}[noise.IntN(3)], nil
	case script == "layout":
		return []float64{96, 96, 130}[process%3], nil
	}
	return strconv.ParseFloat(script, 64)
}

// timeScript times one group, whose variants are g.0, g.1…, with 1% of noise. An
// empty call costs 1. It also returns the calls that each process was asked for.
func timeScript(t *testing.T, settings suite.Case, spec Spec, scripts ...string) (run *store.Run, logs [][]string) {
	t.Helper()
	noise := rand.New(rand.NewPCG(1, 2))
	w := &backendtest.Worker{Can: backend.Capabilities{Kit: true}}
	w.Calls = func(p *backendtest.Process, which string, n int) (backend.Answer, error) {
		script := "1"
		if i, err := strconv.Atoi(which); err == nil {
			script = scripts[i]
		}
		nanos, err := scriptedTime(script, p.Number, noise)
		return backend.Answer{Elapsed: float64(n) * nanos * (1 + 0.01*noise.NormFloat64())}, err
	}
	for i := range scripts {
		settings.ID, settings.Group, settings.Named = fmt.Sprint("g.", i), "g", i
		w.Cases = append(w.Cases, settings)
	}
	var variants []Outcome
	for _, target := range w.Targets() {
		variants = append(variants, Outcome{Now: Side{Target: target}})
	}
	spec.Verdict, spec.Clock.Rotation = spec.Verdict.WithDefaults(), cmp.Or(spec.Clock.Rotation, &Rotation{})
	m := &measurement{spec: spec, header: &store.Run{}, log: &backendtest.Log{}}
	timed, found := m.rank(t.Context(), variants, nil)
	if found.err != nil || len(found.groups) != 1 {
		t.Fatalf("%v, with %d groups", found.err, len(found.groups))
	}
	for _, p := range w.Started() {
		var log []string
		for _, command := range p.Commands {
			log = append(log, strings.TrimPrefix(command, "calls "))
		}
		logs = append(logs, log)
	}
	return m.assemble(timed, found), logs
}

func TestTimeRanksAndInterleaves(t *testing.T) {
	run, logs := timeScript(t, suite.Case{}, Spec{}, "300", "150", "170", "9000")
	g := run.Groups[0]
	if g.Winner != "g.1" || *g.NoiseFloor > 0.01 {
		t.Errorf("winner %q, floor %v: %v", g.Winner, *g.NoiseFloor, g.Notes)
	}
	// 300 ns would need only 10,000 calls to make 2 ms, but shares the number of its rivals.
	for i, want := range []struct {
		id   string
		mean float64
		k    int
	}{{"g.1", 150, 20000}, {"g.2", 170, 20000}, {"g.0", 300, 20000}, {"g.3", 9000, 500}} {
		v := g.Variants[i]
		if v.ID != want.id || v.K != want.k || math.Abs(*v.Mean/want.mean-1) > 0.005 || math.Abs(*v.OpsPerSecond*want.mean/1e9-1) > 0.005 {
			t.Errorf("place %d is %s with %d calls of %v ns, want %v", i, v.ID, v.K, *v.Mean, want)
		}
	}
	if change := *g.Variants[2].Change; math.Abs(change-1) > 0.01 {
		t.Errorf("twice the work is %+v", change)
	}
	for _, c := range run.Cases {
		if len(c.Samples) != 100 {
			t.Errorf("%s has %d samples", c.ID, len(c.Samples))
		}
	}
	if control := logs[1]; slices.ContainsFunc(control, func(s string) bool { return !strings.HasPrefix(s, "empty") }) {
		t.Errorf("the control did not run first: %v", control)
	}
	want := []string{"0 20000", "1 20000", "2 20000", "3 500", "empty 20000"}
	for _, log := range logs[len(logs)-10:] {
		for round := range slices.Chunk(log, len(want)) {
			if slices.Sort(round); !slices.Equal(round, want) {
				t.Fatalf("a round is %v", round)
			}
		}
	}
}

func TestTimeNamesNoWinner(t *testing.T) {
	for _, c := range []struct {
		why      string
		settings suite.Case
		rotation Rotation
		verdict  store.Options
		costs    []string
	}{
		{why: "could be chance", costs: []string{"100", "100", "200"}},
		{why: "within the threshold, 2%", costs: []string{"100", "101.5"}},
		{why: "within the threshold, 30%", verdict: store.Options{Alpha: 0.05, Threshold: 0.3}, costs: []string{"100", "120"}},
		{why: "from one process to the next", costs: []string{"100", "layout"}},
		{why: "at least 5 samples", settings: suite.Case{Samples: 4}, costs: []string{"100", "200"}},
		{why: "at least 5 samples", rotation: Rotation{GroupSamples: 1}, costs: []string{"100", "200"}},
		{why: "may do no work", costs: []string{"1", "200"}},
		{why: "only one variant", costs: []string{"100"}},
	} {
		t.Run(c.why, func(t *testing.T) {
			run, _ := timeScript(t, c.settings, Spec{Verdict: c.verdict, Clock: Timing{Rotation: &c.rotation}}, c.costs...)
			if g := run.Groups[0]; g.Winner != "" || !strings.Contains(g.Notes[0], c.why) {
				t.Errorf("winner %q, notes %q", g.Winner, g.Notes)
			}
			if warned := len(run.Warnings) > 0; warned != (c.costs[0] == "1") {
				t.Errorf("warnings: %q", run.Warnings)
			}
		})
	}
}

func TestPreemptionMakesNoWinner(t *testing.T) {
	run, _ := timeScript(t, suite.Case{Samples: 300}, Spec{}, "100", "preempted")
	if g := run.Groups[0]; g.Winner != "" || !strings.Contains(strings.Join(g.Notes, " "), "may be busy") {
		t.Errorf("winner %q, notes %q", g.Winner, g.Notes)
	}
}

func TestGroupFixesCallsAndSamples(t *testing.T) {
	run, _ := timeScript(t, suite.Case{Calls: 7, Samples: 23}, Spec{Clock: Timing{Rotation: &Rotation{GroupSamples: 50}}}, "200", "100")
	for _, c := range run.Cases {
		if c.K != 7 || len(c.Samples) != 23 {
			t.Errorf("%s: %d samples of %d calls", c.ID, len(c.Samples), c.K)
		}
	}
}

func TestFailedVariantsLeaveTheRest(t *testing.T) {
	for _, calls := range []int{0, 1000} {
		run, _ := timeScript(t, suite.Case{Calls: calls}, Spec{}, "200", "late", "error", "100", "unsupported")
		if g := run.Groups[0]; len(g.Variants) != 2 || g.Winner != "g.3" || !slices.Contains(g.Notes, "Variants that failed are not ranked.") {
			t.Errorf("%+v", g)
		}
		if c := run.Cases; len(c) != 4 || len(c[0].Samples) != 100 || c[1].Error == "" || !strings.Contains(c[2].Error, "no luck") {
			t.Errorf("%+v", c)
		}
	}
}

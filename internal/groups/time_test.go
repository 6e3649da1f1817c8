package groups

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
	"github.com/attrib/attrib/worker"
)

// A scripted session reports times that follow from costs, in ns per call,
// with 1% of noise. An empty call costs 1.
type scripted struct {
	process int
	costs   []string
	noise   *rand.Rand
	log     []string
}

func (s *scripted) answer(which, script string, n int) (measure.Answer, error) {
	s.log = append(s.log, fmt.Sprint(which, " ", n))
	cost, _ := strconv.ParseFloat(script, 64)
	switch {
	case script == "unsupported":
		return measure.Answer{}, worker.ErrUnsupported
	case script == "error", script == "late" && s.process > 15:
		return measure.Answer{}, errors.New("no luck")
	case script == "late":
		cost = 50
	case script == "preempted":
		cost = []float64{100, 300, 300}[s.noise.IntN(3)]
	case script == "layout":
		cost = []float64{96, 96, 130}[s.process%3]
	}
	return measure.Answer{Elapsed: float64(n) * cost * (1 + 0.01*s.noise.NormFloat64())}, nil
}

func (s *scripted) Calls(c suite.Case, n int) (measure.Answer, error) {
	return s.answer(strconv.Itoa(c.Named), s.costs[c.Named], n)
}

func (s *scripted) CallsEmpty(n int) (measure.Answer, error) { return s.answer("empty", "1", n) }

func (s *scripted) Calibrate(c suite.Case, target time.Duration) (measure.Pace, error) {
	for k := 1; ; k *= 10 {
		if answer, err := s.Calls(c, k); err != nil || answer.Elapsed >= float64(target) {
			return measure.Pace{K: k}, err
		}
	}
}

func (*scripted) Close() {}

// timeScript times one group, whose variants are g.0, g.1…, and returns the
// commands that each process got.
func timeScript(t *testing.T, settings suite.Case, o Options, costs ...string) (run *store.Run, logs [][]string) {
	t.Helper()
	if o.Alpha == 0 {
		o.Options = store.DefaultOptions()
	}
	var sessions []*scripted
	noise := rand.New(rand.NewPCG(1, 2))
	timer := &timer{Options: o, run: &store.Run{}, backend: "b", start: func() (session, error) {
		s := &scripted{process: len(sessions), costs: costs, noise: noise}
		sessions = append(sessions, s)
		return s, nil
	}}
	for i := range costs {
		settings.ID, settings.Group, settings.Named = fmt.Sprint("g.", i), "g", i
		timer.variants = append(timer.variants, settings)
	}
	if err := timer.all(t.Context()); err != nil || len(timer.run.Groups) != 1 {
		t.Fatalf("%v, with %d groups", err, len(timer.run.Groups))
	}
	for _, s := range sessions {
		logs = append(logs, s.log)
	}
	return timer.run, logs
}

func TestTimeRanksAndInterleaves(t *testing.T) {
	run, logs := timeScript(t, suite.Case{}, Options{}, "300", "150", "170", "9000")
	g := run.Groups[0]
	if g.Winner != "g.1" || *g.NoiseFloor > 0.01 {
		t.Errorf("winner %q, floor %v: %v", g.Winner, *g.NoiseFloor, g.Notes)
	}
	// 300 ns would need only 10,000 calls to make 2 ms, but shares the number of its rivals.
	for i, want := range []struct {
		id   string
		mean float64
		k    int
	}{{"g.1", 150, 100000}, {"g.2", 170, 100000}, {"g.0", 300, 100000}, {"g.3", 9000, 1000}} {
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
	want := []string{"0 100000", "1 100000", "2 100000", "3 1000", "empty 100000"}
	for _, log := range logs[len(logs)-processes:] {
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
		options  Options
		costs    []string
	}{
		{why: "could be chance", costs: []string{"100", "100", "200"}},
		{why: "within the threshold, 2%", costs: []string{"100", "101.5"}},
		{why: "within the threshold, 30%", options: Options{Options: store.Options{Alpha: 0.05, Threshold: 0.3}}, costs: []string{"100", "120"}},
		{why: "from one process to the next", costs: []string{"100", "layout"}},
		{why: "at least 5 samples", settings: suite.Case{Samples: 4}, costs: []string{"100", "200"}},
		{why: "at least 5 samples", options: Options{Samples: 1}, costs: []string{"100", "200"}},
		{why: "may do no work", costs: []string{"1", "200"}},
		{why: "only one variant", costs: []string{"100"}},
	} {
		t.Run(c.why, func(t *testing.T) {
			run, _ := timeScript(t, c.settings, c.options, c.costs...)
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
	run, _ := timeScript(t, suite.Case{Samples: 300}, Options{}, "100", "preempted")
	if g := run.Groups[0]; g.Winner != "" || !strings.Contains(strings.Join(g.Notes, " "), "may be busy") {
		t.Errorf("winner %q, notes %q", g.Winner, g.Notes)
	}
}

func TestGroupFixesCallsAndSamples(t *testing.T) {
	run, _ := timeScript(t, suite.Case{Calls: 7, Samples: 23}, Options{Samples: 50}, "200", "100")
	for _, c := range run.Cases {
		if c.K != 7 || len(c.Samples) != 23 {
			t.Errorf("%s: %d samples of %d calls", c.ID, len(c.Samples), c.K)
		}
	}
}

func TestFailedVariantsLeaveTheRest(t *testing.T) {
	for _, calls := range []int{0, 1000} {
		run, _ := timeScript(t, suite.Case{Calls: calls}, Options{}, "200", "late", "error", "100", "unsupported")
		if g := run.Groups[0]; len(g.Variants) != 2 || g.Winner != "g.3" || !slices.Contains(g.Notes, failedNote) {
			t.Errorf("%+v", g)
		}
		if c := run.Cases; len(c) != 4 || len(c[0].Samples) != 100 || c[1].Error == "" || !strings.Contains(c[2].Error, "no luck") {
			t.Errorf("%+v", c)
		}
	}
}

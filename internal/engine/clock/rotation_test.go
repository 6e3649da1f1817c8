package clock

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/backend/backendtest"
)

// timed returns a kit whose calls take so many ns, by case, and whose empty call takes 50.
func timed(name string, nanos func(p *backendtest.Process, which string) (float64, error), ids ...string) *backendtest.Worker {
	w := &backendtest.Worker{Name: name, Can: backend.Capabilities{Kit: true, More: true}, Cases: backendtest.Named(ids...)}
	w.Calls = func(p *backendtest.Process, which string, n int) (backend.Answer, error) {
		if which == "empty" {
			return backend.Answer{Elapsed: 50 * float64(n)}, nil
		}
		each, err := nanos(p, which)
		return backend.Answer{Elapsed: each * float64(n)}, err
	}
	return w
}

func always(nanos float64) func(*backendtest.Process, string) (float64, error) {
	return func(*backendtest.Process, string) (float64, error) { return nanos, nil }
}

// rotation names no real CPU, so that no test depends on how busy one is.
func rotation() Rotation {
	return Rotation{Target: time.Millisecond, Repeats: 3, PairedRepeats: 9, CPU: 99_999, Log: &backendtest.Log{}}
}

func TestSidesAlternate(t *testing.T) {
	var order []int
	taking := func(i int, err error) contender {
		return func() (Sample, error) {
			order = append(order, i)
			return Sample{}, err
		}
	}
	if _, _, err := takeTurns([]contender{taking(0, nil), taking(1, nil)}, 3, alternating(0)); err != nil || !slices.Equal(order, []int{0, 1, 1, 0, 0, 1}) {
		t.Errorf("order %v, %v", order, err)
	}
	if samples, failed, err := takeTurns([]contender{taking(0, nil), taking(1, errors.New("died"))}, 3, alternating(0)); samples != nil || failed != 1 || err == nil {
		t.Errorf("after a failure: %v, %d, %v", samples, failed, err)
	}
}

func TestPairsGiveBothSidesTheSameCallsInFreshProcesses(t *testing.T) {
	was, now := timed("a", always(100), "x"), timed("a", always(1000), "x")
	timings, err := Pairs(t.Context(), Plan{Rounds: 4}, was.Targets()[0], now.Targets()[0])
	if err != nil {
		t.Fatal(err)
	}
	// The slower side fills a millisecond with 1,000 calls.
	for i, want := range []float64{100, 1000} {
		if got := timings[i]; got.K != 1000 || len(got.Pairs) != DefaultPairs || !slices.Equal(got.Pairs[0], slices.Repeat([]float64{want}, 4)) {
			t.Errorf("side %d: %+v", i, got)
		}
	}
	if len(was.Started()) != DefaultPairs {
		t.Errorf("%d processes", len(was.Started()))
	}
}

func TestARotationGoesOnWithoutABaselineThatFails(t *testing.T) {
	t.Parallel()
	now := timed("a", always(200), "x", "y").Targets()
	was := timed("a", func(_ *backendtest.Process, which string) (float64, error) {
		if which == "1" {
			return 0, errors.New("no luck")
		}
		return 100, nil
	}, "x", "y").Targets()
	other := timed("b", always(400), "x").Targets()
	got := Rotate(t.Context(), []Entry{{Now: now[0], Was: &was[0]}, {Now: now[1], Was: &was[1]}, {Now: other[0]}}, rotation())
	for i, want := range []struct{ samples, pairs int }{{9, 1}, {3, 0}, {3, 0}} {
		if timing := got.Now[i].Timing; len(timing.Samples) != want.samples || len(timing.Pairs) != want.pairs {
			t.Errorf("entry %d: %+v", i, timing)
		}
	}
	if got.Was[0].Timing.Samples[0] != 100 || got.Was[1].Err == nil || got.Drift.Spread != 0 || len(got.Warnings) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAStretchNextToASlowSentinelIsTimedAgain(t *testing.T) {
	t.Parallel()
	// The machine is slow for the case's first process, and for the sentinel's second reading.
	w := timed("a", func(p *backendtest.Process, _ string) (float64, error) {
		// Each reading of the sentinel begins with two single calls.
		singles := len(slices.DeleteFunc(slices.Clone(p.Commands), func(c string) bool { return !strings.HasSuffix(c, " 1") }))
		if p.Number == 1 || p.Number == 0 && (singles+1)/2 == 2 {
			return 300, nil
		}
		return 100, nil
	}, "x")
	got := Rotate(t.Context(), []Entry{{Now: w.Targets()[0]}}, rotation())
	if got.Drift.Retimed != 1 || got.Now[0].Timing.Samples[0] != 100 {
		t.Errorf("drift %+v, timing %+v", got.Drift, got.Now[0].Timing)
	}
}

func TestColdCallsEachHaveAProcess(t *testing.T) {
	t.Parallel()
	w, plan := timed("a", always(700), "x"), rotation()
	plan.Once = true
	got := Rotate(t.Context(), []Entry{{Now: w.Targets()[0]}}, plan).Now[0].Timing
	if !got.Once || got.K != 1 || len(got.Samples) != 3 || len(w.Started()) != 3 {
		t.Errorf("%+v from %d processes", got, len(w.Started()))
	}
}

func TestAnInterpretersEmptyCallIsSubtracted(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		nanos, want float64
		near        bool
	}{{200, 150, false}, {199, 149, true}, {40, 0, true}} {
		w := timed("a", always(test.nanos), "x")
		w.Can.Interpreted = true
		got := Rotate(t.Context(), []Entry{{Now: w.Targets()[0]}}, rotation()).Now[0].Timing
		if got.Samples[0] != test.want || got.NearEmpty != test.near || *got.Empty != 50 {
			t.Errorf("%v ns gives %+v", test.nanos, got)
		}
	}
}

func TestChooseSentinel(t *testing.T) {
	with := func(name string, change func(*slot)) *slot {
		s := &slot{target: timed(name, nil, "x").Targets()[0]}
		change(s)
		return s
	}
	// These go from the worst to the best.
	slots := row{
		with("slow", func(s *slot) { s.entry.Slow = true }),
		with("python", func(s *slot) { s.target.Backend.Can.Interpreted = true }),
		with("go", func(s *slot) { s.target.Backend.Runtime = backend.GoRuntime }),
		with("c", func(*slot) {}),
	}
	for i, want := range slots {
		if got := chooseSentinel([]row{slots[:i+1]}); got.Backend != want.target.Backend {
			t.Errorf("chose %s over %s", got.Backend.Name, want.target.Backend.Name)
		}
	}
}

func TestUsualSurvivesASlowHalf(t *testing.T) {
	if got := usual([]float64{200, 210, 100, 205, 101, 190, 102}); got != 101 {
		t.Errorf("usual = %v, want 101", got)
	}
}

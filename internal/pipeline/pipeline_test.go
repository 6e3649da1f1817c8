package pipeline

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/store"
)

func TestARiseIsTimedExplainedAndGated(t *testing.T) {
	s := newSandbox(t, "early=1000", "early=1200 nanos=150")
	result := s.run(s.gate())
	c := result.Run.Comparisons[0]
	if result.Verdict.Outcome != gate.Finding || !c.OverLimit || c.Finding != store.Confirmed || math.Abs(*c.Time.Change-0.5) > 1e-9 {
		t.Errorf("%+v, %+v", result.Verdict, c)
	}
	if _, err := os.Stat(c.Profile); err != nil || c.Functions[0].Now-c.Functions[0].Was != 200 || result.Run.Header["fake"] != 1 {
		t.Errorf("%v, %+v", err, c.Functions)
	}
}

func TestAnEqualCountIsNotTimed(t *testing.T) {
	s := newSandbox(t, "early=1000", "early=1000 # a comment")
	result := s.run(s.gate())
	if c := result.Run.Comparisons[0]; result.Verdict.Outcome != gate.Pass || c.Finding != store.Unchanged || c.Time != nil || len(s.engine.requests) != 2 {
		t.Errorf("%+v after %d counts", c, len(s.engine.requests))
	}
}

func TestAMoveMustStandWithoutEarlierCases(t *testing.T) {
	s := newSandbox(t, "early=1000", "early=1000 shared=300")
	if c := s.run(s.gate()).Run.Comparisons[0]; c.Moved() {
		t.Errorf("%+v", c)
	}
}

func TestBothSidesGetTheLongWindowOfOne(t *testing.T) {
	s := newSandbox(t, "early=1000", "early=1000 late=1500")
	run := s.run(s.gate()).Run
	now, was := run.Cases[0], run.Cases[1]
	if !run.Comparisons[0].OverLimit || now.Counts["Ir"] != 1500 || *now.Steady || !*was.Steady || !says(run.Warnings, "depends on n") {
		t.Errorf("now %+v, was %+v, warnings %q", now, was, run.Warnings)
	}
	if now.WarmUp != 12_000 || now.WarmUp != was.WarmUp || now.Calls != was.Calls {
		t.Errorf("now %+v, was %+v", now, was)
	}
}

func TestASavedRunSetsTheCalls(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*store.Case)
		want   float64
		says   string
	}{
		"steady":               {func(*store.Case) {}, 1500, "when its cost was steady"},
		"of the first release": {func(c *store.Case) { c.Steady, c.WarmUp = nil, 0 }, 1000, "The count is of the start"},
		"long":                 {func(c *store.Case) { c.LongRun, c.WarmUp, c.Calls = true, 8000, 400 }, 1500, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t, "early=1000", "early=1000")
			spec := s.gate()
			spec.Against = Against{Saved: s.save(test.change)}
			s.write("costs.sh", "early=1000 late=1500")
			run := s.run(spec).Run
			said := slices.Concat(run.Warnings, run.Comparisons[0].Notes)
			if got := run.Cases[0].Counts["Ir"]; got != test.want || !says(said, test.says) || test.says == "" && says(said, "counted over") {
				t.Errorf("got %v, and %q", got, said)
			}
		})
	}
}

func TestTheSuiteSetsCallsAndHearsOfIdlePatterns(t *testing.T) {
	s := newSandbox(t, "early=10", "early=10 cases='x.f x.g'", "[calls]", "'x.*' = 7", "'x.g*' = 9", "[limits]", "'y.*' = '1%'")
	run := s.run(s.alone()).Run
	if run.Cases[0].Calls != 7 || run.Cases[1].Calls != 9 || run.Cases[0].Steady != nil || !says(run.Warnings, `"y.*" matches no case`) {
		t.Errorf("%+v, %q", run.Cases, run.Warnings)
	}
}

func TestASurveyDoesNotClaimWhatItDidNotFollow(t *testing.T) {
	s := newSandbox(t, "early=1", "early=3000 cases=$(seq -f c%g 40)")
	spec := s.alone()
	if run := s.run(spec).Run; run.Cases[0].Steady != nil || !says(run.Notes, "Not shown to be steady: 40 cases") {
		t.Errorf("%+v, %q", run.Cases[0], run.Notes)
	}
	spec.Count.Options.Isolate = true
	if run := s.run(spec).Run; !*run.Cases[0].Steady {
		t.Errorf("isolated: %+v", run.Cases[0])
	}
}

func TestAWideSpreadGoesToTheClock(t *testing.T) {
	s := newSandbox(t, "early=1000 spread=100", "early=1050 spread=100 nanos=130")
	spec := s.gate()
	if c := s.run(spec).Run.Comparisons[0]; !c.OverLimit || c.Time == nil {
		t.Errorf("%+v", c)
	}
	spec.Clock.Cases, spec.Gate.Strict = NoCases, true
	if result := s.run(spec); result.Verdict.Outcome != gate.NotDone || result.Run.Comparisons[0].Finding != store.Undecided {
		t.Errorf("without the clock: %+v", result.Verdict)
	}
}

func TestCasesOnOneSideAreNamed(t *testing.T) {
	s := newSandbox(t, "early=10 cases='x.f x.gone y.gone'", "early=10 cases='x.f x.new'")
	spec := s.gate()
	spec.Choice.Selection.Areas = []string{"x"}
	if run := s.run(spec).Run; !slices.Equal(run.OnlySaved, []string{"x.gone"}) || !slices.Equal(run.OnlyNow, []string{"x.new"}) {
		t.Errorf("only before %q, only now %q", run.OnlySaved, run.OnlyNow)
	}
}

func TestShardsHaveTheWholeRunsHeader(t *testing.T) {
	s := newSandbox(t, "early=10", "early=10 cases='a b c d e'")
	whole, spec := s.run(s.alone()).Run, s.alone()
	cases := 0
	for i := 1; i <= 3; i++ {
		spec.Choice.Shard = shard.Shard{I: i, N: 3}
		part := s.run(spec).Run
		cases += len(part.Cases)
		if !reflect.DeepEqual(part.Header, whole.Header) {
			t.Errorf("shard %d has %v, want %v", i, part.Header, whole.Header)
		}
	}
	if cases != 5 {
		t.Errorf("%d cases in all shards", cases)
	}
}

func TestOneCaseHasItsDetailAndItsResultChecked(t *testing.T) {
	s := newSandbox(t, "early=10 result=1", "early=10 result=2 cases='x.f x.f2'")
	spec := s.gate()
	spec.Choice.One, spec.Check = "x.f", CheckSides
	if d := s.run(spec).Detail; d.Result != "2" || d.Breakdown.Total != 200 || !says(s.log.Said, "different results") {
		t.Errorf("%+v, %q", d, s.log.Said)
	}
	for id, want := range map[string]string{"x.*": "matches 2 cases", "x.g": "no case matches"} {
		spec.Choice.One = id
		if _, err := Run(t.Context(), spec, s.log); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", id, err)
		}
	}
}

func TestBackendsSideBySide(t *testing.T) {
	s := newSandbox(t, "early=1", "early=1 nanos=${N:-200}", "[[backend]]", "name = 'other'", "run = ['sh', 'worker.sh']", "env = { N = '400' }", "[notes]", "'x.*' = 'A note.'")
	spec := s.gate()
	spec.Count, spec.Gate, spec.Check, spec.Choice.Everywhere = nil, gate.Rules{}, CheckBackends, true
	spec.Clock.Cases, spec.Clock.Rotation = AllCases, &Rotation{Target: time.Millisecond, Repeats: 3}
	spec.CatalogCopy = filepath.Join(spec.OutDir, "cases.tsv")
	result := s.run(spec)
	var got []string
	for _, c := range result.Run.Cases {
		got = append(got, fmt.Sprint(c.Backend, c.Side, " ", c.Samples[0], " ", c.Check.Status))
	}
	if want := []string{"sh 200 agrees", "shwas 100 agrees", "other 400 agrees"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if c := result.Run.Comparisons; len(c) != 1 || c[0].Time.Verdict != store.Slower || c[0].Time.Design == store.OnePair {
		t.Errorf("the change was not confirmed in fresh pairs: %+v", c)
	}
	if len(result.Workers) != 2 || !says(result.Run.Notes, "x.*: A note.") {
		t.Errorf("%+v, %q", result.Workers, result.Run.Notes)
	}
	if keys, err := List(t.Context(), spec.Source, Choice{}, s.log); err != nil || !slices.Equal(keys, []string{"x.f"}) {
		t.Errorf("the list is %q, %v", keys, err)
	}
}

// If n rounds all go one way, the signed-rank test's p is 2/2^n. Holm's
// correction multiplies that by the number of cases.
func TestRoundsAllowAVerdict(t *testing.T) {
	m := &measurement{spec: Spec{Clock: Timing{Rotation: &Rotation{Repeats: clock.DefaultRepeats}}}}
	for _, cases := range []int{1, 10, 500, 5000} {
		if plan := m.rotation(cases); float64(cases)*2/math.Exp2(float64(plan.PairedRepeats)) > 0.05 || plan.Repeats != clock.DefaultRepeats {
			t.Errorf("%+v cannot give a verdict among %d cases", plan, cases)
		}
	}
}

func TestACountThatCannotExplainItsTime(t *testing.T) {
	for _, test := range []struct {
		instructions, nanos float64
		want                string
	}{{1000, 200, ""}, {5, 100, ""}, {50, 5000, "waits"}, {100_000, 1000, "faster than any"}} {
		if got := implausible(test.instructions, clock.Glance{Least: test.nanos, Most: test.nanos}); !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%+v: %q", test, got)
		}
	}
}

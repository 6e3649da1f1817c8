package rotation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// The script tests of cmd/attrib run whole rotations on real workers.

func target(backend, id string) measure.Target {
	program := new(build.Program)
	program.Name = backend
	return measure.Target{Backend: &measure.Backend{Program: program}, Case: suite.Case{ID: id}}
}

// answers reads "name=JSON". A name that ends in ' is a baseline's.
func answers(t *testing.T, texts ...string) (all []answer) {
	for _, text := range texts {
		name, data, _ := strings.Cut(text, "=")
		result, err := agree.Parse([]byte(data))
		if err != nil {
			t.Fatal(err)
		}
		name, old := strings.CutSuffix(name, "'")
		all = append(all, answer{newSlot(target(name, "x"), name, map[bool]string{true: store.Was}[old]), result})
	}
	return all
}

func ball(name string, mid, rad int) string {
	return fmt.Sprintf(`%s={"ball":{"mid":"%d","rad":"%d"}}`, name, mid, rad)
}

func TestJudge(t *testing.T) {
	for _, test := range []struct {
		answers []string
		status  store.CheckStatus
		detail  string
	}{
		{[]string{`a=2`, `b={"numerator":"4","denominator":"2"}`}, store.Agrees, ""},
		{[]string{`a=2`}, store.Unchecked, "only a gives a result"},
		{[]string{`a=2`, `a'=2`}, store.Unchecked, "only a gives a result, which agrees with its baseline's"},
		{[]string{`a=2`, `a'=3`}, store.Disagrees, "the values differ:\n  a:            2\n  a (baseline): 3"},
		// A majority is not right either.
		{[]string{`a=2`, `b=3`, `c=2`}, store.Disagrees, "the values differ:\n  a, c: 2\n  b:    3"},
		// Both lie within the first.
		{[]string{ball("a", 0, 10), ball("b", -5, 1), ball("c", 5, 1)}, store.Disagrees, "the balls do not overlap:\n  b: -5 ± 1\n  c: 5 ± 1"},
	} {
		all := answers(t, test.answers...)
		if agreed := judge(all); agreed != (test.status != store.Disagrees) {
			t.Errorf("%v: judge = %v", test.answers, agreed)
		}
		for _, a := range all {
			if got := a.out.Check; got.Status != test.status || got.Detail != test.detail {
				t.Errorf("%v: %s is %s, %q; want %s, %q", test.answers, a.name(), got.Status, got.Detail, test.status, test.detail)
			}
		}
	}
}

func TestRadiusRatioIsToTheFirstBackend(t *testing.T) {
	all := answers(t, ball("a", 0, 4), ball("b", 1, 12), ball("c", 1, 1))
	judge(all)
	if a, b, c := all[0].out.Check.RadiusRatio, all[1].out.Check.RadiusRatio, all[2].out.Check.RadiusRatio; a != nil || *b != 3 || *c != 0.25 {
		t.Errorf("ratios %v, %v, %v; want none, 3, 0.25", a, *b, *c)
	}
}

func TestArrangeJoinsBackendsByCase(t *testing.T) {
	r := new(runner)
	var got []string
	for _, row := range r.arrange([]Entry{{target("a", "x"), new(target("a", "x"))}, {target("a", "y"), nil}, {target("b", "x"), nil}}) {
		for _, s := range row.withBaselines() {
			got = append(got, s.ID+" "+s.name())
		}
	}
	if want := []string{"x a", "x a (baseline)", "x b", "y a"}; !slices.Equal(got, want) || r.paired != 1 {
		t.Errorf("%q with %d paired, want %q with 1", got, r.paired, want)
	}
}

func TestSidesAlternate(t *testing.T) {
	r := &runner{Options: Options{Repeats: 3, Once: true}, ctx: t.Context()}
	sides := []*slot{{}, {}}
	var order []int
	r.alternate(sides, func(side int) (measure.Sample, error) {
		order = append(order, side)
		return measure.Sample{}, nil
	})
	if want := []int{0, 1, 1, 0, 0, 1}; !slices.Equal(order, want) {
		t.Errorf("order %v, want %v", order, want)
	}
	samples := r.alternate(sides, func(side int) (measure.Sample, error) {
		return measure.Sample{}, []error{nil, errors.New("died")}[side]
	})
	if samples != nil || !sides[0].live() || sides[1].out.Error != "died" {
		t.Errorf("after a failure: samples %v, errors %q and %q", samples, sides[0].out.Error, sides[1].out.Error)
	}
}

// If n rounds all go one way, the signed-rank test's p is 2/2^n. Holm's
// correction multiplies that by the number of cases.
func TestRoundsAllowAVerdict(t *testing.T) {
	for _, cases := range []int{1, 10, 500, 5000} {
		r := &runner{Options: Options{Options: store.DefaultOptions(), Repeats: DefaultRepeats}, paired: cases}
		if n := r.rounds([]*slot{{}, {}}); float64(cases)*2/float64(int64(1)<<n) > r.Alpha {
			t.Errorf("%d rounds cannot give a verdict among %d cases", n, cases)
		}
		if n := r.rounds([]*slot{{}}); n != DefaultRepeats {
			t.Errorf("a reference gets %d rounds", n)
		}
	}
}

func TestEmptyCallIsSubtracted(t *testing.T) {
	for _, test := range []struct {
		nanos, want float64
		near        bool
	}{{200, 150, false}, {199, 149, true}, {40, 0, true}} {
		var s slot
		s.record([]measure.Sample{{Nanos: test.nanos, K: 10}}, new(50.0))
		if s.out.Samples[0] != test.want || s.out.NearEmpty != test.near {
			t.Errorf("%v ns gives %v, near empty %v", test.nanos, s.out.Samples, s.out.NearEmpty)
		}
	}
}

func TestChooseSentinel(t *testing.T) {
	with := func(name string, change func(*slot)) *slot {
		s := newSlot(target(name, "x"), name, "")
		change(s)
		return s
	}
	// From the worst to the best.
	slots := row{
		with("slow", func(s *slot) { s.slow = true }),
		with("python", func(s *slot) { s.Backend.Interpreted = true }),
		with("go", func(s *slot) { s.Backend.Go = true }),
		with("c", func(*slot) {}),
	}
	failed := row{with("failed", func(s *slot) { s.out.Error = "died" })}
	for i, want := range slots {
		if got := chooseSentinel([]row{failed, slots[:i+1]}); got != want {
			t.Errorf("chose %s over %s", got.name(), want.name())
		}
	}
	if got := chooseSentinel([]row{failed}); got != nil {
		t.Error("chose a case that has failed")
	}
}

func TestUsualSurvivesASlowHalf(t *testing.T) {
	if got := usual([]float64{200, 210, 100, 205, 101, 190, 102}); got != 101 {
		t.Errorf("usual = %v, want 101", got)
	}
}

const procStat = `cpu  9 9 9 9 9 9 9 9 9 9
cpu1 1 2 4 100 200 8 16 32 1 2
cpu10 5 5 5 5 5 5 5 5 5 5
intr 1 2 3
`

func TestCPUTicks(t *testing.T) {
	if busy, total := cpuTicks(procStat, 1); busy != 63 || total != 363 {
		t.Errorf("cpu1: %v of %v, want 63 of 363", busy, total)
	}
	if _, total := cpuTicks(procStat, 0); total != 0 {
		t.Errorf("an absent CPU has %v ticks", total)
	}
}

func FuzzCPUTicks(f *testing.F) {
	f.Add(procStat, 1)
	f.Add("cpu0 nan -1 1e999", 0)
	f.Fuzz(func(t *testing.T, stat string, cpu int) {
		if busy, total := cpuTicks(stat, cpu); !(0 <= busy && busy <= total) {
			t.Errorf("%v of %v ticks", busy, total)
		}
	})
}

package groups

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

func TestEnabled(t *testing.T) {
	all := []suite.Case{{ID: "plain"}, {ID: "a", Group: "a"}, {ID: "off", Group: "b", Mode: "off"}, {ID: "only", Group: "c", Mode: "only"}}
	for n, want := range map[int]string{3: "plain a", 4: "plain only"} {
		var got []string
		for _, c := range all[:n] {
			if Enabled(all[:n])(c) {
				got = append(got, c.ID)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("of %d cases, %v are enabled, want %s", n, got, want)
		}
	}
}

func TestByCount(t *testing.T) {
	exact := func(id string, count float64) store.Case {
		group, _, _ := strings.Cut(id, ".")
		return store.Case{ID: id, Group: group, Counts: map[string]float64{"Ir": count}, Exact: new(true)}
	}
	unsteady := exact("near.b", 104)
	unsteady.Exact, unsteady.CountSpread = new(false), new(5.0)
	old := exact("clear.old", 1)
	old.Side = store.Was
	run := &store.Run{Cases: []store.Case{
		exact("clear.a", 300), exact("clear.b", 150), old, {ID: "clear.c", Group: "clear", Error: "no"},
		exact("tie.a", 7), exact("tie.b", 7), exact("near.a", 100), unsteady, exact("alone.a", 1),
	}}
	for _, n := range []float64{10, 1000} {
		for _, c := range []store.Case{exact("sized.linear", 100*n), exact("sized.square", n*n)} {
			c.Labels = store.Labels{"n": fmt.Sprint(n)}
			run.Cases = append(run.Cases, c)
		}
	}
	var got []string
	for _, g := range ByCount(run) {
		got = append(got, fmt.Sprintf("%s: %q by %.2f", g.Name, g.Winner, *g.Variants[1].Change))
	}
	want := []string{
		`clear: "clear.b" by 1.00`, `tie: "" by 0.00`, `near: "" by 0.04`,
		`sized n=10: "sized.square n=10" by 9.00`, `sized n=1000: "sized.linear n=1000" by 9.00`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// draw makes 100 samples around each mean. They vary by 5%, and their processes by bias.
func draw(r *rand.Rand, bias float64, means ...float64) (variants []*timings) {
	for i, mean := range means {
		v := &timings{id: fmt.Sprint(i), byProcess: make([][]float64, 10)}
		for p := range v.byProcess {
			level := mean * math.Exp(bias*r.NormFloat64())
			for range 10 {
				v.byProcess[p] = append(v.byProcess[p], level*math.Exp(0.05*r.NormFloat64()))
			}
		}
		variants = append(variants, v)
	}
	return variants
}

func TestCorrectionCoversAllPairs(t *testing.T) {
	// The widest gap has the smallest of six p, so Holm multiplies it by six.
	last := rank(draw(rand.New(rand.NewPCG(1, 2)), 0, 100, 103, 106, 112))[3]
	if factor := *last.P / *last.PRaw; math.Abs(factor-6) > 1e-9 || *last.T <= 0 {
		t.Errorf("p was multiplied by %v, and t is %v", factor, *last.T)
	}
}

func TestNoiseFloorBarsAWinner(t *testing.T) {
	r, o := rand.New(rand.NewPCG(3, 4)), store.DefaultOptions()
	floor := noiseFloor(rank(draw(r, 0, 100, 100, 120)), o.Alpha)
	if math.Abs(floor-0.2) > 0.03 {
		t.Fatalf("the floor is %v, want about 0.2", floor)
	}
	for slower, want := range map[float64]bool{110: true, 140: false} {
		variants := draw(r, 0, 100, slower)
		if why := objection(variants, rank(variants), floor, o); strings.Contains(why, "noise floor") != want || (why != "") != want {
			t.Errorf("100 against %v: %q", slower, why)
		}
	}
}

func TestFalseWinnersAreRare(t *testing.T) {
	r, o := rand.New(rand.NewPCG(5, 6)), store.DefaultOptions()
	const trials = 400
	winners := func(means ...float64) (n int) {
		for range trials {
			if variants := draw(r, 0.05, means...); objection(variants, rank(variants), 0, o) == "" {
				n++
			}
		}
		return n
	}
	// The expected share is alpha at most; this allows two standard errors more.
	if n := winners(100, 100); n > trials*7/100 {
		t.Errorf("%d of %d pairs of identical variants got a winner", n, trials)
	}
	if n := winners(100, 115); n < trials*95/100 {
		t.Errorf("only %d of %d leads of 15%% were named", n, trials)
	}
}

package growth

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// named makes cases from keys such as "sort n=10".
func named(keys ...string) (cases []suite.Case) {
	for _, key := range keys {
		fields := strings.Fields(key)
		c := suite.Case{ID: fields[0], Labels: map[string]string{}}
		for _, label := range fields[1:] {
			name, value, _ := strings.Cut(label, "=")
			c.Labels[name] = value
		}
		cases = append(cases, c)
	}
	return cases
}

func TestCasesAreSortedIntoSeries(t *testing.T) {
	for _, c := range []struct{ keys, by, want string }{
		{"a.mul.64,a.mul.128,a.mul.0,a.add.64", "", "a.mul by bits [64 128]"},
		{"Sort/100,Sort/10", "", "Sort by size [10 100]"},
		{"Sort/n=10/up,Sort/n=1e3/up", "", "Sort/up by n [10 1000]"},
		{"s.10 n=10,s.20 n=20", "", "s by n [10 20]"},
		{"s n=1 o=up,s n=2 o=up,s n=1 o=down,s n=4 o=down", "", "s o=up by n [1 2]; s o=down by n [1 4]"},
		{"s n=1 k=1,s n=2 k=1,s n=1 k=3", "k", "s n=1 by k [1 3]"},
		{"s n=1 k=1,s n=2 k=1,s n=1 k=3", "", "Give --by one of: k, n"},
		{"s n=1,s n=2", "m", `no sizes under "m"`},
		{"s n=1,s n=NaN,s n=inf,s n=1.0", "", "no second size"},
	} {
		cases := named(strings.Split(c.keys, ",")...)
		plan, err := NewPlan(cases, c.by)
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", c.keys, err)
			}
			continue
		}
		var counted []store.Case
		for _, one := range cases {
			counted = append(counted, store.Case{ID: one.ID, Labels: one.Labels, Counts: map[string]float64{"Ir": 5}})
		}
		var got []string
		for _, s := range plan.Fit(counted) {
			var sizes []float64
			for _, p := range s.Points {
				sizes = append(sizes, p.Size)
			}
			got = append(got, fmt.Sprint(s.Name, " by ", s.By, " ", sizes))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: %q, want %s", c.keys, got, c.want)
		}
	}
}

// fitted fits costs by function at the sizes 10, 100 and 1000.
func fitted(t *testing.T, was, now func(n float64) map[string]float64) *Series {
	t.Helper()
	plan, err := NewPlan(named("op.10", "op.100", "op.1000"), "")
	if err != nil {
		t.Fatal(err)
	}
	var cases []store.Case
	for side, costs := range map[string]func(float64) map[string]float64{store.Was: was, "": now} {
		for _, n := range []float64{1000, 10, 100} {
			c := store.Case{ID: fmt.Sprint("op.", n), Side: side, Counts: map[string]float64{}}
			for name, self := range costs(n) {
				c.Counts["Ir"] += self
				c.Functions = append(c.Functions, store.Function{Name: name, Self: self})
			}
			cases = append(cases, c)
		}
	}
	return plan.Fit(cases)[0]
}

func power(factor, exponent float64) func(float64) map[string]float64 {
	return func(n float64) map[string]float64 { return map[string]float64{"f": factor * math.Pow(n, exponent)} }
}

func TestExponents(t *testing.T) {
	s := fitted(t, power(1, 1.585), power(7, 1.585))
	if math.Abs(s.Exponent-1.585) > 1e-9 || math.Abs(s.Last()-1.585) > 1e-9 || s.Misfit > 1e-9 || s.Changed {
		t.Errorf("a constant factor: %+v", s)
	}
	if s = fitted(t, power(100, 1), power(1, 2)); !s.Changed || math.Abs(s.Was.Exponent-1) > 1e-9 {
		t.Errorf("linear to quadratic: %+v", s)
	}
}

func TestFunctionsTakeOverAndEnter(t *testing.T) {
	s := fitted(t, func(float64) map[string]float64 { return nil }, func(n float64) map[string]float64 {
		if n < 1000 {
			return map[string]float64{"setup": 50, "loop": n}
		}
		return map[string]float64{"setup": 50, "loop": n, "split": 448, "trifle": 2}
	})
	var got []string
	for _, p := range s.Points {
		got = append(got, fmt.Sprint(p.Function, " ", p.TakesOver, " ", p.Enters))
	}
	if want := []string{"setup false []", "loop true []", "loop false [split]"}; !slices.Equal(got, want) {
		t.Errorf("points %q, want %q", got, want)
	}
	// The counts are 60, 150 and 1,500. The middle one is half the mean of the
	// others, and the line takes up a third of that gap.
	if math.Abs(s.Last()-1) > 1e-9 || math.Abs(s.Exponent-math.Log10(5)) > 1e-9 || math.Abs(s.Misfit-(math.Cbrt(4)-1)) > 1e-9 || s.Was != nil {
		t.Errorf("%+v", s)
	}
}

func TestNetExponentIgnoresAFixedCost(t *testing.T) {
	for _, k := range []float64{0.5, 1, 1.585, 3} {
		var points [3]Point
		for i, size := range []float64{10, 30, 200} {
			points[i] = Point{Size: size, Count: 500 + 20*math.Pow(size, k)}
		}
		if got := netExponent(points); math.Abs(got-k) > 0.001 {
			t.Errorf("got %v, want %v", got, k)
		}
	}
	if got := netExponent([3]Point{{Size: 1, Count: 1000}, {Size: 2, Count: 1001}, {Size: 4, Count: 1009}}); got != 0 {
		t.Errorf("a nearly flat count has the exponent %v", got)
	}
}

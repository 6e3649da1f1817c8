package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/store"
)

// answers reads "name=JSON". A name that ends in ' is a baseline's.
func answers(t *testing.T, texts ...string) (all []answer) {
	for _, text := range texts {
		name, data, _ := strings.Cut(text, "=")
		result, err := agree.Parse([]byte(data))
		if err != nil {
			t.Fatal(err)
		}
		name, old := strings.CutSuffix(name, "'")
		all = append(all, answer{backend: name, name: Subject{backend.Target{Backend: &backend.Backend{Name: name}}, old}.name(), result: result, baseline: old})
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
		checks := judge(all)
		for i, a := range all {
			if got := checks[i]; got.Status != test.status || got.Detail != test.detail {
				t.Errorf("%v: %s is %s, %q; want %s, %q", test.answers, a.name, got.Status, got.Detail, test.status, test.detail)
			}
		}
	}
}

func TestRadiusRatioIsToTheFirstBackend(t *testing.T) {
	all := judge(answers(t, ball("a", 0, 4), ball("b", 1, 12), ball("c", 1, 1)))
	if a, b, c := all[0].RadiusRatio, all[1].RadiusRatio, all[2].RadiusRatio; a != nil || *b != 3 || *c != 0.25 {
		t.Errorf("ratios %v, %v, %v; want none, 3, 0.25", a, *b, *c)
	}
}

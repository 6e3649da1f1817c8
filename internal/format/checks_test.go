package format

import (
	"reflect"
	"strings"
	"testing"

	"github.com/attrib/attrib/store"
)

func TestRadiusRatiosRunAsTheTimesDo(t *testing.T) {
	ball := func(id, backend string, ratio *float64) store.Case {
		return store.Case{ID: id, Backend: backend, Check: &store.Check{Status: store.Agrees, RadiusRatio: ratio}}
	}
	// The reference's ball is four times as wide, and the subject lacks b.
	got := RadiusRatios([]store.Case{ball("a", "mine", nil), ball("a", "arb", new(4.0)), ball("b", "arb", nil), ball("b", "flint", new(0.5))})
	want := []Radii{{"mine / arb", map[string]float64{"a": 0.25}}, {"arb / flint", map[string]float64{"b": 2}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryCaseIsSaidOnlyWhenTrue(t *testing.T) {
	noted := []store.Case{{ID: "a", Notes: []string{"n"}}, {ID: "b", Notes: []string{"n"}}, {ID: "c", Notes: []string{"n"}}}
	more := append(noted[:3:3], store.Case{ID: "d", Error: "died"})
	got := [3]string{CaseNotes(noted)[0], CaseNotes(more)[0], NotesAmong(noted, more)[0]}
	if want := [3]string{"every case: n", "a, b and 1 more: n", "a, b and 1 more: n"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongIDsStayDistinct(t *testing.T) {
	long := func(middle string) string {
		return "head" + strings.Repeat("é", 5000) + middle + strings.Repeat("é", 5000) + "tail"
	}
	a, b := ID(long("a")), ID(long("b"))
	if a == b || len([]rune(a)) > 120 || !strings.HasPrefix(a, "head") || !strings.Contains(a, "tail") || ID("a.b") != "a.b" {
		t.Errorf("got %q and %q", a, b)
	}
}

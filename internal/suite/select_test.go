package suite

import (
	"slices"
	"strings"
	"testing"
)

func TestCasesWithExclusions(t *testing.T) {
	for patterns, want := range map[string]string{
		"":              "a.x a.y b.x",
		"a.*":           "a.x a.y",
		"a.* !*.y":      "a.x",
		"!*.y a.*":      "a.x",
		"!a.x":          "a.y b.x",
		"!a.* !b.* a.x": "",
	} {
		has := Backend{Cases: strings.Fields(patterns)}.Has()
		got := slices.DeleteFunc([]string{"a.x", "a.y", "b.x"}, func(id string) bool { return !has(id) })
		if strings.Join(got, " ") != want {
			t.Errorf("%q selects %q, want %q", patterns, got, want)
		}
	}
}

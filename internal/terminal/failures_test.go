package terminal

import (
	"strings"
	"testing"
)

func TestACauseIsPrintedOnce(t *testing.T) {
	var out strings.Builder
	New(&out).failed([]failure{{"a", "died, at `calls 0 1`"}, {"fine", ""}, {"b", "hung"}, {"c", "died, at `more 20`"}})
	if want := "\na, c: died, at `calls 0 1`\n\nb: hung\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

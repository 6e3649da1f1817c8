package command

import (
	"strings"
	"testing"
)

func TestValgrindMovesInsideTheRunner(t *testing.T) {
	for line, want := range map[string][2]string{
		"prog":                                {"self " + runnerArg, ""},
		"observe prog prog":                   {"observe self self " + runnerArg, ""},
		"vg --tool=callgrind -q prog":         {"self " + runnerArg, "vg --tool=callgrind -q"},
		"observe vg vg --tool=callgrind prog": {"observe self self " + runnerArg, "vg --tool=callgrind"},
	} {
		runner, valgrind := withRunner(strings.Fields(line), "self")
		if got := [2]string{strings.Join(runner, " "), strings.Join(valgrind, " ")}; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

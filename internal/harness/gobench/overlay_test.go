package gobench

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/build/gotool"
)

// Profiles point into the real sources, so a patch must move no line.
func TestPatchesApplyAndKeepLines(t *testing.T) {
	tc, err := gotool.Request{}.Toolchain(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	steady, err := gotool.SteadyRuntime(tc)
	if err != nil {
		t.Fatal(err)
	}
	patched, err := gotool.Patched(tc, "testing", testingAddition, testingPatches)
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(patched, steady)
	for path, text := range patched {
		original, err := os.ReadFile(path)
		if err == nil && (text == string(original) || strings.Count(text, "\n") != strings.Count(string(original), "\n")) {
			t.Errorf("%s: the patches do not apply, or move lines", path)
		}
	}
}

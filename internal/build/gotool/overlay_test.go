package gotool

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An optional patch that silently stopped applying would bring noise back.
func TestEveryRuntimePatchApplies(t *testing.T) {
	tc, err := Request{}.Toolchain(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range runtimePatches {
		text, _ := os.ReadFile(filepath.Join(tc["GOROOT"], "src", "runtime", p.File))
		if p.isFor(tc) && !strings.Contains(string(text), p.Old) {
			t.Errorf("%s: the patch at %q does not apply", p.File, p.Old)
		}
	}
}

func TestUnknownToolchain(t *testing.T) {
	tc := Toolchain{"GOROOT": t.TempDir(), "GOVERSION": "go1.99"}
	dir := filepath.Join(tc["GOROOT"], "src", "testing")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "benchmark.go"), []byte("package testing\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Patched(tc, "testing", "", []Patch{After("benchmark.go", "func (b *B) runN(n int) {", "")}); err == nil || !strings.Contains(err.Error(), "package testing as it is in go1.99") {
		t.Errorf("got %v", err)
	}
	if err := (Toolchain{"GOVERSION": "go1.20.3"}).Usable(); err == nil {
		t.Error("Go 1.20 was accepted")
	}
}

func TestCountEnvKeepsTheUsersSettings(t *testing.T) {
	env := CountEnv([]string{"GODEBUG=panicnil=1", "GOMEMLIMIT=9GiB"})
	has := func(prefix string) bool {
		return slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	}
	if !has("GODEBUG=panicnil=1,asyncpreemptoff=1") || has("GOMEMLIMIT=") {
		t.Errorf("got %q", env)
	}
}

func TestPatchesForVersions(t *testing.T) {
	early, late := Patch{Before: "go1.27"}, Patch{Since: "go1.27"}
	for name, wantLate := range map[string]bool{
		"go1.26.8": false, "go1.26.1 X:nodwarf5": false, "go1.26.1-X:nodwarf5": false,
		"go1.27rc1": true, "go1.27.5": true, "devel go1.28-abcdef": true,
	} {
		tc := Toolchain{"GOVERSION": name}
		if late.isFor(tc) != wantLate || early.isFor(tc) == wantLate {
			t.Errorf("%s gets the wrong patch", name)
		}
	}
}

// A build falls back to Go's own runtime if this fails, and shows no compiler's error.
func TestSteadyRuntimeCompiles(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the runtime")
	}
	r := Request{Package: "../../../worker/kit/testdata/workers/go"}
	tc, err := r.Toolchain(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	steady, err := SteadyRuntime(tc)
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Compile(t.Context(), steady, filepath.Join(t.TempDir(), "worker")); err != nil {
		t.Fatal(err)
	}
}

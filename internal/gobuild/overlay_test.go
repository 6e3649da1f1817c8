package gobuild

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Profiles point into the real sources, so a patch must move no line.
func TestPatchesApplyAndKeepLines(t *testing.T) {
	tc, err := Request{}.toolchain(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if within(tc["GOMODCACHE"], tc["GOROOT"]) {
		t.Skip("a downloaded toolchain takes no overlay")
	}
	for pkg, patches := range map[string][]patch{"runtime": runtimePatches, "testing": testingPatches} {
		o, err := patched(tc, pkg, patches)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range patches {
			path := filepath.Join(tc["GOROOT"], "src", pkg, p.file)
			text, _ := os.ReadFile(path)
			if !strings.Contains(string(text), p.old) || strings.Count(o[path], "\n") != strings.Count(string(text), "\n") {
				t.Errorf("%s: the patch at %q does not apply, or moves lines", path, p.old)
			}
		}
	}
}

func TestUnknownToolchain(t *testing.T) {
	tc := toolchain{"GOROOT": t.TempDir(), "GOVERSION": "go1.99"}
	dir := filepath.Join(tc["GOROOT"], "src", "testing")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "benchmark.go"), []byte("package testing\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := patched(tc, "testing", testingPatches); err == nil || !strings.Contains(err.Error(), "package testing as it is in go1.99") {
		t.Errorf("got %v", err)
	}
	if err := (toolchain{"GOVERSION": "go1.20.3"}).usable(false); err == nil {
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

// Package testenv tells tests what the machine has. A missing tool skips a
// test on a developer's machine and fails it in CI. Under -short, a test that
// needs more than git and the shell's utilities is skipped everywhere.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// InCI reports whether missing tools are failures.
func InCI() bool { return os.Getenv("CI") != "" }

// Long reports whether tests should also take the samples that are too slow for every change, as under scripts/test --long.
func Long() bool { return os.Getenv("ATTRIB_LONG_TESTS") != "" }

// basics are the programs that a test may run under -short.
var basics = []string{"git", "sh", "head", "setsid", "yes"}

// LeftOut reports whether -short leaves out the tests that need a program.
func LeftOut(program string) bool {
	return testing.Short() && !slices.Contains(basics, program)
}

// Need skips or fails the test unless every program is on the PATH. A test
// that compiles Go needs "go".
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if LeftOut(program) {
			t.Skipf("-short runs no %s", program)
		}
		if _, err := exec.LookPath(program); err != nil {
			missing(t, program)
		}
	}
}

func missing(t testing.TB, what string) {
	t.Helper()
	if InCI() {
		t.Fatalf("%s is missing; scripts/test installs it", what)
	}
	t.Skipf("%s is missing; scripts/test installs it", what)
}

// ToolsDir is where scripts/test keeps the environments that it takes from
// conda-forge: valgrind, python and lint.
func ToolsDir() string {
	if dir := os.Getenv("ATTRIB_TOOLS"); dir != "" {
		return dir
	}
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "attrib-tools")
}

// Tools returns the bin folder of one environment under ToolsDir.
func Tools(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short does not use the %s environment", name)
	}
	bin := filepath.Join(ToolsDir(), name, "bin")
	if _, err := os.Stat(bin); err != nil {
		missing(t, bin)
	}
	return bin
}

// Root returns the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// FirstRelease is the commit whose formats and kits every later one must accept.
const FirstRelease = "a45dfd588d3dfb6907d05ec26e99751b4e933918"

// HasFirstRelease reports whether git can give that commit's files. It cannot
// in a shallow clone or a source archive.
func HasFirstRelease() bool {
	return exec.Command("git", "-C", Root(), "cat-file", "-e", FirstRelease).Run() == nil
}

// SharedDir is an optional folder of third-party sample files beside the checkout.
func SharedDir() string { return filepath.Join(Root(), "..", "shared") }

// Shared returns a path under SharedDir, and skips the test if it is absent.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(append([]string{SharedDir()}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no sample files at %s", path)
	}
	return path
}

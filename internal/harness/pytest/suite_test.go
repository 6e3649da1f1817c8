package pytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
)

func TestTheHarnessIsTheBenchmarksAndNotTheCode(t *testing.T) {
	t.Chdir(t.TempDir())
	const benchmark = "def test_it(\n    self, benchmark):\n"
	for name, text := range map[string]string{
		"conftest.py": "", "pkg/code.py": benchmark, "pkg/benchmark_tools.py": "def run(benchmark):", "pkg/test_plain.py": "def test_it():",
		"pkg/tests/test_[a].py": benchmark, "pkg/tests/conftest.py": "", "pkg/env/pyvenv.cfg": "", "pkg/env/test_b.py": benchmark,
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{"pkg/tests/conftest.py", `pkg/tests/test_\[a\].py`, "conftest.py"}
	if got := benchmarkFiles("pkg"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThePluginIsTyped(t *testing.T) {
	python := filepath.Join(testenv.Tools(t, "pytest"), "python")
	cmd := exec.Command(filepath.Join(testenv.Tools(t, "python"), "mypy"), "--strict", "--cache-dir="+t.TempDir(), "--python-executable="+python, "attrib_pytest.py")
	cmd.Env = append(os.Environ(), "MYPYPATH="+filepath.Join(testenv.Root(), "worker", "kit", "python"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("mypy: %v\n%s", err, out)
	}
}

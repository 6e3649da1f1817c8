package kit_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
)

func TestPythonIsTypedAndClean(t *testing.T) {
	bin := testenv.Tools(t, "python")
	for _, args := range [][]string{
		{"ruff", "check", "--no-cache", "--target-version=py39"},
		{"mypy", "--strict", "--cache-dir=" + t.TempDir()},
	} {
		cmd := exec.Command(filepath.Join(bin, args[0]), append(args[1:], "python/attrib.py", "../../examples/python/bench/worker.py")...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", args[0], err, out)
		}
	}
}

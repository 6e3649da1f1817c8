package valgrind

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/host/proc"
)

// A limit of a billion takes privileges, so a low cap stands in. The test runs itself
// again, since Go notes the user's limit as it starts.
func TestOpenFilesAreCappedButNeverRaised(t *testing.T) {
	if want := os.Getenv("WANT_OPEN_FILES"); want != "" {
		defer proc.Cleanup()
		if err := capOpenFiles(t.Context(), 200); err != nil {
			t.Fatal(err)
		}
		if got, err := exec.Command("sh", "-c", "ulimit -n").Output(); strings.TrimSpace(string(got)) != want {
			t.Errorf("a child has %s, %v; want %s", got, err, want)
		}
		return
	}
	for users, want := range map[string]string{"100": "100", "900": "200"} {
		cmd := exec.Command("sh", "-c", `ulimit -Sn "$0" && exec "$@"`, users, os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "WANT_OPEN_FILES="+want)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("under %s: %v\n%s", users, err, out)
		}
	}
}

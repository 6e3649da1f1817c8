package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/attrib/attrib/internal/host/observe"
	"github.com/attrib/attrib/internal/testenv"
)

// TestRoutes plants one regression by each route in testdata/routes.txtar,
// whose first lines say how a route is written. The sizes come from a fixed seed.
func TestRoutes(t *testing.T) {
	testenv.Need(t, "valgrind", "git", "bash", "cc")
	if err := observe.Available(); err != nil || !observe.CanTurn {
		t.Skipf("paths cannot be turned here: %v", err)
	}
	archive, err := txtar.ParseFile("testdata/routes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	home, _ := os.UserHomeDir()
	library, routes := archive.Files[0], archive.Files[1:]
	random := rand.New(rand.NewPCG(14, 1))
	for _, route := range routes {
		small := 100 + random.IntN(100)
		large := small * (2 + random.IntN(7))
		if bytes.HasPrefix(route.Data, []byte("# long\n")) && !testenv.Long() {
			continue
		}
		t.Run(route.Name, func(t *testing.T) {
			t.Parallel()
			if needs := regexp.MustCompile(`(?m)^# needs (.*)`).FindSubmatch(route.Data); needs != nil {
				testenv.Need(t, strings.Fields(string(needs[1]))...)
			}
			dir, _ := filepath.EvalSymlinks(t.TempDir())
			cmd := exec.Command("bash", "-ec", string(library.Data)+string(route.Data))
			cmd.Env = []string{
				"PATH=" + os.Getenv("PATH"), "T=" + dir, "HOME=" + dir + "/home", fmt.Sprint("SMALL=", small), fmt.Sprint("LARGE=", large),
				"GOCACHE=" + strings.TrimSpace(string(goCache)), "RUSTUP_HOME=" + home + "/.rustup", "PYENV_ROOT=" + home + "/.pyenv",
			}
			out, err := cmd.CombinedOutput()
			if _, failed := errors.AsType[*exec.ExitError](err); failed {
				t.Errorf("%v\n%s", err, out)
			} else if err != nil {
				t.Fatal(err)
			}
		})
	}
}

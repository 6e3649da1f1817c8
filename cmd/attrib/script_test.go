package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/attrib/attrib/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"attrib": main})
}

var updateGolden = flag.Bool("update", false, "rewrite the transcripts in testdata/golden, and the files that scripts compare with")

// TestScript runs testdata/script/*.txtar, and for a long test testdata/long/*.txtar too.
// Beyond testscript's own, scripts have:
//
//	[valgrind], [cc], [lua5.4]…   whether that program is there; in CI it must be, and under -short only git and sh are
//	[history], $FIRST             the checkout holds the first release; that commit
//	[pmu], [shared], [root]       hardware counters; the sample files; uid 0
//	[perfevents]                  perf is there, and the kernel allows its events
//	[newvalgrind], [newperf]      the same for $TOOLS/valgrind/bin/valgrind and $TOOLS/perf/bin/perf
//	[oldpytest], [newpytest]      pytest-benchmark for /usr/bin/python3; the environment $TOOLS/pytest
//	[googlebench], [catch2], [criterion], [divan], [newframeworks]   Debian's copy of one; the newest C++ ones, in $TOOLS/frameworks
//	$REPO, $SHARED, $TOOLS        the checkout; the sample files; testenv.ToolsDir
//	status N COMMAND…             run a command that must exit with N
//	json FILE PATH OP VALUE       check one value of a JSON file (or of stdout)
func TestScript(t *testing.T) {
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	goDirs := strings.Split(string(goEnv), "\n")
	home, _ := os.UserHomeDir()
	scripts, _ := filepath.Glob("testdata/script/*.txtar")
	if testenv.Long() {
		long, _ := filepath.Glob("testdata/long/*.txtar")
		scripts = append(long, scripts...)
	}
	testscript.Run(t, testscript.Params{
		Files:         scripts,
		UpdateScripts: *updateGolden,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars,
				"HOME="+filepath.Join(env.WorkDir, ".home"), "ATTRIB_CACHE="+filepath.Join(env.WorkDir, ".home", "cache"),
				// A script that counts twice wants to see that counts repeat, and not that they are remembered.
				"ATTRIB_FRESH=1",
				// On a busy machine, any command can take long enough for a line of progress.
				"ATTRIB_PROGRESS=off",
				"GOCACHE="+goDirs[0], "GOMODCACHE="+goDirs[1], "GOFLAGS=-buildvcs=false",
				"RUSTUP_HOME="+filepath.Join(home, ".rustup"), "PYENV_ROOT="+filepath.Join(home, ".pyenv"),
				"REPO="+testenv.Root(), "SHARED="+testenv.SharedDir(), "TOOLS="+testenv.ToolsDir(), "FIRST="+testenv.FirstRelease,
				"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
				"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
			return os.Mkdir(filepath.Join(env.WorkDir, ".home"), 0o777)
		},
		Condition: condition,
		Cmds:      map[string]func(*testscript.TestScript, bool, []string){"status": statusCmd, "json": jsonCmd},
	})
}

func condition(name string) (bool, error) {
	switch name {
	case "root":
		return os.Getuid() == 0, nil
	case "shared":
		_, err := os.Stat(testenv.SharedDir())
		return err == nil, nil
	case "history":
		return testenv.HasFirstRelease(), nil
	}
	if testenv.LeftOut(name) {
		return false, nil
	}
	switch name {
	case "newvalgrind":
		name = filepath.Join(testenv.ToolsDir(), "valgrind", "bin", "valgrind")
	case "googlebench", "catch2", "criterion", "divan", "newframeworks":
		return hasFramework(name)
	case "newperf":
		name = filepath.Join(testenv.ToolsDir(), "perf", "bin", "perf")
	case "newpytest":
		name = filepath.Join(testenv.ToolsDir(), "pytest", "bin", "pytest")
	case "oldpytest":
		return testenv.InCI() || exec.Command("/usr/bin/python3", "-c", "import pytest_benchmark, pytest_asyncio").Run() == nil, nil
	case "perfevents":
		return testenv.InCI() || exec.Command("perf", "stat", "-e", "task-clock:u", "true").Run() == nil, nil
	case "pmu":
		out, err := exec.Command("perf", "stat", "-x,", "-e", "instructions:u", "true").CombinedOutput()
		return runtime.GOOS == "linux" && err == nil && !strings.Contains(string(out), "<not "), nil
	}
	_, err := exec.LookPath(name)
	if err != nil && testenv.InCI() {
		return false, fmt.Errorf("%s is missing; scripts/test installs it", name)
	}
	return err == nil, nil
}

func statusCmd(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: status N COMMAND…")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// jsonCmd checks the value at a dotted PATH, in which # is an array's length.
// OP is == or != on its text, or < or > on its number. A missing value reads
// "absent". A VALUE of @FILE is the value at the same PATH in that file.
func jsonCmd(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 4 {
		ts.Fatalf("usage: json FILE PATH OP VALUE")
	}
	got, want := jsonAt(ts, args[0], args[1]), args[3]
	if other, ok := strings.CutPrefix(want, "@"); ok {
		if want = jsonAt(ts, other, args[1]); want == "absent" {
			ts.Fatalf("%s has no %s", other, args[1])
		}
	}
	x, errX := strconv.ParseFloat(got, 64)
	y, errY := strconv.ParseFloat(want, 64)
	numbers := errX == nil && errY == nil
	holds := map[string]bool{"==": got == want, "!=": got != want, "<": numbers && x < y, ">": numbers && x > y}
	if !holds[args[2]] {
		ts.Fatalf("%s is %s, want %s %s", args[1], got, args[2], want)
	}
}

func jsonAt(ts *testscript.TestScript, file, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &value))
	for key := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			value = nil
			if i, err := strconv.Atoi(key); err == nil && i < len(parent) {
				value = parent[i]
			} else if key == "#" {
				value = len(parent)
			}
		default:
			value = nil
		}
	}
	if value == nil {
		return "absent"
	}
	if text, ok := value.(string); ok {
		return text
	}
	text, err := json.Marshal(value)
	ts.Check(err)
	return string(text)
}

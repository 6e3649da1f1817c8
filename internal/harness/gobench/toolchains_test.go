package gobench

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/testenv"
)

// The oldest and the newest Go with exact counts. The go command downloads them,
// which is the harder case. Only the binary for counting is built, since each
// build compiles the standard library and the other has no patches.
func TestToolchains(t *testing.T) {
	testenv.Need(t, "valgrind")
	toolchains := []string{"local"}
	if testenv.Long() {
		toolchains = append(toolchains, "go1.24.0", "go1.27.5")
	}
	for _, name := range toolchains {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gotool.Request{Dir: "testdata/maps", Package: ".", Env: []string{"GOTOOLCHAIN=" + name}, Test: true}
			tc, err := r.Toolchain(t.Context())
			if err != nil && !testenv.InCI() {
				t.Skip(err)
			}
			if err != nil {
				t.Fatal(err)
			}
			out := buildForCounting(t, r, tc)
			usual := countRuns(t, out)
			if again := countRuns(t, out, "UNRELATED=three"); again != usual {
				t.Errorf("the counts are %v, but with unrelated maps %v", usual, again)
			}
			varied := countRuns(t, out, "ATTRIB_VARIATION=1")
			if varied[0] == usual[0] || varied[1] != usual[1] {
				t.Errorf("the counts are %v, and in a variation %v; only that of the maps should differ", usual, varied)
			}
		})
	}
}

func buildForCounting(t *testing.T, r gotool.Request, tc gotool.Toolchain) (out string) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	packages, err := r.List(t.Context(), nil, r.Package)
	must(err)
	benchmarks, err := benchmarksIn(packages[0])
	must(err)
	o, err := gotool.SteadyRuntime(tc)
	must(err)
	timers, err := gotool.Patched(tc, "testing", testingAddition, testingPatches)
	must(err)
	maps.Copy(o, timers)
	maps.Copy(o, server(packages[0], benchmarks, allHooks))
	out = t.TempDir()
	must(r.Compile(t.Context(), o, filepath.Join(out, gotool.CountName)))
	must(os.WriteFile(filepath.Join(out, casesFile), []byte("BenchmarkMaps\nBenchmarkRandomInput\n"), 0o666))
	return out
}

// countRuns returns, for each benchmark, the instructions of the package's own
// functions, maps and sorting in its third run, as Callgrind wrote them.
func countRuns(t *testing.T, out string, env ...string) (counts [2]int) {
	dumps := filepath.Join(t.TempDir(), "dump")
	cmd := exec.Command("valgrind", "--tool=callgrind", "--quiet", "--instr-atstart=no", "--compress-strings=no",
		"--callgrind-out-file="+dumps, filepath.Join(out, gotool.CountName), testFlag, benchFlag)
	cmd.Env = append(append(gotool.CountEnv(nil), "ATTRIB_MARK=1", "ATTRIB_OUT_DIR="+out), env...)
	cmd.Stdin = strings.NewReader("calls 0 1\nmore 5\nmore 5\ncalls 1 1\nmore 5\nmore 5\n")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	wanted := regexp.MustCompile(`^fn=(.*maps\.|runtime\.map|sort\.|slices\.)`)
	for i := range counts {
		text, err := os.ReadFile(fmt.Sprint(dumps, ".", 3*(i+1)))
		if err != nil {
			t.Fatal(err)
		}
		inWanted, previous := false, ""
		for line := range strings.Lines(string(text)) {
			if strings.HasPrefix(line, "fn=") {
				inWanted = wanted.MatchString(line)
			}
			var position string
			var cost int
			// The line after a call holds the callee's cost.
			if _, err := fmt.Sscan(line, &position, &cost); err == nil && inWanted && !strings.ContainsAny(position, "=:") && !strings.HasPrefix(previous, "calls=") {
				counts[i] += cost
			}
			previous = line
		}
		if counts[i] == 0 {
			t.Fatalf("benchmark %d has no count", i)
		}
	}
	return counts
}

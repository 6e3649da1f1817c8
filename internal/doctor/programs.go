package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/host/release"
	"github.com/attrib/attrib/perfctr"
)

func checkValgrind(ctx context.Context) Check {
	tool, err := valgrind.Find(ctx)
	if err != nil {
		return Check{"Valgrind", Missing, absence("valgrind"), "exact counts and profiles, and --stalls; --engine perf works without it", "sudo apt-get install valgrind"}
	}
	return judgeValgrind(tool.Version)
}

func judgeValgrind(version string) Check {
	switch {
	case release.Before(version, valgrind.Oldest):
		return Check{"Valgrind", Old, version + "; attrib is tested from " + valgrind.Oldest, "perhaps lines and names in the output of today's compilers, or counts altogether", valgrind.Newer}
	case release.Before(version, valgrind.ReadsZstd):
		version += "; debug sections compressed with zstd need " + valgrind.ReadsZstd
	}
	return Check{Name: "Valgrind", Status: OK, Found: version}
}

func checkPerf(ctx context.Context, cores perfctr.Cores) Check {
	const lost = "sampled profiles and --stalls; count --engine perf works without it"
	const other = "conda install -c conda-forge linux-perf, which works with any kernel"
	tool, err := sampling.Find(ctx)
	if err != nil {
		return Check{"perf", Missing, absence("perf"), lost, sampling.Install}
	}
	if release.Before(tool.Version, sampling.Oldest) {
		return Check{"perf", Old, tool.Version + "; attrib needs " + sampling.Oldest, lost, other}
	}
	event, err := sampling.Event(cores)
	if err != nil {
		return Check{Name: "perf", Status: Unknown, Found: tool.Version + "; cannot be tried without perf events"}
	}
	if err := trySampling(ctx, tool, event); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return Check{"perf", Missing, tool.Version + "; " + cause, lost, other}
	}
	return Check{Name: "perf", Status: OK, Found: tool.Version + "; a trial's samples were read"}
}

// trySampling samples this process, since a version does not tell whether perf can
// unwind, nor whether it prints what attrib takes it to.
func trySampling(ctx context.Context, tool *sampling.Tool, event string) error {
	recording, err := tool.During(ctx, os.Getpid(), sampling.Options{Event: event, Frequency: 997}, func() error {
		// A number of rounds, unlike a time, gives enough samples on a busy machine too.
		for range 1_000_000 {
			_ = time.Now()
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, stack := range recording.Stacks {
		if len(stack.Frames) > 0 {
			return nil
		}
	}
	return fmt.Errorf("none of a trial's %d samples has a stack, as when perf is built without libunwind and libdw", recording.Samples())
}

// absence says why a program could not be used.
func absence(program string) string {
	if path, err := exec.LookPath(program); err == nil {
		return path + " does not run"
	}
	return "not on the PATH"
}

// A program is a compiler or other tool that some suites need.
type program struct {
	name, versionArg string
	oldest           string // empty if any will do
	lost, fix        string
}

// Debian 12's own Go and Rust are too old, so their makers' are advised.
var programs = []program{
	{"cc", "--version", "", "C workers, the embedded suite's among them", "sudo apt-get install build-essential"},
	{"c++", "--version", "", "C++ workers", "sudo apt-get install build-essential"},
	{"go", "version", "1.21", "Go workers and --go", "install the current Go from https://go.dev/dl/"},
	{"cargo", "--version", "1.82", "Rust workers", "install rustup from https://rustup.rs, then: rustup default stable && rustup update"},
	{"python3", "--version", "3.9", "Python workers", "sudo apt-get install python3; where that is older than 3.9: conda install -c conda-forge python"},
	{"git", "--version", "", "--baseline, bisect and differential", "sudo apt-get install git"},
}

// versionLimit keeps a toolchain manager that starts a download from holding up the rest.
const versionLimit = 20 * time.Second

func (p program) check(ctx context.Context) Check {
	ctx, cancel := context.WithTimeout(ctx, versionLimit)
	defer cancel()
	var out strings.Builder
	cmd := exec.Command(p.name, p.versionArg)
	cmd.Stdout = &out
	if proc.Run(ctx, cmd) != nil {
		return Check{p.name, Missing, absence(p.name), p.lost, p.fix}
	}
	version, _, _ := strings.Cut(out.String(), "\n")
	return p.judge(version)
}

// exactGo is the first Go whose runtime attrib can make repeat itself.
const exactGo = "1.24"

func (p program) judge(version string) Check {
	switch {
	case p.oldest != "" && release.Before(version, p.oldest):
		return Check{p.name, Old, version + "; attrib needs " + p.oldest, p.lost, p.fix}
	case p.name == "go" && release.Before(version, exactGo):
		return Check{p.name, Old, version + "; exact counts need " + exactGo, "exact counts of Go code, which then have a spread", p.fix}
	}
	return Check{Name: p.name, Status: OK, Found: version}
}

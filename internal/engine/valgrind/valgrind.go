// Package valgrind finds Valgrind, gives it the options under which counts
// repeat, and explains its failures.
package valgrind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/host/release"
)

// Oldest is the oldest Valgrind that attrib is tested with.
const Oldest = "3.19"

// Newer is how to get a current Valgrind on any distribution.
const Newer = "conda install -c conda-forge valgrind, or build it from valgrind.org"

// ErrMissing is the error when Valgrind is not on the PATH.
var ErrMissing = errors.New("counting needs Valgrind, which is not on the PATH.\n" +
	"Install it (sudo apt-get install valgrind, or dnf, pacman or conda-forge), or use --engine perf")

// A Tool is an installed Valgrind.
type Tool struct {
	Path    string
	Version string // such as "3.19.0"
	// Extra holds the user's own options, which come after attrib's and overrule them.
	Extra []string
}

// Find returns the Valgrind on the PATH, to be run with the user's extra options.
// It lowers an open-file limit that Valgrind cannot start under.
func Find(ctx context.Context, extra ...string) (*Tool, error) {
	if err := CheckOptions(extra); err != nil {
		return nil, err
	}
	path, err := exec.LookPath("valgrind")
	if err != nil {
		return nil, ErrMissing
	}
	// Debian's is a script that adds variables, the working folder among them.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		if binary, err := exec.LookPath(target + ".bin"); err == nil {
			path = binary
		}
	}
	var out bytes.Buffer
	var complaint proc.Tail
	cmd := exec.Command(path, "--tool=callgrind", "--command-line-only=yes", "--version")
	cmd.Stdout, cmd.Stderr = &out, &complaint
	if err := proc.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("%s does not run: %w\n%s\nInstall Valgrind again, or use --engine perf", path, err, complaint.Lines(5))
	}
	if err := capOpenFiles(ctx, mostOpenFiles); err != nil {
		return nil, err
	}
	t := &Tool{Path: path, Version: strings.TrimPrefix(strings.TrimSpace(out.String()), "valgrind-"), Extra: extra}
	if err := t.tryExtra(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// Env returns the variables that Valgrind itself needs from the caller's environment.
func (t *Tool) Env() []string {
	if lib, set := os.LookupEnv("VALGRIND_LIB"); set {
		return []string{"VALGRIND_LIB=" + lib}
	}
	return nil
}

// Offline returns the variables to add to a command's environment so that Valgrind
// asks no debuginfod server. Many distributions name one in every login shell.
func (t *Tool) Offline() []string {
	if t.hasDebuginfodOption() || os.Getenv("DEBUGINFOD_URLS") == "" {
		return nil
	}
	return []string{"DEBUGINFOD_URLS="}
}

func (t *Tool) hasDebuginfodOption() bool { return !release.Before(t.Version, "3.20") }

// DefaultDepth is how many callers a stack has unless the user says otherwise.
const DefaultDepth = 64

// Options say what Callgrind records.
type Options struct {
	Depth    int  // callers in each stack
	CacheSim bool // cache and branch events too
	Threads  int  // room for so many threads; 0 is Valgrind's default
}

// Args returns the start of a command line that runs Callgrind with true
// stacks and writes dumps to out, in which %p stands for the process id.
func (t *Tool) Args(o Options, out string) []string {
	args := []string{
		t.Path, "--tool=callgrind", "--command-line-only=yes", "--quiet", "--sigill-diagnostics=yes",
		"--run-libc-freeres=no", "--run-cxx-freeres=no", "--fair-sched=try", "--callgrind-out-file=" + out,
		"--separate-callers=" + strconv.Itoa(o.Depth), "--separate-recs=1", "--dump-instr=yes",
		// Callers are joined by quotes, which demangled Rust names hold too.
		"--demangle=no",
	}
	if o.CacheSim {
		// By default Valgrind copies the caches of the machine that it runs on.
		args = append(args, "--cache-sim=yes", "--branch-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")
	}
	if o.Threads > 0 {
		args = append(args, "--max-threads="+strconv.Itoa(o.Threads))
	}
	if size := mainStack(stackLimit()); size > 0 {
		args = append(args, "--main-stacksize="+strconv.FormatUint(size, 10))
	}
	if t.hasDebuginfodOption() {
		args = append(args, "--enable-debuginfod=no")
	}
	args = append(args, t.Extra...)
	if len(t.Extra) > 0 && !o.CacheSim {
		// An option that sizes one cache would turn the simulation on, with this machine's other caches.
		args = append(args, "--cache-sim=no")
	}
	return args
}

// EstimatedCycles weighs the events of a cache simulation as other tools do:
// 1 for a hit in the first level, 5 in the last, and 35 in memory.
func EstimatedCycles(counts map[string]float64) (cycles float64, ok bool) {
	if _, ok := counts["DLmw"]; !ok {
		return 0, false
	}
	accesses := counts["Ir"] + counts["Dr"] + counts["Dw"]
	firstMisses := counts["I1mr"] + counts["D1mr"] + counts["D1mw"]
	lastMisses := counts["ILmr"] + counts["DLmr"] + counts["DLmw"]
	return accesses - firstMisses + 5*(firstMisses-lastMisses) + 35*lastMisses, true
}

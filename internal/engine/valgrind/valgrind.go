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
)

// ErrMissing is the error when Valgrind is not on the PATH.
var ErrMissing = errors.New("counting needs Valgrind, which is not on the PATH.\n" +
	"Install it (sudo apt-get install valgrind, or dnf, pacman or conda-forge), or use --engine perf")

// A Tool is an installed Valgrind.
type Tool struct {
	Path    string
	Version string // such as "3.19.0"
}

// Find returns the Valgrind on the PATH.
func Find(ctx context.Context) (*Tool, error) {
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
	return &Tool{Path: path, Version: strings.TrimPrefix(strings.TrimSpace(out.String()), "valgrind-")}, nil
}

// Env returns the variables that Valgrind itself needs from the caller's environment.
func (t *Tool) Env() []string {
	if lib, set := os.LookupEnv("VALGRIND_LIB"); set {
		return []string{"VALGRIND_LIB=" + lib}
	}
	return nil
}

// DefaultDepth is how many callers a stack has unless the user says otherwise.
const DefaultDepth = 64

// Options say what Callgrind records.
type Options struct {
	Depth    int  // callers in each stack
	CacheSim bool // cache and branch events too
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
	return args
}

// Advice returns the way out of a failure under Valgrind, given the signal's
// name, if any, and the last output. It is empty if the cause is not Valgrind's.
func Advice(signal, output string) string {
	switch {
	case strings.Contains(output, "unhandled instruction bytes: 0x62"):
		return "It uses AVX-512, which Valgrind cannot run.\nBuild without -march=native (-march=x86-64-v3 works), or use --engine perf."
	case signal == "SIGILL" || strings.Contains(output, "unhandled instruction"):
		return "Valgrind cannot run some newer instructions, such as AVX-512 and SVE.\nBuild without -march=native, or use --engine perf."
	case strings.Contains(output, "ASan") || strings.Contains(output, "Sanitizer"):
		return "Sanitizers do not run under Valgrind. Build without -fsanitize."
	case strings.Contains(output, "debuginfo reader") || strings.Contains(output, "unhandled dwarf"):
		return "This Valgrind cannot read the program's debug information.\nBuild with -gdwarf-4, or install a newer Valgrind."
	case strings.Contains(output, "impossible' happened") || strings.Contains(output, "Callgrind: "):
		return "Valgrind itself failed. Try a newer one, or use --engine perf."
	}
	return ""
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

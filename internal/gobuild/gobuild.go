// Package gobuild builds Go workers: an ordinary binary for the clock, and one
// for counting whose runtime has had its sources of chance removed.
package gobuild

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/proc"
)

// A Request names a package to build.
type Request struct {
	Dir     string   // where the go command runs
	Package string   // as the go command takes it
	Root    string   // the project's top folder; default Dir
	Env     []string // added to the environment of the go command
	Tags    string   // build tags, joined by commas
	Test    bool     // serve the package's benchmarks, in place of its main
}

// A Result describes the files in a build's folder.
type Result struct {
	Count    string   // the binary for counting, if there is one besides "worker"
	Notes    []string // what counts lose with this toolchain
	Warnings []string // what the list of benchmarks may lack
	Paths    Paths
}

// The names of the binaries have one length, which keeps stacks alike.
const (
	clockName = "worker"
	countName = "counts"
)

// Build builds the package into the folder out, which must exist. The ordinary
// binary is named "worker".
func Build(ctx context.Context, r Request, out string) (Result, error) {
	tc, err := r.toolchain(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := tc.usable(r.Test); err != nil {
		return Result{}, err
	}
	if r.Test {
		if err := r.needBenchmarks(ctx); err != nil {
			return Result{}, err
		}
	}
	packages, err := r.list(ctx)
	if err != nil {
		return Result{}, err
	}
	if out, err = filepath.Abs(out); err != nil {
		return Result{}, err
	}
	result := Result{Paths: r.paths(packages)}
	p := packages[len(packages)-1]
	if r.Test {
		err := r.buildTest(ctx, tc, p, out, &result)
		return result, cmp.Or(context.Cause(ctx), err)
	}
	if p.Name != "main" {
		return Result{}, fmt.Errorf("%s is not a main package.\nName the one that calls attrib.Main, or measure its benchmarks with --go %s", p.ImportPath, r.Package)
	}
	if err := r.compile(ctx, nil, filepath.Join(out, clockName)); err != nil {
		return Result{}, err
	}
	steady, err := patched(tc, "runtime", runtimePatches)
	if err == nil && r.compile(ctx, steady, filepath.Join(out, countName)) != nil {
		err = unknownPackage(tc, "runtime")
	}
	if err != nil {
		result.Notes = append(result.Notes, err.Error()+". "+unsteady)
	} else {
		result.Count = countName
	}
	return result, context.Cause(ctx)
}

const (
	unsteady = "Counts will vary a little from run to run, and more where maps are used. " + wayOut
	wayOut   = "An installed Go 1.24 to 1.26 gives exact ones"
)

// CountEnv returns the variables that any Go program needs under Callgrind, to
// go after env, the ones that it has already.
func CountEnv(env []string) []string {
	// Callgrind aborts on the signal that preempts a goroutine. A stack that
	// shrinks grows again, and the memory profiler samples at random.
	debug := "asyncpreemptoff=1,gcshrinkstackoff=1,memprofilerate=0"
	for _, entry := range slices.Backward(env) {
		if own, ok := strings.CutPrefix(entry, "GODEBUG="); ok {
			debug = strings.TrimPrefix(own+","+debug, ",")
			break
		}
	}
	added := []string{"GOMAXPROCS=1", "GOGC=off", "GODEBUG=" + debug}
	// An unsteady count is better than a machine out of memory.
	if !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "GOMEMLIMIT=") }) {
		added = append(added, "GOMEMLIMIT=2GiB")
	}
	return added
}

func (r Request) compile(ctx context.Context, o overlay, binary string) error {
	args := []string{"build"}
	if r.Test {
		args = []string{"test", "-c", "-vet=off"}
	}
	// Paths and commit stamps would move data, and counts with it.
	args = append(args, "-trimpath", "-buildvcs=false", "-o", binary)
	if len(o) > 0 {
		index, err := o.write()
		if err != nil {
			return err
		}
		defer os.RemoveAll(filepath.Dir(index))
		args = append(args, "-overlay", index)
	}
	_, err := r.goCommand(ctx, append(r.tagged(args), r.Package)...)
	return err
}

func (r Request) tagged(args []string) []string {
	if r.Tags != "" {
		args = append(args, "-tags="+r.Tags)
	}
	return args
}

func (r Request) goCommand(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, &stdout, &stderr
	cmd.Env = append(append(cmd.Environ(), r.Env...), "GOPROXY=off")
	err := proc.Run(ctx, cmd)
	switch text := strings.TrimSpace(stderr.String()); {
	case err == nil:
		return stdout.Bytes(), nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the go command is not on the PATH.\nInstall Go from https://go.dev/dl")
	case ctx.Err() != nil || text == "":
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	case strings.Contains(text, "GOPROXY=off") || strings.Contains(text, "toolchain not available"):
		return nil, fmt.Errorf("go %s failed:\n%s\nattrib downloads nothing. Run `go mod download` in that module first", args[0], text)
	default:
		return nil, fmt.Errorf("go %s failed:\n%s", args[0], text)
	}
}

// A toolchain holds the settings of `go env` that matter to a build.
type toolchain map[string]string

func (r Request) toolchain(ctx context.Context) (toolchain, error) {
	out, err := r.goCommand(ctx, "env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE", "GOOS", "GOARCH", "GOAMD64", "GOARM64",
		"GOFLAGS", "GOEXPERIMENT", "GOFIPS140", "CGO_ENABLED", "CC", "CXX", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS")
	if err != nil {
		return nil, err
	}
	var tc toolchain
	return tc, json.Unmarshal(out, &tc)
}

// usable refuses a toolchain that cannot build the kit, or what serves benchmarks.
func (tc toolchain) usable(benchmarks bool) error {
	if v := tc["GOVERSION"]; version.IsValid(v) && version.Compare(v, "go1.21") < 0 {
		return fmt.Errorf("attrib needs Go 1.21 or later, and the go command is %s", v)
	}
	if benchmarks && tc["GOOS"] != "linux" {
		return fmt.Errorf("--go needs Linux, and the go command builds for %s", tc["GOOS"])
	}
	return nil
}

// Settings returns the toolchain's version and those of its settings that
// decide what a build makes.
func Settings(ctx context.Context, r Request) (string, error) {
	tc, err := r.toolchain(ctx)
	return fmt.Sprint(tc), err
}

// within reports whether path is dir or lies under it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

// Package gotool drives the go command. It builds Go workers twice: an ordinary
// binary for the clock, and one for counting whose runtime has had its sources
// of chance removed.
package gotool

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

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
)

// A Request names a package to build.
type Request struct {
	Dir     string   // where the go command runs
	Package string   // as the go command takes it
	Root    string   // the project's top folder; default Dir
	Env     []string // added to the environment of the go command
	Tags    string   // build tags, joined by commas
	Test    bool     // build the package's test binary, in place of its main

	module  Overlay // a go.mod that stands in for the project's
	program string  // the go command, if it is not the one on the PATH
}

// The names of the binaries have one length, which keeps stacks alike.
const (
	ClockName = "worker"
	CountName = "counts"
)

// Build builds a main package into the folder out, which must exist.
func Build(ctx context.Context, r Request, out string) (suite.Product, error) {
	tc, err := r.Toolchain(ctx)
	if err != nil {
		return suite.Product{}, err
	}
	if err := tc.Usable(); err != nil {
		return suite.Product{}, err
	}
	r, packages, err := r.resolve(ctx, tc)
	if err != nil {
		return suite.Product{}, err
	}
	result := suite.Product{Command: "go build -trimpath " + r.Package, Folders: r.Paths(packages)}
	p := packages[len(packages)-1]
	if p.Name != "main" {
		return suite.Product{}, fmt.Errorf("%s is not a main package.\nName the one that calls attrib.Main, or measure its benchmarks with --go %s", p.ImportPath, r.Package)
	}
	if err := r.Compile(ctx, nil, filepath.Join(out, ClockName)); err != nil {
		return suite.Product{}, err
	}
	if r.Layout() != "" {
		return result, nil
	}
	steady, err := SteadyRuntime(tc)
	if err == nil && r.Compile(ctx, steady, filepath.Join(out, CountName)) != nil {
		err = UnknownPackage(tc, "runtime")
	}
	if err != nil {
		result.Notes = append(result.Notes, err.Error()+". "+Unsteady)
	} else {
		result.Counting = CountName
	}
	return result, context.Cause(ctx)
}

// Sentences for a toolchain whose runtime attrib cannot steady.
const (
	Unsteady = "Counts will vary a little from run to run, and more where maps are used. " + WayOut
	WayOut   = "Go 1.24 to 1.27 give exact ones"
)

// Compile builds the requested package with the overlay.
func (r Request) Compile(ctx context.Context, o Overlay, binary string) error {
	args := []string{"build"}
	if r.Test {
		args = []string{"test", "-c", "-vet=off"}
	}
	// Paths and commit stamps would move data, and counts with it.
	args = append(args, "-trimpath", "-buildvcs=false", "-o", binary)
	r, err := r.afresh(ctx)
	if err != nil {
		return err
	}
	if layout := r.Layout(); layout != "" {
		flags, err := r.ShuffledFlags(ctx, layout)
		if err != nil {
			return err
		}
		r.Env = append(slices.Clip(r.Env), "GOFLAGS="+flags)
	}
	scratch, err := proc.Scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	r, o, err = r.reaching(ctx, o, scratch)
	if err != nil {
		return err
	}
	_, err = r.overlaid(ctx, o, args[0], append(r.tagged(args[1:]), r.Package)...)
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
	cmd := exec.Command(cmp.Or(r.program, "go"), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), r.Env...)
	err := proc.Run(ctx, cmd)
	switch text := strings.TrimSpace(stderr.String()); {
	case err == nil:
		return stdout.Bytes(), nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the go command is not on the PATH.\nInstall Go from https://go.dev/dl")
	case ctx.Err() != nil || text == "":
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	default:
		return nil, fmt.Errorf("go %s failed:\n%s", args[0], text)
	}
}

// A Toolchain holds the settings of `go env` that matter to a build.
type Toolchain map[string]string

// Toolchain asks the go command for its settings.
func (r Request) Toolchain(ctx context.Context) (Toolchain, error) {
	out, err := r.goCommand(ctx, "env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE", "GOOS", "GOARCH", "GOAMD64", "GOARM64",
		"GOFLAGS", "GOEXPERIMENT", "GOFIPS140", "CGO_ENABLED", "CC", "CXX", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS")
	if err != nil {
		return nil, err
	}
	var tc Toolchain
	return tc, json.Unmarshal(out, &tc)
}

// Usable refuses a toolchain that is too old for the code that attrib adds.
func (tc Toolchain) Usable() error {
	if v := tc["GOVERSION"]; version.IsValid(v) && version.Compare(v, "go1.21") < 0 {
		return fmt.Errorf("attrib needs Go 1.21 or later, and the go command is %s", v)
	}
	return nil
}

// InModuleCache reports whether a path lies where Go lets no overlay reach.
func (tc Toolchain) InModuleCache(path string) bool { return within(tc["GOMODCACHE"], path) }

// Settings returns the toolchain's version and those of its settings that
// decide what a build makes.
func Settings(ctx context.Context, r Request) (string, error) {
	tc, err := r.Toolchain(ctx)
	return fmt.Sprint(tc), err
}

// within reports whether path is dir or lies under it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

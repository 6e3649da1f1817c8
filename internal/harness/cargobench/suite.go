package cargobench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
)

// A crate is a package of the workspace, as cargo metadata describes it.
type crate struct {
	ID           string
	Name         string
	Manifest     string `json:"manifest_path"`
	Dependencies []struct{ Name string }
	Targets      []target
}

type target struct {
	Name     string
	Kind     []string
	Source   string   `json:"src_path"`
	Features []string `json:"required-features"`
}

func (c crate) dir() string { return filepath.Dir(c.Manifest) }

// benches returns the package's bench targets, if it depends on one of the frameworks.
func (c crate) benches() []target {
	if !slices.ContainsFunc(c.Dependencies, func(d struct{ Name string }) bool { return slices.Contains(crates, d.Name) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Targets), func(t target) bool { return !slices.Contains(t.Kind, "bench") })
}

type workspace struct {
	Root     string `json:"workspace_root"`
	Packages []crate
}

// describe asks Cargo about the workspace around dir. env is nil for attrib's own.
func describe(ctx context.Context, dir string, env []string) (w workspace, err error) {
	var out bytes.Buffer
	var said proc.Tail
	cmd := exec.Command("cargo", "metadata", "--no-deps", "--format-version=1")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &out, &said
	if err := proc.Run(ctx, cmd); err != nil {
		return w, fmt.Errorf("cargo metadata: %w\n%s", err, said.Lines(10))
	}
	return w, json.Unmarshal(out.Bytes(), &w)
}

func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// at returns the packages in or below dir or, if there is none, the nearest above it.
func (w workspace) at(dir string) []crate {
	for ; ; dir = filepath.Dir(dir) {
		below := slices.DeleteFunc(slices.Clone(w.Packages), func(c crate) bool { return !holds(dir, c.dir()) })
		if len(below) > 0 || dir == filepath.Dir(dir) {
			return below
		}
	}
}

// Suite returns the suite of the benchmarks in and below the working folder:
// one backend named cargo, in one part for each bench target.
func (Harness) Suite(ctx context.Context, q suite.Query) (*suite.Suite, error) {
	dir, err := suite.RealDir(".")
	if err != nil {
		return nil, err
	}
	w, err := describe(ctx, dir, nil)
	if err != nil {
		return nil, fmt.Errorf("%w\n--cargo needs Cargo, and a package or workspace in or above the working folder", err)
	}
	s, err := suite.Around(dir, q.File)
	if err != nil {
		return nil, err
	}
	s.Dir, s.LongIDs = w.Root, true
	owners := map[string]string{}
	for _, c := range w.at(dir) {
		t := tool{crate: c.Name, dir: c.dir(), features: q.Tags, owners: owners}
		var harness []string
		for _, bench := range c.benches() {
			t.benches = append(t.benches, bench.Name)
			if source, err := filepath.Rel(c.dir(), bench.Source); err == nil {
				harness = append(harness, filepath.ToSlash(source))
			}
		}
		// The benchmarks' own modules lie there too, unless that is where the package's code is.
		if !slices.ContainsFunc(c.Targets, func(t target) bool {
			return !slices.Contains(t.Kind, "bench") && holds(filepath.Join(c.dir(), "benches"), t.Source)
		}) {
			harness = append(harness, "benches/**")
		}
		for _, bench := range t.benches {
			t.bench = bench
			s.Backends = append(s.Backends, suite.Backend{Name: "cargo", Part: true, Recipe: suite.Recipe{
				Tool: t, Dir: c.dir(), Harness: harness,
				Run: []string{"$ATTRIB_OUT_DIR/" + bench},
				Env: map[string]string{"CARGO_MANIFEST_DIR": "$ATTRIB_SOURCE"},
			}})
		}
	}
	if len(s.Backends) == 0 {
		return nil, fmt.Errorf("no package in %s has a bench target and depends on %s.\nFor other code, `attrib init rust` starts a suite", dir, strings.Join(crates, " or "))
	}
	return s, nil
}

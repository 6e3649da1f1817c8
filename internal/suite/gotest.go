package suite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/attrib/attrib/internal/gobuild"
)

// A GoTest is one package's unchanged benchmarks.
type GoTest struct {
	ImportPath string
	Tags       string
	Dir        string // where the go command runs; the worker runs in the package's folder
	Settings   string // those of the go command that decide a build
}

// ForGoPackages returns the suite of the benchmarks in some Go packages: one
// backend named go, in one part for each package.
func ForGoPackages(ctx context.Context, patterns []string, tags string) (*Suite, error) {
	dir, err := realDir(".")
	if err != nil {
		return nil, err
	}
	request := gobuild.Request{Dir: dir, Tags: tags}
	packages, err := gobuild.Benchmarked(ctx, request, patterns...)
	if err != nil {
		return nil, err
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("there are no benchmarks in %s.\nThey are functions named BenchmarkXxx in *_test.go files; if those need build tags, give --tags", strings.Join(patterns, " "))
	}
	settings, err := gobuild.Settings(ctx, request)
	if err != nil {
		return nil, err
	}
	s := &Suite{Dir: dir}
	for _, p := range packages {
		if rel, err := filepath.Rel(p.ModuleDir, dir); err == nil && filepath.IsLocal(rel) {
			s.Dir = p.ModuleDir
		}
	}
	for _, p := range packages {
		r := Recipe{
			GoTest:  &GoTest{ImportPath: p.ImportPath, Tags: tags, Dir: s.Dir, Settings: settings},
			Run:     []string{"$ATTRIB_OUT", gobuild.TestFlag, "$ATTRIB_OUT_DIR/" + gobuild.CasesFile},
			Dir:     p.Dir,
			Harness: []string{"*_test.go"},
		}
		if _, err := os.Stat(filepath.Join(p.Dir, "testdata")); err == nil {
			r.Data = []string{"testdata"}
		}
		s.Backends = append(s.Backends, Backend{Name: "go", Recipe: r})
	}
	return s, nil
}

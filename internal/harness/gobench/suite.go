package gobench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/suite"
)

// Suite returns the suite of the benchmarks in some Go packages: one backend
// named go, in one part for each package.
func (Harness) Suite(ctx context.Context, q suite.Query) (*suite.Suite, error) {
	patterns, tags := q.Args, q.Tags
	dir, err := suite.RealDir(".")
	if err != nil {
		return nil, err
	}
	request := gotool.Request{Dir: dir, Tags: tags}
	packages, err := benchmarked(ctx, request, patterns)
	if err != nil {
		return nil, err
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("there are no benchmarks in %s.\nThey are functions named BenchmarkXxx in *_test.go files; if those need build tags, give --tags", strings.Join(patterns, " "))
	}
	settings, err := gotool.Settings(ctx, request)
	if err != nil {
		return nil, err
	}
	s := &suite.Suite{Dir: dir, LongIDs: true}
	for _, p := range packages {
		if rel, err := filepath.Rel(moduleDir(p), dir); err == nil && filepath.IsLocal(rel) {
			s.Dir = moduleDir(p)
		}
	}
	for _, p := range packages {
		r := suite.Recipe{
			Tool:    tool{importPath: p.ImportPath, tags: tags, dir: s.Dir, settings: settings},
			Run:     []string{"$ATTRIB_OUT", testFlag, "$ATTRIB_OUT_DIR/" + casesFile},
			Dir:     p.Dir,
			Harness: []string{"*_test.go"},
		}
		if _, err := os.Stat(filepath.Join(p.Dir, "testdata")); err == nil {
			r.Data = []string{"testdata"}
		}
		s.Backends = append(s.Backends, suite.Backend{Name: "go", Part: true, Recipe: r})
	}
	return s, nil
}

// benchmarked returns the packages that match the patterns and have benchmarks.
func benchmarked(ctx context.Context, r gotool.Request, patterns []string) ([]gotool.Package, error) {
	// With -e, a package that does not compile fails alone, and later.
	all, err := r.List(ctx, []string{"-e"}, patterns...)
	if err != nil {
		return nil, err
	}
	var packages []gotool.Package
	for _, p := range all {
		if p.Error != nil && len(p.GoFiles)+len(p.CgoFiles)+len(p.TestGoFiles)+len(p.XTestGoFiles) == 0 {
			return nil, fmt.Errorf("%s: %s", p.ImportPath, p.Error.Err)
		}
		if found, err := benchmarksIn(p); err != nil || len(found) > 0 {
			packages = append(packages, p)
		}
	}
	return packages, nil
}

// moduleDir returns the top of a package's module, which for the standard library is GOROOT/src.
func moduleDir(p gotool.Package) string {
	if p.Module != nil && p.Module.Dir != "" {
		return p.Module.Dir
	}
	return strings.TrimSuffix(p.Dir, filepath.FromSlash("/"+p.ImportPath))
}

package gobench

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/suite"
)

// Suite returns the suite of the benchmarks in some Go packages: one backend
// named go, in one part for each package. The query's file, or else the nearest
// attrib.toml, gives the table [go] and all that holds for a whole suite.
func (Harness) Suite(ctx context.Context, q suite.Query) (*suite.Suite, error) {
	dir, err := suite.RealDir(".")
	if err != nil {
		return nil, err
	}
	s, err := suite.Around(dir, q.File)
	if err != nil {
		return nil, err
	}
	table := *cmp.Or(s.Go, &suite.GoTable{})
	patterns := q.Args
	if len(patterns) == 0 {
		dir, patterns = s.Dir, table.Packages()
	}
	t, err := newTool(ctx, dir, cmp.Or(q.Tags, table.Tags()), table.Flags)
	if err != nil {
		return nil, err
	}
	packages, err := benchmarked(ctx, t.listing(dir), patterns)
	if err != nil {
		return nil, err
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("there are no benchmarks in %s.\nThey are functions named BenchmarkXxx in *_test.go files; if those need build tags, give --tags", strings.Join(patterns, " "))
	}
	t.excluded = table.Exclude
	packages, err = withoutExcluded(ctx, t.listing(s.Dir), packages, table.Exclude)
	if err != nil {
		return nil, err
	}
	for _, p := range packages {
		if rel, err := filepath.Rel(moduleDir(p), dir); err == nil && filepath.IsLocal(rel) {
			t.dir = moduleDir(p)
		}
	}
	s.Dir, s.LongIDs = t.dir, true
	for _, p := range packages {
		t.importPath = p.ImportPath
		if !t.excludesAll(p) {
			s.Backends = append(s.Backends, t.backend(p, table))
		}
	}
	if len(s.Backends) == 0 {
		return nil, fmt.Errorf("[go] exclude in %s leaves out every benchmark in %s", suite.FileName, strings.Join(patterns, " "))
	}
	return s, nil
}

// newTool returns what the tools of all packages have in common.
func newTool(ctx context.Context, dir, tags string, flags []string) (tool, error) {
	t := tool{dir: dir, tags: tags}
	if len(flags) > 0 {
		tc, err := t.listing(dir).Toolchain(ctx)
		if err != nil {
			return t, err
		}
		// In GOFLAGS the flags reach every go command that takes them, and the build's key.
		all := tc["GOFLAGS"]
		for _, flag := range flags {
			quote := `"`
			if strings.Contains(flag, quote) {
				quote = "'"
			}
			all += " " + quote + flag + quote
		}
		t.env = []string{"GOFLAGS=" + all}
	}
	var err error
	t.settings, err = gotool.Settings(ctx, t.listing(dir))
	return t, err
}

// listing returns a request that sees the packages as the builds will.
func (t tool) listing(dir string) gotool.Request {
	return gotool.Request{Dir: dir, Tags: t.tags, Env: t.env}
}

func (t tool) backend(p gotool.Package, table suite.GoTable) suite.Backend {
	b := suite.Backend{Name: "go", Part: true, Recipe: suite.Recipe{
		Tool:    t,
		Run:     []string{"$ATTRIB_OUT", testFlag, benchFlag},
		Dir:     p.Dir,
		Harness: []string{"*_test.go"},
		Env:     table.Env,
		PassEnv: table.PassEnv,
	}}
	if _, err := os.Stat(filepath.Join(p.Dir, "testdata")); err == nil {
		b.Data = []string{"testdata"}
	}
	return b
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

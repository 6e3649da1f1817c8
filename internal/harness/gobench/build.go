package gobench

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/suite"
)

// A test binary serves its benchmarks when its first argument is testFlag. The
// second tells TestMain and init that benchmarks will run. The worker finds
// casesFile in the build's folder.
const (
	testFlag  = "-test.run=^TestAttribWorker$"
	benchFlag = "-test.bench=."
	casesFile = "cases.txt"
)

// A tool builds one package's test binary, with a test added that serves the protocol.
type tool struct {
	importPath string
	tags       string
	dir        string   // The go command runs here, while the worker runs in the package's folder.
	settings   string   // These are the go command's settings that decide a build.
	env        []string // The go command gets these variables too.
	excluded   []string // These are the entries of the key exclude.
}

func (t tool) Subject() string { return "the tests of " + t.importPath }

func (t tool) Compiler() string { return "go" }

func (t tool) Identity() string {
	return fmt.Sprint(t.importPath, t.tags, t.dir, t.settings, t.excluded, testingPatches, testingAddition, serverTest, embedded("benchworker"), stateRules)
}

// OwnHarness allows a commit its own test files, since one new test of a new
// function is enough to keep today's from compiling there.
func (t tool) OwnHarness(commit string) string {
	return fmt.Sprintf("Today's test files of %s do not compile at %s, so that side ran its own. "+
		"A change to a benchmark itself shows as a change in its count.", t.importPath, commit)
}

func (t tool) request(site suite.Site) gotool.Request {
	dir := site.Place(t.dir)
	// The go command believes PWD, which names the worker's folder.
	env := slices.Concat(site.Env, t.env, []string{"PWD=" + dir})
	return gotool.Request{Dir: dir, Package: t.importPath, Root: site.Root, Env: env, Tags: t.tags, Test: true}
}

func (t tool) Build(ctx context.Context, site suite.Site) (suite.Product, error) {
	r := t.request(site)
	tc, err := usableToolchain(ctx, r)
	if err != nil {
		return suite.Product{}, err
	}
	benchmarks, err := requestedBenchmarks(ctx, r)
	if err != nil {
		return suite.Product{}, err
	}
	packages, err := r.Dependencies(ctx)
	if err != nil {
		return suite.Product{}, err
	}
	p := packages[len(packages)-1]
	if tc.InModuleCache(p.Dir) {
		return suite.Product{}, fmt.Errorf("%s is in the module cache, where Go lets no build add a file.\nMeasure a copy or a checkout of it", p.ImportPath)
	}
	benchmarks = slices.DeleteFunc(benchmarks, func(b benchmark) bool { return t.excludes(b.name) })
	if len(benchmarks) == 0 {
		return suite.Product{}, suite.ErrNoCases
	}
	benchmarks = withState(p, benchmarks)
	binary := filepath.Join(site.Out, gotool.ClockName)
	if err := r.Compile(ctx, clockOverlay(tc, p, benchmarks), binary); err != nil {
		return suite.Product{}, err
	}
	cases, warnings, err := discover(ctx, r, p, benchmarks, binary)
	if err != nil {
		return suite.Product{}, err
	}
	cases = slices.DeleteFunc(cases, t.excludes)
	if err := os.WriteFile(filepath.Join(site.Out, casesFile), []byte(strings.Join(cases, "\n")+"\n"), 0o666); err != nil {
		return suite.Product{}, err
	}
	product := suite.Product{Command: "go test -c -trimpath", Folders: r.Paths(packages), Warnings: warnings}
	if r.Layout() == "" {
		product.Counting, product.Notes = buildCounting(ctx, r, tc, server(p, benchmarks, allHooks), site.Out)
	}
	return product, context.Cause(ctx)
}

func usableToolchain(ctx context.Context, r gotool.Request) (gotool.Toolchain, error) {
	tc, err := r.Toolchain(ctx)
	if err != nil {
		return nil, err
	}
	if tc["GOOS"] != "linux" {
		return nil, fmt.Errorf("--go needs Linux, and the go command builds for %s", tc["GOOS"])
	}
	return tc, tc.Usable()
}

// requestedBenchmarks returns suite.ErrNoCases for a package that has no benchmarks, or is not there.
func requestedBenchmarks(ctx context.Context, r gotool.Request) ([]benchmark, error) {
	all, err := r.List(ctx, []string{"-e"}, r.Package)
	if err != nil {
		return nil, err
	}
	found, err := benchmarksIn(all[0])
	if err == nil && len(found) == 0 {
		return nil, suite.ErrNoCases
	}
	return found, err
}

// buildCounting builds the binary for counting, with as many of the patches as
// the toolchain takes. The notes say what counts lose without the others.
func buildCounting(ctx context.Context, r gotool.Request, tc gotool.Toolchain, served gotool.Overlay, out string) (name string, notes []string) {
	builds := func(parts ...gotool.Overlay) bool {
		whole := maps.Clone(served)
		for _, part := range parts {
			maps.Copy(whole, part)
		}
		return r.Compile(ctx, whole, filepath.Join(out, gotool.CountName)) == nil
	}
	timers, err := gotool.Patched(tc, "testing", testingAddition, testingPatches)
	if err != nil {
		return "", []string{err.Error() + ". " + untimed}
	}
	steady, err := gotool.SteadyRuntime(tc)
	switch {
	case err == nil && builds(timers, steady):
		return gotool.CountName, nil
	case builds(timers):
		return gotool.CountName, []string{gotool.UnknownPackage(tc, "runtime").Error() + ". " + gotool.Unsteady}
	}
	return "", []string{gotool.UnknownPackage(tc, "testing").Error() + ". " + untimed}
}

const untimed = "Counts are estimates, without stacks or the scheduler, and include any work that grows with b.N while the timer is stopped. " + gotool.WayOut

package gobuild

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/proc"
)

// A test binary serves its benchmarks when it is given TestFlag, and then the
// path of CasesFile in the build's folder.
const (
	TestFlag  = "-test.run=^TestAttribWorker$"
	CasesFile = "cases.txt"
)

// A Package has benchmarks.
type Package struct {
	ImportPath string
	Dir        string
	ModuleDir  string // GOROOT/src for the standard library
}

// Benchmarked returns the packages that match the patterns and have
// benchmarks. It uses the request's Dir, Env and Tags.
func Benchmarked(ctx context.Context, r Request, patterns ...string) ([]Package, error) {
	// With -e, a package that does not compile fails alone, and later.
	all, err := r.goList(ctx, []string{"-e"}, patterns...)
	if err != nil {
		return nil, err
	}
	var packages []Package
	for _, p := range all {
		if p.Error != nil && len(p.GoFiles)+len(p.CgoFiles)+len(p.TestGoFiles)+len(p.XTestGoFiles) == 0 {
			return nil, fmt.Errorf("%s: %s", p.ImportPath, p.Error.Err)
		}
		if found, err := p.benchmarks(); err == nil && len(found) == 0 {
			continue
		}
		top := strings.TrimSuffix(p.Dir, filepath.FromSlash("/"+p.ImportPath))
		if p.Module != nil && p.Module.Dir != "" {
			top = p.Module.Dir
		}
		packages = append(packages, Package{p.ImportPath, p.Dir, top})
	}
	return packages, nil
}

// ErrNoBenchmarks is Build's error for a package that has none, or is not there.
var ErrNoBenchmarks = errors.New("it has no benchmarks")

func (r Request) needBenchmarks(ctx context.Context) error {
	all, err := r.goList(ctx, []string{"-e"}, r.Package)
	if err != nil {
		return err
	}
	found, err := all[0].benchmarks()
	if err == nil && len(found) == 0 {
		return ErrNoBenchmarks
	}
	return err
}

// buildTest builds a package's test binary with a test added that serves the protocol.
func (r Request) buildTest(ctx context.Context, tc toolchain, p listed, out string, result *Result) error {
	if within(tc["GOMODCACHE"], p.Dir) {
		return fmt.Errorf("%s is in the module cache, where Go lets no build add a file.\nMeasure a copy or a checkout of it", p.ImportPath)
	}
	benchmarks, err := p.benchmarks()
	if err != nil {
		return err
	}
	if err := r.compile(ctx, p.server(benchmarks, false), filepath.Join(out, clockName)); err != nil {
		return err
	}
	cases, warnings, err := discover(ctx, r, p, benchmarks, filepath.Join(out, clockName))
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(out, CasesFile), []byte(strings.Join(cases, "\n")+"\n"), 0o666); err != nil {
		return err
	}
	result.Warnings = warnings

	build := func(parts ...overlay) bool {
		whole := p.server(benchmarks, true)
		for _, part := range parts {
			maps.Copy(whole, part)
		}
		return r.compile(ctx, whole, filepath.Join(out, countName)) == nil
	}
	timers, err := patched(tc, "testing", testingPatches)
	steady, _ := patched(tc, "runtime", runtimePatches)
	switch {
	case err == nil && steady != nil && build(timers, steady):
		result.Count = countName
	case err == nil && build(timers):
		result.Count = countName
		result.Notes = append(result.Notes, unknownPackage(tc, "runtime").Error()+". "+unsteady)
	default:
		if err == nil {
			err = unknownPackage(tc, "testing")
		}
		result.Notes = append(result.Notes, err.Error()+". "+untimed)
	}
	return nil
}

const untimed = "Counts are estimates, without stacks or the scheduler, and include any work that grows with b.N while the timer is stopped. " + wayOut

const serverTest = `package %[1]s_test

import (
	attribtesting "testing"

	attribworker %[2]q
	%[3]s
)

func TestAttribWorker(t *attribtesting.T) {
	%[5]s
	if err := attribworker.Serve(%[4]q, []attribworker.Benchmark{
%[6]s	}); err != nil {
		t.Fatal(err)
	}
}
`

// server returns the files that make the package's test binary a worker.
func (p listed) server(benchmarks []benchmark, hooked bool) overlay {
	const folder = "attribworker"
	o := overlay{}
	for name, text := range embedded("benchworker") {
		o[filepath.Join(p.Dir, folder, name)] = text
	}
	var list strings.Builder
	var subject, hook string
	for _, b := range benchmarks {
		function := b.function
		if !b.external {
			subject = fmt.Sprintf("attribsubject %q", p.ImportPath)
			function = "attribsubject." + b.function
		}
		fmt.Fprintf(&list, "\t\t{Name: %q, F: %s, Depth: %d},\n", b.name, function, b.depth)
	}
	if hooked {
		hook = "attribtesting.AttribRun, attribtesting.AttribPause, attribtesting.AttribResume = attribworker.Hook()"
	}
	o[filepath.Join(p.Dir, "zz_attrib_worker_test.go")] = fmt.Sprintf(serverTest, p.Name, p.ImportPath+"/"+folder, subject, p.ImportPath, hook, list.String())
	return o
}

// discover returns the full names of the benchmarks that have no subs.
func discover(ctx context.Context, r Request, p listed, benchmarks []benchmark, binary string) (cases, warnings []string, err error) {
	var pending []string
	for _, b := range benchmarks {
		if b.depth > 0 {
			pending = append(pending, b.name)
		}
	}
	leaves := map[string][]string{}
	// A benchmark that panics ends the process, and the rest go on in another.
	for len(pending) > 0 {
		var stdout, stderr bytes.Buffer
		cmd := exec.Command(binary, TestFlag)
		cmd.Dir, cmd.Stdout, cmd.Stderr = p.Dir, &stdout, &stderr
		cmd.Env = append(cmd.Environ(), r.Env...)
		cmd.Stdin = strings.NewReader("discover " + strings.Join(pending, "\ndiscover ") + "\n")
		runErr := proc.Run(ctx, cmd)
		if err := context.Cause(ctx); err != nil {
			return nil, nil, err
		}
		done := readFound(stdout.String(), leaves)
		if pending = pending[min(done, len(pending)):]; len(pending) == 0 {
			break
		}
		found := leaves[pending[0]]
		if found == nil {
			return nil, nil, fmt.Errorf("the test binary of %s ended before it ran a benchmark (%v):\n%s", p.ImportPath, cmd.ProcessState, lastLines(stdout.String()+stderr.String()))
		}
		warnings = append(warnings, fmt.Sprintf("%s.%s ended its process (%v), so any sub-benchmarks of %s that follow it are not listed", p.ImportPath, found[len(found)-1], runErr, pending[0]))
		pending = pending[1:]
	}
	for _, b := range benchmarks {
		if b.depth == 0 {
			cases = append(cases, b.name)
		}
		cases = append(cases, leaves[b.name]...)
	}
	return cases, warnings, nil
}

// readFound adds the leaves in a worker's answers to discover, by top-level
// benchmark, and returns how many of those it finished.
func readFound(output string, leaves map[string][]string) (done int) {
	previous := 0
	for line := range strings.Lines(output) {
		switch f := strings.Fields(line); {
		case len(f) == 2 && f[0] == "done" && leaves[f[1]] != nil:
			done++
		case len(f) == 3 && f[0] == "found":
			level, _ := strconv.Atoi(f[1])
			top, _, _ := strings.Cut(f[2], "/")
			found := leaves[top]
			if level > previous && len(found) > 0 {
				found = found[:len(found)-1]
			}
			leaves[top], previous = append(found, f[2]), level
		}
	}
	return done
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}

package gobench

import (
	"embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/gotool"
)

//go:embed benchworker
var added embed.FS

//go:embed testing.go.txt
var testingAddition string

// callsPatch lets a case's earlier siblings run with b.N = 1. It is the only one
// that the binary for the clock may have, and it lies outside all that is timed.
var callsPatch = gotool.After("benchmark.go", "func (b *B) run1() bool {", "attribChooseCalls(b);")

var testingPatches = []gotool.Patch{
	callsPatch,
	gotool.After("benchmark.go", "func (b *B) runN(n int) {", "if attribTakeOver(b) { return };"),
	gotool.After("benchmark.go", "func (b *B) StartTimer() {", "attribPause(b); defer attribResume(b, false);"),
	gotool.After("benchmark.go", "func (b *B) StopTimer() {", "attribPause(b); defer attribResume(b, false);"),
	gotool.After("benchmark.go", "func (b *B) ResetTimer() {", "attribPause(b); defer attribResume(b, true);"),
	// Both disturb the allocator.
	{File: "benchmark.go", Old: "\truntime.GC()", New: "\t"},
	{File: "benchmark.go", Old: "\truntime.ReadMemStats(&memStats)", New: "\t"},
}

// embedded returns the files of an embedded folder, by name.
func embedded(dir string) map[string]string {
	texts := map[string]string{}
	entries, _ := added.ReadDir(dir)
	for _, entry := range entries {
		text, _ := added.ReadFile(dir + "/" + entry.Name())
		texts[entry.Name()] = string(text)
	}
	return texts
}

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

// These statements connect the worker to the patches in package testing.
const (
	callsHook = "attribtesting.AttribCalls = attribworker.HookCalls()"
	allHooks  = callsHook + "; attribtesting.AttribRun, attribtesting.AttribPause, attribtesting.AttribResume = attribworker.Hook()"
)

// clockOverlay returns the files of the binary for the clock.
func clockOverlay(tc gotool.Toolchain, p gotool.Package, benchmarks []benchmark) gotool.Overlay {
	if slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.shares }) {
		// The binary for counting has a note for a toolchain that does not take this.
		if o, err := gotool.Patched(tc, "testing", testingAddition, []gotool.Patch{callsPatch}); err == nil {
			maps.Copy(o, server(p, benchmarks, callsHook))
			return o
		}
	}
	return server(p, benchmarks, "")
}

// server returns the files that make the package's test binary a worker.
func server(p gotool.Package, benchmarks []benchmark, hooks string) gotool.Overlay {
	const folder = "attribworker"
	o := gotool.Overlay{}
	for name, text := range embedded("benchworker") {
		o[filepath.Join(p.Dir, folder, name)] = text
	}
	var list strings.Builder
	var subject string
	for _, b := range benchmarks {
		function := b.function
		if !b.external {
			subject = fmt.Sprintf("attribsubject %q", p.ImportPath)
			function = "attribsubject." + b.function
		}
		fmt.Fprintf(&list, "\t\t{Name: %q, F: %s, Depth: %d, After: %#v, Shares: %t},\n", b.name, function, b.depth, b.after, b.shares)
	}
	// With this import the worker starts before the package does. A package of the
	// standard library may be one that the worker imports.
	if !p.Standard {
		o[filepath.Join(p.Dir, "zz_attrib_first_test.go")] = fmt.Sprintf("package %s\n\nimport _ %q\n", p.Name, p.ImportPath+"/"+folder)
	}
	o[filepath.Join(p.Dir, "zz_attrib_worker_test.go")] = fmt.Sprintf(serverTest, p.Name, p.ImportPath+"/"+folder, subject, p.ImportPath, hooks, list.String())
	return o
}

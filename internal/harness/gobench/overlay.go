package gobench

import (
	"embed"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/attrib/attrib/internal/build/gotool"
)

//go:embed benchworker
var added embed.FS

//go:embed testing.go.txt
var testingAddition string

var testingPatches = []gotool.Patch{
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

// server returns the files that make the package's test binary a worker.
func server(p gotool.Package, benchmarks []benchmark, hooked bool) gotool.Overlay {
	const folder = "attribworker"
	o := gotool.Overlay{}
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

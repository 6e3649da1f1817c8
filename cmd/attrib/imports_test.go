package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
)

// flow lists the folders in the order of docs/architecture.md. A package may
// import its own line and those before it. The longest folder that holds it gives its line.
var flow = [][]string{
	{"internal/host", "internal/metric", "internal/judge/stats", "examples", "worker/kit"},
	{"internal/build/cache", "callgrind", "perfctr", "store", "worker"},
	{"internal/trace", "profile"},
	{"internal/format"},
	{"report"},
	{"internal/suite"},
	{"internal/judge"},
	{"internal/build"},
	{"internal/backend"},
	{"internal/engine"},
	{"internal/harness"},
	{"internal/pipeline"},
	{"internal/study", "internal/doctor"},
	{"internal/terminal"},
	{"."},
	{"cmd", "bench", "scripts", "internal/testenv"},
}

func within(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

func placeInFlow(pkg string) int {
	place, longest := -1, 0
	for i, dirs := range flow {
		for _, dir := range dirs {
			if within(dir, pkg) && len(dir) > longest {
				place, longest = i, len(dir)
			}
		}
	}
	return place
}

// objection says what is wrong with an import, or is "".
func objection(pkg, imported string) string {
	own, ours := strings.CutPrefix(imported, "github.com/attrib/attrib/")
	switch {
	case strings.HasPrefix(imported, "github.com/spf13/") && !within("cmd", pkg):
		return "only cmd knows flags"
	case !ours:
		return ""
	case placeInFlow(pkg) < 0:
		return "the package has no place in the flow"
	case placeInFlow(own) > placeInFlow(pkg):
		return "that goes against the flow"
	case strings.HasPrefix(own, "internal/harness/") && !within("internal/harness", pkg):
		return "only package harness knows the harnesses by name"
	}
	return ""
}

func TestImportsFollowTheFlow(t *testing.T) {
	root, seen := testenv.Root(), 0
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && (d.Name() == "testdata" || d.Name() == ".git") && d.IsDir() {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg, _ := filepath.Rel(root, filepath.Dir(path))
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if why := objection(filepath.ToSlash(pkg), imported); why != "" {
				t.Errorf("%s imports %s: %s", path, imported, why)
			}
			seen++
		}
		return nil
	})
	if err != nil || seen == 0 {
		t.Fatalf("read %d imports: %v", seen, err)
	}
}

func TestTheFlowRefusesAnImportThatGoesBack(t *testing.T) {
	for pkg, imported := range map[string]string{
		"report": "internal/build/checkout", "internal/engine/count": "internal/pipeline", "internal/pipeline": "internal/harness/gobench",
	} {
		if objection(pkg, "github.com/attrib/attrib/"+imported) == "" {
			t.Errorf("%s may import %s", pkg, imported)
		}
	}
}

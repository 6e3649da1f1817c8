package takeover

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/suite/cmake"
)

var (
	cppSource = regexp.MustCompile(`\.(cc|cpp|cxx|c\+\+)$`)
	// foreignFolder matches a folder of other people's code, where a framework's own examples may lie.
	foreignFolder = regexp.MustCompile(`(?i)(^|/)(third.?party|3rd.?party|extern|external|vendor|_?deps|subprojects|(google)?.?benchmark-[^/]*|catch2[^/]*|\.[^/]+)/`)

	benchmarkOption = regexp.MustCompile(`(?i)(BUILD|ENABLE|WITH)\w*BENCH|BENCH(MARKS?|ES|MARKING)?$`)
	testOption      = regexp.MustCompile(`(?i)(BUILD|ENABLE|WITH)_(UNIT_)?TEST(S|ING)?$`)
	negativeOption  = regexp.MustCompile(`(?i)(^|_)(NO|DISABLE|SKIP|WITHOUT|SYSTEM|EXTERNAL|INSTALL)_`)
)

// Defining returns the framework for which a project's file defines benchmarks,
// or nil. name is the file's path from root, with slashes.
func Defining(frameworks []*Framework, root, name string) *Framework {
	if !cppSource.MatchString(name) || foreignFolder.MatchString(name) {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		return nil
	}
	for _, f := range frameworks {
		if f.Defines != nil && f.Defines(text) {
			return f
		}
	}
	return nil
}

// definingFiles returns the files below dir that define benchmarks.
func definingFiles(frameworks []*Framework, dir string) map[string]*Framework {
	found := map[string]*Framework{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && foreignFolder.MatchString(name+"/") {
			return fs.SkipDir
		}
		if f := Defining(frameworks, dir, name); f != nil {
			found[name] = f
		}
		return nil
	})
	return found
}

// switchesOn returns CMake's arguments for those of a project's options that build benchmarks.
func switchesOn(options []string, inTests bool) (args []string) {
	for _, name := range options {
		wanted := benchmarkOption.MatchString(name) || inTests && testOption.MatchString(name)
		if wanted && !negativeOption.MatchString(name) {
			args = append(args, "-D"+name+"=ON")
		}
	}
	return args
}

// Adopt returns an attrib.toml for the benchmark programs of the CMake project
// in dir. It returns "" if dir is no such project, or no source there defines a benchmark.
func Adopt(ctx context.Context, frameworks []*Framework, dir string) (string, error) {
	dir, err := suite.RealDir(dir)
	if err != nil || !cmake.IsProject(dir) {
		return "", nil
	}
	defining := definingFiles(frameworks, dir)
	if len(defining) == 0 {
		return "", nil
	}
	var options []string
	var text strings.Builder
	// Tests are turned on only if need be, since they bring dependencies of their own.
	for _, inTests := range []bool{false, true} {
		more := switchesOn(cmake.Options(dir), inTests)
		if inTests && slices.Equal(more, options) {
			break
		}
		options = more
		programs, err := cmake.Executables(ctx, dir, options)
		if err != nil {
			return "", fmt.Errorf("the project has benchmarks, but %w\nMend that, as by fetching its submodules or installing what it lacks", err)
		}
		for _, program := range programs {
			at := slices.IndexFunc(program.Sources, func(source string) bool { return defining[source] != nil })
			if at >= 0 {
				text.WriteString(backendText(dir, program, defining[program.Sources[at]], options))
			}
		}
		if text.Len() > 0 {
			return strings.TrimPrefix(text.String(), "\n"), nil
		}
	}
	return "", fmt.Errorf("%s defines benchmarks, but CMake makes no program of it.\n"+
		"If that takes an option, write attrib.toml by hand, as docs/frameworks.md shows", slices.Min(slices.Collect(maps.Keys(defining))))
}

const backendForm = `
[[backend]]
name = %q
framework = %q
# Add the options that you ship with to the first cmake line.
build = '''
%scp %s "$ATTRIB_OUT"
find %s \( -name '*.so' -o -name '*.so.*' \) -exec cp -P {} "$ATTRIB_OUT_DIR" \;
'''
`

func backendText(dir string, program cmake.Executable, f *Framework, options []string) string {
	path := cmake.Folder + "/" + format.Command(program.Path)
	if rel, err := filepath.Rel(dir, program.Path); err == nil && filepath.IsAbs(program.Path) {
		path = format.Command(rel)
	}
	return fmt.Sprintf(backendForm, program.Name, f.Name, cmake.Script(format.Command(program.Name), options...), path, cmake.Folder)
}

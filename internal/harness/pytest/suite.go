package pytest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
)

// Suite returns the suite of the benchmarks under some paths, which may be pytest's ids of tests too.
func (Harness) Suite(ctx context.Context, q suite.Query) (*suite.Suite, error) {
	dir, err := suite.RealDir(".")
	if err != nil {
		return nil, err
	}
	r := suite.Recipe{Dir: dir, PassEnv: []string{"PYTHONPATH", "PYTEST_ADDOPTS", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"}}
	var targets []string
	for _, arg := range q.Args {
		path, test, _ := strings.Cut(arg, "::")
		path, err := relativeTo(dir, path)
		if err != nil {
			return nil, fmt.Errorf("--pytest takes a file or a folder of tests: %w", err)
		}
		r.Harness = append(r.Harness, benchmarkFiles(path)...)
		// pytest would take these for an option, and for a file of options.
		if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "@") {
			path = "./" + path
		}
		targets = append(targets, strings.TrimSuffix(path+"::"+test, "::"))
	}
	python, err := findPython(ctx, dir)
	if err != nil {
		return nil, err
	}
	if python.UserBase != "" {
		// A worker has a home of its own, so it would not find what pip --user installed.
		r.Env = map[string]string{"PYTHONUSERBASE": python.UserBase}
	}
	r.Run = append([]string{python.Executable, "-m", "pytest"}, targets...)
	s, err := suite.Around(dir, nil)
	if err != nil {
		return nil, err
	}
	s.Dir, s.LongIDs, s.Backends = dir, true, []suite.Backend{{Name: "pytest", Recipe: r}}
	return s, nil
}

// relativeTo returns a path as each side finds it in its own tree.
func relativeTo(dir, path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	whole, err := suite.RealDir(path)
	if err != nil {
		return "", err
	}
	return filepath.Rel(dir, whole)
}

var (
	// takesFixture matches a test or a fixture that takes benchmark, or a fixture that is named after it.
	takesFixture = regexp.MustCompile(`(?m)^\s*(async\s+)?def\s+\w*(test|bench)\w*\s*\([^)]*benchmark`)
	testName     = regexp.MustCompile(`(test|bench|perf).*\.py$`)
)

// benchmarkFiles returns the patterns of the files that both sides take from the working tree:
// those with benchmarks, and conftest.py. The code that is measured may lie among them, so no folder is taken whole.
func benchmarkFiles(path string) (patterns []string) {
	add := func(file string) { patterns = append(patterns, suite.Literal(file)) }
	_ = filepath.WalkDir(path, func(file string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case d.IsDir() && file != path && (d.Name()[0] == '.' || d.Name() == "node_modules" || isEnvironment(file)):
			return fs.SkipDir
		case d.IsDir():
		case file == path || d.Name() == "conftest.py":
			add(file)
		case testName.MatchString(d.Name()):
			if text, _ := os.ReadFile(file); takesFixture.Match(text) {
				add(file)
			}
		}
		return nil
	})
	for dir := filepath.Dir(path); filepath.IsLocal(path) && path != "."; path, dir = dir, filepath.Dir(dir) {
		if file := filepath.Join(dir, "conftest.py"); exists(file) {
			add(file)
		}
	}
	return patterns
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isEnvironment(dir string) bool {
	return exists(filepath.Join(dir, "pyvenv.cfg")) || exists(filepath.Join(dir, "conda-meta"))
}

// An interpreter is what a Python says of itself.
type interpreter struct {
	Executable string // the real one, where a launcher such as pyenv's was asked
	UserBase   string
	Lacks      []string
}

const describe = `import importlib.util, json, os, site, sys
print(json.dumps({
    "executable": sys.executable,
    "userBase": site.getuserbase() if site.ENABLE_USER_SITE and os.path.isdir(site.getusersitepackages()) else "",
    "lacks": [name.replace("_", "-") for name in ("pytest", "pytest_benchmark") if not importlib.util.find_spec(name)],
}))`

// findPython returns the interpreter of the user's environment, which must have pytest-benchmark.
func findPython(ctx context.Context, dir string) (interpreter, error) {
	var found interpreter
	var stdout bytes.Buffer
	var stderr proc.Tail
	name := pythonFor(dir)
	cmd := exec.Command(name, "-B", "-c", describe)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := proc.Run(ctx, cmd)
	if err == nil {
		// A site's own start-up code may print too.
		err = json.Unmarshal(stdout.Bytes()[max(0, bytes.LastIndex(stdout.Bytes(), []byte(`{"executable"`))):], &found)
	}
	if err != nil {
		return found, fmt.Errorf("cannot run %s: %w\n%s\nActivate the project's environment, or install Python", name, err, stderr.Lines(5))
	}
	if len(found.Lacks) > 0 {
		return found, fmt.Errorf("%s has no %s.\nActivate the project's environment, or run: %[1]s -m pip install pytest-benchmark", found.Executable, strings.Join(found.Lacks, " or "))
	}
	return found, nil
}

// pythonFor prefers the active virtual environment, then the project's own, and then the PATH.
func pythonFor(dir string) string {
	if active := os.Getenv("VIRTUAL_ENV"); active != "" {
		return filepath.Join(active, "bin", "python")
	}
	for {
		for _, name := range []string{".venv", "venv"} {
			if python := filepath.Join(dir, name, "bin", "python"); exists(python) {
				return python
			}
		}
		if exists(filepath.Join(dir, ".git")) || dir == filepath.Dir(dir) {
			return "python3"
		}
		dir = filepath.Dir(dir)
	}
}

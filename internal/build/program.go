package build

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/host/proc"
)

// A Program is a worker or harness that is ready to start.
type Program struct {
	Name     string
	Args     []string // as a person would type them
	Dir      string
	Commit   string // empty for the working tree
	Hash     string // equal for two programs that run the same code
	DataHash string // of the recipe's data files, if it has any
	Command  string // what built it
	Compiler string
	Go       bool     // it has Go's runtime
	Script   bool     // Args[0] is not a binary, and may start the real program
	Notes    []string // what its counts leave out

	task     *task
	launch   Launch
	counting string // takes the place of launch.Args[0] under Callgrind
}

// A Launch is a command line and its whole environment, in which every path
// has the same length wherever the project and the cache are.
type Launch struct {
	Args []string
	Env  []string
	Dir  string
}

// SystemPath is the PATH of a worker.
const SystemPath = "PATH=/usr/local/bin:/usr/bin:/bin"

// Launch returns how to start the program, for counting under Callgrind or natively.
func (p *Program) Launch(counting bool) Launch {
	l := Launch{slices.Clone(p.launch.Args), slices.Clone(p.launch.Env), p.launch.Dir}
	if counting && p.counting != "" {
		l.Args[0] = p.counting
	}
	return l
}

// SourcePath returns a path from the program's line tables as profiles show
// it: from the project's root if it is the project's own, else absolute.
func (p *Program) SourcePath(path string) string { return p.task.sourcePath(path) }

// Root returns the project's root in the working tree.
func (p *Program) Root() string { return p.task.Root }

// CheckMapped refuses a running program that has loaded, by dlopen, code that
// belongs to another build.
func (p *Program) CheckMapped(paths []string) error {
	t := p.task
	if t.recipe.Prebuilt != "" || t.needsTree() && t.commit == nil {
		return nil
	}
	for _, path := range paths {
		_, inOut := within(t.out, path)
		_, inRoot := within(t.Root, path)
		// An interpreter and its packages may be installed inside the project.
		installed := t.needsTree() && (!isLibrary(path) || strings.Contains(path, "/lib/"))
		if inRoot && !inOut && !installed && t.Root != "/" {
			return t.strayLibrary(path)
		}
	}
	return nil
}

// needsTree reports whether the program reads its sources as it runs.
func (t *task) needsTree() bool {
	if run := t.recipe.Run; len(run) > 0 && !strings.Contains(run[0], "ATTRIB_OUT") {
		return true
	}
	return !isELF(t.worker())
}

func (t *task) prebuilt() (*Program, error) {
	path := t.recipe.Prebuilt
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no worker at %s", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Mode()&0o111 == 0:
		return nil, fmt.Errorf("the worker %s is not an executable file; try chmod +x", path)
	}
	t.product.Prefixes = []prefix{{mappedRoot, "."}, {t.Root, "."}}
	t.product.Hash = t.inspectFile(path)
	if !isELF(path) {
		// What a script starts is not known.
		t.product.Hash = cache.Key(t.product.Hash, path)
	}
	return t.program()
}

var ownVariable = regexp.MustCompile(`\$ATTRIB_\w+|\$\{ATTRIB_\w+\}`)

// expand fills attrib's variables into an argument or a variable's value, and
// points paths into the project at the task's tree.
func (t *task) expand(text, out, kit string) string {
	if t.root != "" && t.root != t.Root {
		text = regexp.MustCompile(regexp.QuoteMeta(t.Root)+`([/:;]|$)`).ReplaceAllString(text, t.root+"$1")
	}
	values := map[string]string{"ATTRIB_OUT": filepath.Join(out, "worker"), "ATTRIB_OUT_DIR": out, "ATTRIB_KIT": kit, "ATTRIB_SOURCE": t.dir()}
	return ownVariable.ReplaceAllStringFunc(text, func(use string) string {
		if value, known := values[strings.Trim(use, "${}")]; known {
			return value
		}
		return use
	})
}

// args returns the command line, given the places of the product and the kits.
func (t *task) args(out, kit string) ([]string, error) {
	if len(t.recipe.Run) == 0 {
		return []string{filepath.Join(out, "worker")}, nil
	}
	var args []string
	for _, arg := range t.recipe.Run {
		args = append(args, t.expand(arg, out, kit))
	}
	program := args[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(t.dir(), program)
	}
	// An interpreter installed in the project is in no checkout.
	if rel, ok := within(t.root, program); ok && stamp(program) == "" {
		if _, err := os.Stat(filepath.Join(t.Root, filepath.Dir(rel), "..", "lib")); err == nil {
			program = filepath.Join(t.Root, rel)
		}
	}
	found, err := exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("backend %q cannot start %s: %w.\nInstall it, or mend run in attrib.toml", t.name, args[0], errors.Unwrap(err))
	}
	args[0] = found
	return args, nil
}

func (t *task) program() (*Program, error) {
	p := &Program{
		Name: t.name, Dir: t.dir(), Hash: t.product.Hash, Command: t.product.Command, Compiler: t.product.Compiler,
		Notes: t.product.Notes, task: t,
	}
	if t.commit != nil {
		p.Commit = t.commit.Hash
	}
	var err error
	if data := matching(t.recipe.Dir, t.recipe.Data); len(data) > 0 {
		if p.DataHash, err = t.filesKey(data, false); err != nil {
			return nil, err
		}
	}
	if err := t.link(p); err != nil {
		return nil, err
	}
	p.Go, p.Script = IsGo(p.Args[0]), !isELF(p.Args[0])
	if p.Script && t.recipe.Prebuilt != "" {
		p.launch.Args = p.Args // a script may find its neighbours from its own path
	}
	p.launch.Env, err = t.environment(p)
	for _, warning := range t.product.Warnings {
		t.log.Warn("%s", warning)
	}
	return p, err
}

// IsGo reports whether a binary has Go's runtime.
func IsGo(path string) bool {
	_, err := buildinfo.ReadFile(path)
	return err == nil
}

// link makes the links through which the program is started.
func (t *task) link(p *Program) (err error) {
	home, err := proc.Scratch()
	if err != nil {
		return err
	}
	p.launch = Launch{Dir: p.Dir, Env: []string{"HOME=" + home, "TMPDIR=" + home}}
	folder, name := t.out, "worker"
	if t.recipe.Prebuilt != "" {
		folder, name = filepath.Split(t.recipe.Prebuilt)
	}
	out, kit := filepath.Join(home, strings.Repeat("o", max(1, 48-len(name)))), filepath.Join(home, "kit")
	if err := os.Symlink(t.kit, kit); err != nil {
		return err
	}
	p.launch.Env = append(p.launch.Env, "ATTRIB_KIT="+kit)
	if folder != "" {
		if err := os.Symlink(folder, out); err != nil {
			return err
		}
	}
	if t.recipe.Prebuilt != "" {
		p.Args, p.launch.Args = []string{t.recipe.Prebuilt}, []string{filepath.Join(out, name)}
		return nil
	}
	if t.out != "" {
		p.launch.Env = append(p.launch.Env, "ATTRIB_OUT_DIR="+out)
	}
	if p.Args, err = t.args(t.out, t.kit); err != nil {
		return err
	}
	if t.product.Counting != "" {
		p.counting = filepath.Join(out, t.product.Counting)
	}
	p.launch.Args, err = t.args(out, kit)
	return err
}

// environment returns the program's whole environment, sorted.
func (t *task) environment(p *Program) ([]string, error) {
	tag, err := proc.Tag()
	env := EnvMap(append(p.launch.Env, tag, SystemPath, "LANG=C.UTF-8", "TZ=UTC", "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1",
		// Otherwise the first use of a library's function, on whichever call, pays for finding it.
		"LD_BIND_NOW=1"))
	out, kit := env["ATTRIB_OUT_DIR"], env["ATTRIB_KIT"]
	guard, guardErr := t.guardImports(env["TMPDIR"])
	if p.Script {
		// A launcher needs these to find the real program, which is counted without them.
		for _, name := range []string{"PATH", "HOME", "PYENV_ROOT", "PYENV_VERSION"} {
			if value, set := os.LookupEnv(name); set {
				env[name] = value
			}
		}
	}
	for _, name := range t.recipe.PassEnv {
		if value, set := os.LookupEnv(name); set {
			env[name] = t.expand(value, out, kit)
		}
	}
	for name, value := range t.recipe.Env {
		env[name] = t.expand(value, out, kit)
	}
	join := func(separator string, parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
	}
	env["PYTHONPATH"] = join(":", guard, env["PYTHONPATH"], kit)
	env["LUA_PATH"] = join(";", strings.TrimSuffix(env["LUA_PATH"], ";;"), "./?.lua", kit+"/?.lua;;")
	if out != "" {
		env["LD_LIBRARY_PATH"] = join(":", out, env["LD_LIBRARY_PATH"])
	}
	return EnvList(env), errors.Join(err, guardErr)
}

// EnvMap splits NAME=value entries; the last of a name wins.
func EnvMap(entries []string) map[string]string {
	env := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// EnvList is the reverse of EnvMap, sorted by name.
func EnvList(env map[string]string) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+env[name])
	}
	return entries
}

package build

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/proc"
)

// A Launch is a command line and its whole environment, in which every path
// has the same length on both sides of a comparison.
type Launch struct {
	Args []string
	Env  []string
	Dir  string
}

// SystemPath is the PATH of a worker.
const SystemPath = "PATH=/usr/local/bin:/usr/bin:/bin"

// Launch returns how to start the program, for counting under Callgrind or natively.
// The finished command line must go through Confine.
func (p *Program) Launch(counting bool) Launch {
	l := Launch{slices.Clone(p.launch.Args), slices.Clone(p.launch.Env), p.launch.Dir}
	if counting && p.counting != "" {
		l.Args[0] = p.counting
	}
	return l
}

// places are where a program finds its product and the kits.
type places struct{ out, kit string }

// prepareLaunch fills in how the program is started. It reaches its product
// and the kits through links, whose paths are equally long wherever the cache is.
func (t *task) prepareLaunch(p *Program) error {
	home, err := proc.Scratch()
	if err != nil {
		return err
	}
	folder, name := t.out(), "worker"
	if t.recipe.Prebuilt != "" {
		folder, name = filepath.Split(t.recipe.Prebuilt)
	}
	links := places{kit: filepath.Join(home, "kit")}
	if err := os.Symlink(t.builder.kit, links.kit); err != nil {
		return err
	}
	if folder != "" {
		links.out = filepath.Join(home, strings.Repeat("o", max(1, 48-len(name))))
		if err := os.Symlink(folder, links.out); err != nil {
			return err
		}
	}
	p.launch.Dir = t.dir()
	if t.recipe.Prebuilt != "" {
		p.Args, p.launch.Args = []string{t.recipe.Prebuilt}, []string{filepath.Join(links.out, name)}
		links.out = ""
	} else {
		if p.launch.Args, err = t.args(links); err != nil {
			return err
		}
		if p.Args, err = t.args(places{t.out(), t.builder.kit}); err != nil {
			return err
		}
	}
	if t.product.Counting != "" {
		p.counting = filepath.Join(links.out, t.product.Counting)
	}
	p.Go, p.Script = IsGo(p.Args[0]), !inputs.IsELF(p.Args[0])
	if p.Script && t.recipe.Prebuilt != "" {
		p.launch.Args = p.Args // A script may find its neighbours from its own path.
	}
	p.launch.Env, err = t.environment(home, links, p.Script)
	return err
}

// expand fills attrib's variables into an argument or a variable's value, and
// points paths into the project at the task's tree.
func (t *task) expand(text string, at places) string {
	values := map[string]string{"ATTRIB_OUT": filepath.Join(at.out, "worker"), "ATTRIB_OUT_DIR": at.out, "ATTRIB_KIT": at.kit, "ATTRIB_SOURCE": t.dir()}
	return expandOwn(t.ownPaths(text), values)
}

// args returns the command line, given the places of the product and the kits.
func (t *task) args(at places) ([]string, error) {
	if len(t.recipe.Run) == 0 {
		return []string{filepath.Join(at.out, "worker")}, nil
	}
	var args []string
	for _, arg := range t.recipe.Run {
		args = append(args, t.expand(arg, at))
	}
	program := args[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(t.dir(), program)
	}
	name, inTree := side.Within(t.root(), program)
	found, err := exec.LookPath(program)
	switch {
	case err == nil:
		args[0] = found
		return args, nil
	case inTree && t.tree != nil && !canExecuteIn(t.tree.Top):
		return nil, fmt.Errorf("backend %q cannot start %s, since %w", t.name, name, noexec(t.tree.Top))
	case inTree && t.tree != nil && t.builder.working.isIgnored(name):
		return nil, fmt.Errorf("backend %q cannot start %s, which git ignores, so neither side has it.\nHave the backend's build make it", t.name, name)
	}
	return nil, fmt.Errorf("backend %q cannot start %s: %w.\nInstall it, or mend run in attrib.toml", t.name, args[0], errors.Unwrap(err))
}

// environment returns the program's whole environment, sorted.
func (t *task) environment(home string, at places, script bool) ([]string, error) {
	tag, err := proc.Tag()
	if err != nil {
		return nil, err
	}
	env := EnvMap([]string{tag, SystemPath, "HOME=" + home, "TMPDIR=" + home, "ATTRIB_KIT=" + at.kit,
		"LANG=C.UTF-8", "TZ=UTC", "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1",
		// Otherwise the first use of a library's function, on whichever call, pays for finding it.
		"LD_BIND_NOW=1"})
	if script {
		// A launcher needs these to find the real program, which is counted without them.
		for _, name := range []string{"PATH", "HOME", "PYENV_ROOT", "PYENV_VERSION"} {
			if value, set := os.LookupEnv(name); set {
				env[name] = value
			}
		}
	}
	for _, name := range t.recipe.PassEnv {
		if value, set := os.LookupEnv(name); set {
			env[name] = t.expand(value, at)
		}
	}
	for name, value := range t.recipe.Env {
		env[name] = t.expand(value, at)
	}
	join := func(separator string, parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
	}
	env["PYTHONPATH"] = join(":", env["PYTHONPATH"], at.kit)
	env["LUA_PATH"] = join(";", strings.TrimSuffix(env["LUA_PATH"], ";;"), "./?.lua", at.kit+"/?.lua;;")
	if at.out != "" {
		env["ATTRIB_OUT_DIR"] = at.out
		env["LD_LIBRARY_PATH"] = join(":", at.out, env["LD_LIBRARY_PATH"])
	}
	return EnvList(env), nil
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

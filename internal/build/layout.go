package build

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/build/linker"
)

// ErrNotLinked is the error for a program in which attrib links no code, such as a prebuilt worker or a script.
var ErrNotLinked = errors.New("attrib does not compile its code")

// A codeLayout is what makes a build put its functions in other places.
type codeLayout struct {
	script  string // for the system's linker; empty for Go
	goFlags string // for a build command that runs go
}

// Relinked returns a side's program with the same code in other places. Layouts
// are numbered from 1, and are cached like any other build. A build can ignore
// the request, which SameCode shows.
func (b *Builder) Relinked(ctx context.Context, p *Program, layout int) (*Program, error) {
	if !p.CanRelink() {
		return nil, ErrNotLinked
	}
	t, number := p.task, strconv.Itoa(layout)
	o := t.order
	o.variant, o.layout = map[string]string{gotool.LayoutVariable: number}, &codeLayout{}
	switch {
	case !slices.ContainsFunc(t.binaries(), IsGo):
		o.layout.script = linker.Script(linker.Functions(t.binaries()), layout)
	case t.recipe.Build != "":
		flags, err := gotool.Request{Dir: t.recipe.Dir, Env: EnvList(t.recipe.Env)}.ShuffledFlags(ctx, number)
		if err != nil {
			return nil, err
		}
		o.layout.goFlags = flags
	}
	// The program's own build has given every warning already.
	silent := *b
	silent.log = noLog{}
	relinked, err := silent.fill(ctx, o)
	if err != nil {
		return nil, err
	}
	relinked.watch.copyVerdict(p.watch)
	return relinked, nil
}

type noLog struct{}

func (noLog) Note(string, ...any) {}
func (noLog) Warn(string, ...any) {}
func (noLog) Begin(string, int)   {}
func (noLog) Step()               {}

// CanRelink reports whether the program is a side of a comparison whose build made machine code.
func (p *Program) CanRelink() bool {
	return p.task != nil && p.task.tree != nil && len(p.task.binaries()) > 0
}

// SameCode reports whether two builds have all their code in the same places.
func SameCode(a, b *Program) bool {
	hashes := func(p *Program) (all []uint64) {
		for _, path := range p.task.binaries() {
			all = append(all, linker.CodeHash(path))
		}
		return all
	}
	return slices.Equal(hashes(a), hashes(b))
}

// binaries returns the programs and shared libraries that the worker may run, of those that its build made.
func (t *task) binaries() []string {
	if t.entry == "" {
		return nil
	}
	left := slices.DeleteFunc(t.keptLeftovers(), func(path string) bool { return !isLibrary(path) && !t.needsTree() })
	return slices.DeleteFunc(slices.Concat(matching(t.out(), []string{"**"}), left), func(path string) bool {
		return !linker.IsLinked(path) || t.product.Counting != "" && path == filepath.Join(t.out(), t.product.Counting)
	})
}

// workshopKey names the build folders that a task starts from. All layouts of
// a side share theirs, so that Cargo and CMake only have to link again.
func (t *task) workshopKey() string {
	if t.layout == nil {
		return cache.Key("workshop", t.recipeKey())
	}
	plain := *t
	plain.variant = nil
	return cache.Key("layouts", plain.recipeKey(), strconv.FormatBool(t.commit != nil))
}

// scripted reports whether the task's links take a linker script.
func (t *task) scripted() bool { return t.layout != nil && t.layout.script != "" }

func (w *workshop) linkerDir() string { return filepath.Join(w.dir, "linker") }

// withLayout returns a build's environment with the variables that its layout needs.
func (t *task) withLayout(env map[string]string, w *workshop) (map[string]string, error) {
	if t.scripted() {
		return linker.Install(w.linkerDir(), t.layout.script, env)
	}
	env = maps.Clone(env)
	if t.layout != nil && t.layout.goFlags != "" {
		env["GOFLAGS"] = t.ownPaths(t.layout.goFlags)
	}
	return env, nil
}

// dropLinked removes from the kept build folders what was linked for another
// layout. The tools know nothing of the script, and would not link it again.
func (w *workshop) dropLinked() error {
	if !w.task.scripted() {
		return nil
	}
	for _, folder := range w.state.Folders {
		err := filepath.WalkDir(folder, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.Type().IsRegular() && !intermediate.MatchString(path) && linker.Scripted(path) {
				return os.Remove(path)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

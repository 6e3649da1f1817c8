package build

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/inputs"
)

// A Program is a worker or harness that is ready to start.
type Program struct {
	Name   string
	Args   []string // as a person would type them
	Dir    string
	Commit string // empty for the working tree
	// Hash covers what was built, and for an interpreted program all its sources.
	// Identical also covers the files that a program reads as it runs.
	Hash     string
	DataHash string // of the recipe's data files, if it has any
	Command  string // what built it
	Compiler string
	Go       bool     // it has Go's runtime
	Script   bool     // Args[0] is not a binary, and may start the real program
	Notes    []string // what its counts leave out

	task     *task
	launch   Launch
	counting string // takes the place of launch.Args[0] under Callgrind
	watch    *watch
}

// SourcePath returns a path from the program's line tables as profiles show
// it: from the project's root if it is the project's own, else absolute.
func (p *Program) SourcePath(path string) string { return p.task.sourcePath(path) }

// Root returns the project's root in the working tree.
func (p *Program) Root() string { return p.task.builder.Root }

// needsTree reports whether the program reads its sources as it runs.
func (t *task) needsTree() bool {
	if t.recipe.Prebuilt != "" {
		return false
	}
	if run := t.recipe.Run; len(run) > 0 && !strings.Contains(run[0], "ATTRIB_OUT") {
		return true
	}
	return !inputs.IsELF(t.worker())
}

func (t *task) prebuilt(ctx context.Context) (*Program, error) {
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
	t.product.Prefixes = []prefix{{mappedRoot, "."}, {t.builder.Root, "."}}
	t.inspectFile(path)
	t.product.Hash = loadedHash(realPath(path))
	if !inputs.IsELF(path) {
		// What a script starts is not known.
		t.product.Hash = cache.Key(t.product.Hash, path)
	}
	return t.program(ctx)
}

func (t *task) program(ctx context.Context) (*Program, error) {
	p := &Program{
		Name: t.name, Dir: t.recipe.Dir, Command: t.product.Command, Compiler: t.product.Compiler,
		DataHash: dataHash(t.builder.Root, t.recipe), Notes: t.product.Notes, task: t,
	}
	if t.commit != nil {
		p.Commit = t.commit.Hash
	}
	if t.ownHarness != "" {
		p.Notes = append(slices.Clip(p.Notes), t.ownHarness)
	}
	var err error
	if p.Hash, err = t.hash(ctx); err != nil {
		return nil, err
	}
	if err := t.prepareLaunch(p); err != nil {
		return nil, err
	}
	p.watch = t.newWatch()
	for _, warning := range t.product.Warnings {
		t.builder.log.Warn("%s", warning)
	}
	return p, nil
}

func (t *task) hash(ctx context.Context) (string, error) {
	switch {
	case !t.needsTree():
		return t.product.Hash, nil
	case t.tree != nil:
		return cache.Key(t.product.Hash, t.tree.Hash()), nil
	}
	working, err := t.builder.workingTree(ctx)
	if err != nil {
		return "", err
	}
	parts := []string{t.product.Hash}
	for _, name := range working.files {
		parts = append(parts, name, t.project().State(name))
	}
	return cache.Key(parts...), nil
}

// IsGo reports whether a binary has Go's runtime.
func IsGo(path string) bool {
	_, err := buildinfo.ReadFile(path)
	return err == nil
}

// Package side makes the trees in which the sides of a comparison are built and run.
//
// A commit and the working tree get the same treatment. A commit is checked
// out, and some of today's files are laid over it: the harness and data for a
// baseline, and every edit for today's side. Nothing that git ignores comes along.
//
// A tree's path is a folder of its own, its top, followed by the project's real
// path. The folders between stand for those above the project, so that settings
// kept there apply to every tree and a relative path out of the project can lead somewhere.
package side

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/host/proc"
)

// A Yard holds the trees of one repository until it is closed.
type Yard struct {
	repo *checkout.Repo
	dir  string

	commits map[string]map[string]string // the states of each commit's files
	clean   map[string]*Tree             // the trees that no build has changed, by what is in them
	all     []*Tree
}

// Plain matches the paths that need no quoting in a shell or a makefile.
var Plain = regexp.MustCompile(`^[\w./+-]+$`)

// NewYard returns a Yard in the cache, where a path can stay the same from run
// to run as incremental builds need. If the cache is no fit place, it is among the temporary files.
func NewYard(repo *checkout.Repo) (*Yard, error) {
	dir, err := cache.Trees()
	if err != nil {
		return nil, err
	}
	// Tools look for settings in every folder above, and must not find the working tree's.
	if _, inProject := Within(repo.Root, dir); inProject || !Plain.MatchString(dir) {
		if dir, err = proc.Scratch(); err != nil {
			return nil, err
		}
		if dir, err = filepath.EvalSymlinks(dir); err != nil {
			return nil, err
		}
	}
	sweep(dir)
	return &Yard{repo: repo, dir: dir, commits: map[string]map[string]string{}, clean: map[string]*Tree{}}, nil
}

// Within returns path from dir, if it is dir or lies under it.
func Within(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, dir != "" && err == nil && filepath.IsLocal(rel)
}

// Dir returns the folder that holds the trees.
func (y *Yard) Dir() string { return y.dir }

// stage returns the top at which any tree of the project stands while it is built.
func (y *Yard) stage() string { return filepath.Join(y.dir, cache.Key(y.repo.Root)[:topLength]) }

// topLength is the length of every top's name, since the lengths of paths move an interpreter's counts.
const topLength = 10

// markerPrefix starts the name of the file in a top that its owner keeps locked.
const markerPrefix = ".owner-"

// A Choice is given the states of a commit's files, and returns the names to take from the working tree instead.
type Choice func(commit map[string]string) []string

// Tree returns a tree of a commit in which the chosen files are as in the
// working tree, or gone if they are gone there. No build has changed it.
func (y *Yard) Tree(ctx context.Context, commit string, choose Choice) (*Tree, error) {
	var t *Tree
	var err error
	if y.commits[commit] == nil {
		if t, err = y.checkOut(ctx, commit); err != nil {
			return nil, err
		}
		y.commits[commit] = states(t.Root)
	}
	files := maps.Clone(y.commits[commit])
	replaced := y.replace(files, choose(y.commits[commit]))
	key := cache.Key(append([]string{commit}, replaced...)...)
	if known := y.clean[key]; known != nil && !known.changed {
		return known, nil
	}
	if t == nil {
		if t, err = y.checkOut(ctx, commit); err != nil {
			return nil, err
		}
	}
	if err := t.checkout.Overlay(replaced); err != nil {
		return nil, err
	}
	// A file may have been saved since it was compared.
	for _, name := range replaced {
		setState(files, name, inputs.State(t.Path(name)))
	}
	t.setFiles(files, y.commits[commit], replaced)
	y.clean[key] = t
	return t, nil
}

// replace gives the named files the states that they have in the working tree, and returns those that this changes.
func (y *Yard) replace(files map[string]string, names []string) (replaced []string) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		before := files[name]
		setState(files, name, inputs.State(filepath.Join(y.repo.Root, name)))
		if files[name] != before {
			replaced = append(replaced, name)
		}
	}
	return replaced
}

func setState(files map[string]string, name, state string) {
	if state == inputs.Missing || state == inputs.Folder {
		delete(files, name)
	} else {
		files[name] = state
	}
}

// states returns the state of each file and link under root, but for git's own.
func states(root string) map[string]string {
	files := map[string]string{}
	walk(root, func(path string, _ fs.DirEntry) {
		name, _ := Within(root, path)
		files[name] = inputs.State(path)
	})
	return files
}

// walk visits the files and links under dir, but for git's own.
func walk(dir string, visit func(path string, d fs.DirEntry)) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !d.IsDir():
			visit(path, d)
		case d.Name() == ".git":
			return fs.SkipDir
		}
		return nil
	})
}

func (y *Yard) checkOut(ctx context.Context, commit string) (*Tree, error) {
	id := strings.ToLower(rand.Text()[:topLength])
	t := &Tree{project: y.repo.Root, home: filepath.Join(y.dir, id), stage: y.stage()}
	t.moveTo(t.home)
	if err := os.MkdirAll(t.Root, 0o755); err != nil {
		return nil, fmt.Errorf("cannot make a folder for a checkout: %w", err)
	}
	y.all = append(y.all, t)
	// The marker gets its name only once it is locked, so that no sweep takes it for abandoned.
	marker, unnamed := markerPrefix+id, filepath.Join(t.home, id)
	t.lock = flock.New(unnamed)
	err := errors.Join(t.lock.Lock(), os.Rename(unnamed, filepath.Join(t.home, marker)),
		proc.RemoveAtExit(filepath.Join(t.home, marker)), proc.RemoveAtExit(filepath.Join(t.stage, marker)))
	if err != nil {
		return nil, err
	}
	if t.checkout, err = y.repo.Checkout(ctx, commit, t.Root); err != nil {
		return nil, err
	}
	t.Absent = t.checkout.Absent
	return t, t.linkSettings()
}

// Close removes the trees.
func (y *Yard) Close() { y.Retain(nil) }

// Retain removes all the trees but the given ones.
func (y *Yard) Retain(trees []*Tree) {
	unwanted := func(t *Tree) bool { return !slices.Contains(trees, t) }
	for _, t := range y.all {
		if unwanted(t) {
			RemoveAll(t.Top)
			_ = t.lock.Close()
		}
	}
	y.all = slices.DeleteFunc(y.all, unwanted)
	maps.DeleteFunc(y.clean, func(_ string, t *Tree) bool { return unwanted(t) })
	clear(y.commits)
}

// sweep removes the trees of runs that were killed together with their clean-up process, as by a power cut.
func sweep(dir string) {
	markers, _ := fs.Glob(os.DirFS(dir), "*/"+markerPrefix+"*")
	for _, marker := range markers {
		lock := flock.New(filepath.Join(dir, marker), flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			_ = lock.Close()
			RemoveAll(filepath.Dir(lock.Path()))
		}
	}
}

// RemoveAll also removes folders that a build made read-only.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

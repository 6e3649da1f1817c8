// Package build turns a backend's recipe into a program that can be started,
// from the working tree or from a commit, and caches what it built.
package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker/kit"
)

// A Log takes progress and warnings.
type Log interface {
	Note(format string, args ...any)
	Warn(format string, args ...any)
	Begin(what string, steps int)
	Step()
}

// ErrFailed is wrapped by the error of a build command that ran and failed.
var ErrFailed = errors.New("failed to build")

// ErrMissingTools is wrapped by the error for a backend whose tools are not installed.
var ErrMissingTools = errors.New("its tools are missing")

// A Builder builds the programs of one suite, one at a time.
type Builder struct {
	Root string         // the project: the suite's repository or, without one, its folder
	Repo *checkout.Repo // nil without a repository

	log      Log
	embedded bool
	kit      string // the folder of the kits
	kitKey   string
	head     string

	trees    map[string]*checkout.Tree // by commit and harness
	copyRoot string                    // a copy of the working tree, once one is needed
	listing  []string                  // memo of projectFiles
	hashes   map[string]string         // memo of fileHash
	versions map[string]string         // memo of toolVersion
}

// New returns a Builder for a suite. Close it once its programs have ended.
func New(ctx context.Context, s *suite.Suite, log Log) (*Builder, error) {
	b := &Builder{
		Root: s.Dir, log: log, embedded: s.Embedded,
		trees: map[string]*checkout.Tree{}, hashes: map[string]string{}, versions: map[string]string{},
	}
	if s.Embedded {
		b.Root = filepath.Dir(filepath.Dir(s.Dir))
	} else if repo, err := checkout.Find(ctx, s.Dir); err == nil {
		// Git lists nothing in a folder that it ignores, so every build there would look alike.
		ignored := exec.CommandContext(ctx, "git", "check-ignore", "--quiet", ".")
		ignored.Dir, ignored.Env = s.Dir, checkout.Environ()
		if s.Dir == repo.Root || ignored.Run() != nil {
			b.Repo, b.Root = repo, repo.Root
			if head, err := repo.Head(ctx); err == nil {
				b.head = head.Hash
			}
		}
	}
	sources := map[string][]byte{}
	for _, language := range []string{"c", "rust", "python", "lua"} {
		maps.Copy(sources, kit.Files(language))
	}
	b.kitKey = contentKey(sources)
	var err error
	b.kit, err = cache.Files(b.kitKey, func() (map[string][]byte, error) { return sources, nil })
	return b, err
}

func contentKey(contents map[string][]byte) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		parts = append(parts, name, string(contents[name]))
	}
	return cache.Key(parts...)
}

// Close removes the checkouts that the Builder made.
func (b *Builder) Close() {
	for key, tree := range b.trees {
		tree.Remove()
		delete(b.trees, key)
	}
}

// A task is one recipe applied to one tree.
type task struct {
	*Builder
	name   string
	recipe suite.Recipe
	commit *checkout.Commit // nil for the working tree
	root   string           // the tree; for a commit, empty until it is checked out
	absent []string         // submodules that the tree lacks

	out     string // $ATTRIB_OUT_DIR
	work    string // $ATTRIB_WORK_DIR
	product product
}

// moved returns the place in the task's tree of a path in the project.
func (t *task) moved(path string) string {
	if rel, ok := within(t.Root, path); ok && t.root != "" {
		return filepath.Join(t.root, rel)
	}
	return path
}

func (t *task) dir() string { return t.moved(t.recipe.Dir) }

func (t *task) compiles() bool {
	r := t.recipe
	return r.Build != "" || r.Go != "" || r.Cargo != "" || r.Tool != nil
}

// within returns path from dir, if it is dir or lies under it.
func within(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// Build returns the program of a recipe in the working tree.
func (b *Builder) Build(ctx context.Context, name string, r suite.Recipe) (*Program, error) {
	t := &task{Builder: b, name: name, recipe: r, root: b.Root}
	if r.Prebuilt != "" {
		return t.prebuilt()
	}
	sources, err := b.sources(ctx, r)
	if err != nil {
		return nil, err
	}
	sourceKey, err := b.filesKey(sources, false)
	if err != nil {
		return nil, err
	}
	t.product.Hash = sourceKey
	if !t.compiles() {
		if err := t.checkNeeds(ctx); err != nil {
			return nil, err
		}
		return t.program()
	}
	key := t.key(ctx, sources, b.Root, b.head, sourceKey)
	return t.cached(ctx, key, func() (keep bool, err error) {
		if err := t.compile(ctx); err != nil {
			return false, err
		}
		if t.needsTree() {
			t.product.Hash = cache.Key(t.product.Hash, sourceKey)
		}
		// A file saved during the build may or may not be in it.
		after, err := b.filesKey(sources, true)
		return err == nil && after == sourceKey, nil
	})
}

// BuildAt returns the program of a recipe at a commit, with the harness and
// data of the working tree.
func (b *Builder) BuildAt(ctx context.Context, name string, r suite.Recipe, commit checkout.Commit) (*Program, error) {
	if _, ok := within(b.Root, r.Dir); b.Repo == nil || r.Prebuilt != "" || !ok {
		return nil, fmt.Errorf("backend %q is not built from a git repository, so it has no commits.\nUse --baseline-worker or --compare", name)
	}
	t := &task{Builder: b, name: name, recipe: r, commit: &commit}
	sources, err := b.sources(ctx, r)
	if err != nil {
		return nil, err
	}
	laid, err := b.harness(ctx, r)
	if err != nil {
		return nil, err
	}
	laidKey, err := b.filesKey(laid, false)
	if err != nil {
		return nil, err
	}
	if !t.compiles() {
		if err := t.checkOut(ctx, laid, laidKey); err != nil {
			return nil, err
		}
		if t.product.Hash, err = t.treeKey(ctx); err != nil {
			return nil, err
		}
		return t.program()
	}
	program, err := t.cached(ctx, t.key(ctx, sources, commit.Hash, laidKey), func() (keep bool, err error) {
		if err := t.checkOut(ctx, laid, laidKey); err != nil {
			return false, err
		}
		if err := t.compile(ctx); err != nil {
			return false, t.blameHarness(err, laid)
		}
		if !t.needsTree() {
			t.root = ""
			return true, nil
		}
		treeKey, err := t.treeKey(ctx)
		t.product.Hash = cache.Key(t.product.Hash, treeKey)
		return false, err
	})
	if r.Tool != nil && len(r.Harness) > 0 && errors.Is(err, ErrFailed) {
		if note := r.Tool.OwnHarness(commit.Short()); note != "" {
			return b.withOwnHarness(ctx, name, r, commit, note)
		}
	}
	return program, err
}

// cached finds the task's product in the cache, or has fill make it.
func (t *task) cached(ctx context.Context, key string, fill func() (keep bool, err error)) (*Program, error) {
	if t.load(key) {
		return t.program()
	}
	if err := t.checkNeeds(ctx); err != nil {
		return nil, err
	}
	limit, err := cache.Limit()
	if err != nil {
		return nil, err
	}
	t.log.Begin("building "+t.name, 0)
	// Two builds in one tree could write the same files.
	unlock, err := cache.Lock(ctx, t.Root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if t.load(key) {
		return t.program()
	}
	entry, err := cache.Create(key)
	if err != nil {
		return nil, err
	}
	t.out = filepath.Join(entry, outName)
	keep, err := fill()
	if err == nil && keep {
		err = t.save(entry)
	}
	if err != nil {
		_ = os.RemoveAll(entry)
		return nil, err
	}
	_, _ = cache.Trim(limit)
	return t.program()
}

func (t *task) checkNeeds(ctx context.Context) error {
	needs := t.recipe.Needs
	if needs.Test == "" {
		return nil
	}
	cmd := exec.Command("sh", "-c", needs.Test)
	cmd.Dir = t.recipe.Dir
	if proc.Run(ctx, cmd) == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if needs.Install == "" {
		return fmt.Errorf("backend %q: %w (`%s` fails)", t.name, ErrMissingTools, needs.Test)
	}
	return fmt.Errorf("backend %q: %w. To install them: %s", t.name, ErrMissingTools, needs.Install)
}

func (t *task) blameHarness(err error, laid []string) error {
	if !errors.Is(err, ErrFailed) || t.recipe.Tool != nil {
		return err
	}
	advice := "The harness may be newer than that commit: it comes from the working tree"
	if len(laid) > 0 {
		names := t.relative(laid[:min(len(laid), 4)])
		if len(laid) > 4 {
			names = append(names, "…")
		}
		advice += " (" + strings.Join(names, ", ") + ")"
	}
	advice += ".\nChoose a later commit, or leave the newer cases out when $ATTRIB_BASELINE is set"
	if len(t.absent) > 0 {
		advice += ".\nThese submodules are not checked out here, and stayed empty: " + strings.Join(t.absent, ", ")
	}
	return fmt.Errorf("%w\n%s", err, advice)
}

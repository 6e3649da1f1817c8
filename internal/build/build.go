package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/build/side"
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
	// NoRepo is git's own error, if it refused to open a repository that is there.
	NoRepo error

	log      Log
	embedded bool
	kit      string // the folder of the kits
	kitKey   string
	head     string
	own      []string // from ownFolders
	fixed    []string // from fixedFolders

	yard    *side.Yard   // nil until a side is built
	working *workingTree // nil until it is listed

	products []string // the entries of the cache that its programs hold
}

// New returns a Builder for a suite. Close it once its programs have ended.
func New(ctx context.Context, s *suite.Suite, log Log) (*Builder, error) {
	b := &Builder{Root: s.Dir, log: log, embedded: s.Embedded}
	if s.Embedded {
		b.Root = embeddedRoot(s)
	} else {
		b.findRepo(ctx)
	}
	sources := map[string][]byte{}
	for _, language := range []string{"c", "rust", "python", "lua"} {
		maps.Copy(sources, kit.Files(language))
	}
	b.kitKey = contentKey(sources)
	var err error
	b.kit, err = cache.Files(b.kitKey, func() (map[string][]byte, error) { return sources, nil })
	if err != nil {
		return nil, err
	}
	b.own = b.ownFolders()
	b.fixed = b.fixedFolders()
	return b, nil
}

func (b *Builder) findRepo(ctx context.Context) {
	repo, err := checkout.Find(ctx, b.Root)
	if err != nil && !errors.Is(err, checkout.ErrNoRepository) {
		b.NoRepo = err
	}
	// A folder that git ignores is in none of its commits.
	if err != nil || repo.Ignores(ctx, b.Root) {
		return
	}
	b.Repo, b.Root = repo, repo.Root
	if head, err := repo.Head(ctx); err == nil {
		b.head = head.Hash
	}
}

func contentKey(contents map[string][]byte) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		parts = append(parts, name, string(contents[name]))
	}
	return cache.Key(parts...)
}

// Close removes the trees that the Builder made.
func (b *Builder) Close() {
	if b.yard != nil {
		b.yard.Close()
	}
}

// Build returns the program of a recipe, built and run in the working tree.
func (b *Builder) Build(ctx context.Context, name string, r suite.Recipe) (*Program, error) {
	return b.fill(ctx, order{name: name, recipe: r})
}

// Snapshot returns today's program as a side of a comparison: from a copy of
// the working tree that is treated just as a commit is. A recipe that no commit can have is built as by Build.
func (b *Builder) Snapshot(ctx context.Context, name string, r suite.Recipe) (*Program, error) {
	return b.fill(ctx, order{name: name, recipe: r, snapshot: b.hasCommits(r) && b.head != ""})
}

// BuildAt returns the program of a recipe at a commit, with the harness and data of the working tree.
func (b *Builder) BuildAt(ctx context.Context, name string, r suite.Recipe, commit checkout.Commit) (*Program, error) {
	if b.NoRepo != nil {
		return nil, b.NoRepo
	}
	if !b.hasCommits(r) {
		return nil, fmt.Errorf("backend %q is not built from a git repository, so it has no commits.\nUse --baseline-worker or --compare", name)
	}
	o := order{name: name, recipe: r, commit: &commit}
	program, err := b.fill(ctx, o)
	if !errors.Is(err, ErrFailed) {
		return program, err
	}
	o.ownHarness = b.ownHarnessNote(name, r, commit)
	if o.ownHarness == "" {
		return nil, err
	}
	return b.fill(ctx, o)
}

// ownHarnessNote returns the note under which a commit may keep its own harness, or "" if it may not.
func (b *Builder) ownHarnessNote(name string, r suite.Recipe, commit checkout.Commit) string {
	if r.Tool != nil && len(r.Harness) > 0 {
		return r.Tool.OwnHarness(commit.Short())
	}
	if len(r.Harness) > 0 || r.DefinesBenchmarks == nil || b.working == nil {
		return ""
	}
	if !slices.ContainsFunc(b.working.files, func(file string) bool { return r.DefinesBenchmarks(b.working.root, file) }) {
		return ""
	}
	// One benchmark of a new function is enough to keep today's files from compiling there.
	return fmt.Sprintf("Today's benchmark files of %s do not compile at %s, so that side ran its own. "+
		"A change to a benchmark itself shows as a change in its count.", name, commit.Short())
}

func (b *Builder) hasCommits(r suite.Recipe) bool {
	_, inProject := side.Within(b.Root, r.Dir)
	return b.Repo != nil && r.Prebuilt == "" && inProject
}

// Beside returns a program as it must run beside a baseline's: one from Build
// becomes its Snapshot, and any other stays as it is.
func (b *Builder) Beside(ctx context.Context, p *Program) (*Program, error) {
	if p.task.tree != nil || !b.hasCommits(p.task.recipe) {
		return p, nil
	}
	return b.Snapshot(ctx, p.Name, p.task.recipe)
}

// Variant returns a program built again from the same side, with more
// variables for its build alone. A value may extend the one that the build would
// have had, as in "$GOFLAGS -ldflags=-randlayout=1" or "$ATTRIB_LINE_TABLES -falign-functions=64".
// Variants are cached like any other build.
func (b *Builder) Variant(ctx context.Context, p *Program, variables map[string]string) (*Program, error) {
	o := p.task.order
	o.variant = variables
	variant, err := b.fill(ctx, o)
	if err != nil {
		return nil, err
	}
	variant.watch.copyVerdict(p.watch)
	return variant, nil
}

// Laid returns the files, from the project's root, that BuildAt takes from the working tree.
func (b *Builder) Laid(ctx context.Context, r suite.Recipe) ([]string, error) {
	working, err := b.workingTree(ctx)
	if err != nil {
		return nil, err
	}
	return working.harness(r), nil
}

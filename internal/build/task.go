package build

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/build/inputs"
	"github.com/attrib/attrib/internal/build/side"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
)

// An order says what to build. With neither commit nor snapshot, it is built in the working tree.
type order struct {
	name       string
	recipe     suite.Recipe
	commit     *checkout.Commit
	snapshot   bool
	ownHarness string            // the note that the commit keeps its own harness, if it does
	variant    map[string]string // more variables for the build
	layout     *codeLayout       // nil unless the code is to lie elsewhere
}

// A task carries out one order.
type task struct {
	order
	builder *Builder
	tool    suite.Tool // nil if there is nothing to build
	tree    *side.Tree // nil for the working tree

	entry   string // the product's folder in the cache
	product product
}

// fill returns the program for an order, from the cache or built now.
func (b *Builder) fill(ctx context.Context, o order) (*Program, error) {
	t := &task{order: o, builder: b, tool: toolFor(o.name, o.recipe)}
	if o.recipe.Prebuilt != "" {
		return t.prebuilt(ctx)
	}
	if o.commit == nil {
		warnOfEmptyPatterns(b.log, o.recipe)
	}
	var err error
	if o.commit != nil || o.snapshot {
		if t.tree, err = b.treeFor(ctx, o); err != nil {
			return nil, err
		}
	}
	if t.tool == nil {
		err = t.checkNeeds(ctx)
	} else {
		err = t.findOrBuild(ctx)
		b.products = append(b.products, t.entry)
	}
	if err != nil {
		return nil, err
	}
	if t.tree != nil {
		if err := t.furnish(); err != nil {
			return nil, err
		}
	}
	return t.program(ctx)
}

// findOrBuild gives the task its product.
func (t *task) findOrBuild(ctx context.Context) error {
	if t.load() {
		return nil
	}
	if err := t.checkNeeds(ctx); err != nil {
		return err
	}
	limit, err := cache.Limit()
	if err != nil {
		return err
	}
	t.builder.log.Begin("building "+t.name, 0)
	// Two builds of one project would stand in the same place.
	unlock, err := cache.Lock(ctx, t.builder.Root)
	if err != nil {
		return err
	}
	defer unlock()
	if t.load() {
		return nil
	}
	if t.entry, err = cache.Create(t.productKey()); err != nil {
		return err
	}
	reusable, err := t.compile(ctx)
	if err == nil && reusable {
		err = t.save()
	}
	if err != nil {
		side.RemoveAll(t.entry)
		return err
	}
	_, _ = cache.Trim(limit)
	return nil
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

// treeFor returns the tree of an order's side.
func (b *Builder) treeFor(ctx context.Context, o order) (*side.Tree, error) {
	working, err := b.workingTree(ctx)
	if err != nil {
		return nil, err
	}
	if b.yard == nil {
		if b.yard, err = side.NewYard(b.Repo); err != nil {
			return nil, err
		}
	}
	r := o.recipe
	laid := working.harness(r)
	commit, choose := b.head, working.everything
	if o.commit != nil {
		if o.ownHarness != "" {
			r.Harness, r.DefinesBenchmarks = nil, nil
			laid = working.harness(r)
		}
		// The commit's own harness goes, including files that have since been deleted.
		commit, choose = o.commit.Hash, func(files map[string]string) []string { return working.matchingAmong(r, files) }
	}
	tree, err := b.yard.Tree(ctx, commit, func(files map[string]string) []string {
		return slices.Concat(choose(files), laid, working.ignoredSettings())
	})
	if err != nil {
		return nil, err
	}
	rel, _ := side.Within(b.Root, r.Dir)
	return tree, os.MkdirAll(tree.Path(rel), 0o777)
}

// root returns the top of the project in the task's tree.
func (t *task) root() string {
	if t.tree == nil {
		return t.builder.Root
	}
	return t.tree.Root
}

// project returns the files that the task builds.
func (t *task) project() inputs.Project {
	if t.tree == nil {
		return inputs.Disk(t.builder.Root)
	}
	return t.tree
}

// place returns where a path of the project lies in the task's tree.
func (t *task) place(path string) string {
	if rel, ok := side.Within(t.builder.Root, path); ok {
		return filepath.Join(t.root(), rel)
	}
	return path
}

func (t *task) dir() string { return t.place(t.recipe.Dir) }

// out returns $ATTRIB_OUT_DIR, or "" if nothing is built.
func (t *task) out() string {
	if t.entry == "" {
		return ""
	}
	return filepath.Join(t.entry, "out")
}

func (t *task) worker() string { return filepath.Join(t.out(), "worker") }

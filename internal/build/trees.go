package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/suite"
)

// checkOut gives the task a tree of its commit, with the laid files over it.
func (t *task) checkOut(ctx context.Context, laid []string, laidKey string) error {
	key := t.commit.Hash + laidKey
	tree := t.trees[key]
	if tree == nil {
		var err error
		if tree, err = t.overlaid(ctx, *t.commit, t.recipe, laid); err != nil {
			return err
		}
		t.trees[key] = tree
	}
	t.root, t.absent = tree.Root, tree.Absent
	return os.MkdirAll(t.dir(), 0o777)
}

func (b *Builder) overlaid(ctx context.Context, commit checkout.Commit, r suite.Recipe, laid []string) (*checkout.Tree, error) {
	tree, err := b.Repo.Checkout(ctx, commit.Hash)
	if err != nil {
		return nil, err
	}
	// The commit's own harness goes, including files that have since been deleted.
	names := b.relative(laid)
	dir, _ := within(b.Root, r.Dir)
	for _, path := range matching(filepath.Join(tree.Root, dir), slices.Concat(r.Harness, r.Data)) {
		if rel, ok := within(tree.Root, path); ok {
			names = append(names, filepath.ToSlash(rel))
		}
	}
	slices.Sort(names)
	if err := tree.Overlay(slices.Compact(names)); err != nil {
		tree.Remove()
		return nil, err
	}
	return tree, nil
}

// Laid returns the files, from the project's root, that BuildAt takes from the working tree.
func (b *Builder) Laid(ctx context.Context, r suite.Recipe) ([]string, error) {
	laid, err := b.harness(ctx, r)
	return b.relative(laid), err
}

// treeKey hashes the sources as the task's tree has them.
func (t *task) treeKey(ctx context.Context) (string, error) {
	paths := matching(t.dir(), slices.Concat(t.recipe.Sources, t.recipe.Harness))
	if len(t.recipe.Sources) == 0 {
		var err error
		if paths, err = t.filesUnder(ctx, t.root); err != nil {
			return "", err
		}
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i], _ = within(t.root, path)
	}
	return t.keyOf(names, paths, false)
}

// Beside returns today's program as it must run beside a baseline's. A
// program that reads its sources as it runs is moved to a copy of the working
// tree, since an interpreter's counts depend on the length of their paths.
func (b *Builder) Beside(ctx context.Context, p *Program, baseline checkout.Commit) (*Program, error) {
	if !p.task.needsTree() || p.task.compiles() {
		return p, nil
	}
	if b.copyRoot == "" {
		all, err := b.projectFiles(ctx)
		if err != nil {
			return nil, err
		}
		laid, err := b.harness(ctx, p.task.recipe)
		if err != nil {
			return nil, err
		}
		everything := suite.Recipe{Dir: b.Root, Harness: []string{"**"}}
		tree, err := b.overlaid(ctx, baseline, everything, slices.Concat(all, laid))
		if err != nil {
			return nil, fmt.Errorf("cannot copy the working tree: %w", err)
		}
		b.trees["working tree"], b.copyRoot = tree, tree.Root
	}
	t := *p.task
	t.root = b.copyRoot
	return t.program()
}

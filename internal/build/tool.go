package build

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/suite"
)

func (t *task) site(env []string) suite.Site {
	return suite.Site{Root: t.root, Out: t.out, Env: env, Place: t.moved}
}

// buildByTool has the recipe's tool build the worker.
func (t *task) buildByTool(ctx context.Context, env []string) error {
	made, err := t.recipe.Tool.Build(ctx, t.site(env))
	if err != nil {
		return t.toolFailed(ctx, err)
	}
	t.accept(made)
	return nil
}

// accept records what a tool says of the files that it wrote.
func (t *task) accept(made suite.Product) {
	t.product.Command = made.Command
	if run := t.recipe.Run; len(run) == 0 || strings.Trim(run[0], "${}") == "ATTRIB_OUT" {
		t.product.Counting = made.Counting
	}
	t.product.Notes = append(t.product.Notes, made.Notes...)
	t.product.Warnings = append(t.product.Warnings, made.Warnings...)
	// A folder comes before the one that holds it.
	for _, from := range slices.Backward(slices.Sorted(maps.Keys(made.Folders))) {
		t.product.Prefixes = append(t.product.Prefixes, prefix{from, made.Folders[from]})
	}
}

func (t *task) toolFailed(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return err
	case t.commit != nil:
		return fmt.Errorf("%s %w at %s: %w", t.recipe.Tool.Subject(), ErrFailed, t.commit.Short(), err)
	}
	return fmt.Errorf("%s %w: %w", t.recipe.Tool.Subject(), ErrFailed, err)
}

// toolSources returns the files that a tool's product is made of, so that an
// edit rebuilds only the workers that it reaches. Data may name cases.
func (b *Builder) toolSources(ctx context.Context, r suite.Recipe) ([]string, error) {
	t := &task{Builder: b, recipe: r, root: b.Root}
	paths, err := r.Tool.Sources(ctx, t.site(EnvList(r.Env)))
	if err != nil {
		return nil, t.toolFailed(ctx, err)
	}
	return append(paths, matching(r.Dir, r.Data)...), nil
}

// withOwnHarness builds a recipe at a commit with that commit's harness, and notes that it did.
func (b *Builder) withOwnHarness(ctx context.Context, name string, r suite.Recipe, commit checkout.Commit, note string) (*Program, error) {
	r.Harness = nil
	program, err := b.BuildAt(ctx, name, r, commit)
	if err == nil {
		program.Notes = append(slices.Clip(program.Notes), note)
	}
	return program, err
}

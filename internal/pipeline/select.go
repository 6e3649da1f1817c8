package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/suite"
)

// Selected is the cases of a choice, built and ready to run.
type Selected struct {
	Targets []backend.Target // of the choice's shard, backend by backend
	All     []backend.Target // of all shards
	// Failures holds the errors of backends that could not be built or started,
	// while others could.
	Failures []error
	// Known holds all the suite's cases, or none if some backend was not asked for its own.
	Known    []suite.Case
	Unserved []string // the ids of the shard's rows that no backend has
}

// Select builds the backends that a choice needs. It finds at least one case, or fails.
func (p *Project) Select(ctx context.Context, choice Choice) (Selected, error) {
	return p.selectWith(ctx, choice, func(entry suite.Backend) (*build.Program, error) {
		return p.Builder.Build(ctx, entry.Name, entry.Recipe)
	})
}

// SelectAt is Select at a commit. It does not build the working tree.
func (p *Project) SelectAt(ctx context.Context, choice Choice, commit checkout.Commit) (Selected, error) {
	return p.selectWith(ctx, choice, func(entry suite.Backend) (*build.Program, error) {
		return p.Builder.BuildAt(ctx, entry.Name, entry.Recipe, commit)
	})
}

func (p *Project) selectWith(ctx context.Context, choice Choice, build func(suite.Backend) (*build.Program, error)) (Selected, error) {
	s, err := p.newSearch(ctx, choice)
	if err != nil {
		return Selected{}, err
	}
	for _, entry := range p.Suite.Backends {
		if choice.wants(entry.Name) {
			s.visit(ctx, entry, build)
		}
		if ctx.Err() != nil {
			return Selected{}, context.Cause(ctx)
		}
	}
	selected, err := s.finish()
	if err == nil && choice.One != "" {
		selected.All, err = only(selected.All, choice.One)
	}
	if err == nil && choice.Whole {
		err = p.requireWhole(selected)
	}
	for _, t := range selected.All {
		if choice.inShard(t.Case) {
			selected.Targets = append(selected.Targets, t)
		}
	}
	return selected, err
}

func (c Choice) wants(backend string) bool {
	return len(c.Backends) == 0 || slices.Contains(c.Backends, backend)
}

// inShard keeps a group's variants on one machine.
func (c Choice) inShard(of suite.Case) bool { return c.Shard.Has(cmp.Or(of.Group, of.ID)) }

// selection returns what a choice selects in the project's suite.
func (p *Project) selection(c Choice) suite.Selection {
	selection := c.Selection
	selection.Partial = p.Suite.LongIDs
	if c.One != "" {
		selection.Cases = []string{c.One}
	}
	return selection
}

// checkNames refuses a choice of backends that cannot be met.
func (p *Project) checkNames(c Choice) error {
	var names []string
	for _, entry := range p.Suite.Backends {
		names = append(names, entry.Name)
	}
	for _, name := range c.Backends {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no backend %q; the suite has %s", name, strings.Join(slices.Compact(names), ", "))
		}
	}
	if c.One != "" && len(c.Backends) > 1 {
		return errors.New("one case is measured on one backend; give one --backend, or use attrib report")
	}
	return nil
}

func (p *Project) requireWhole(s Selected) error {
	if len(s.Failures) > 0 {
		return fmt.Errorf("--publish refuses a partial run: %w", errors.Join(s.Failures...))
	}
	for _, entry := range p.Suite.Backends {
		if !slices.ContainsFunc(s.All, func(t backend.Target) bool { return t.Backend.Name == entry.Name }) {
			return fmt.Errorf("--publish refuses a partial run, and backend %q has no case that can run here.\nInstall its tools, or leave out --publish", entry.Name)
		}
	}
	return nil
}

// only returns the one target that id names. Of several, a whole name wins over a part of one.
func only(targets []backend.Target, id string) ([]backend.Target, error) {
	for _, whole := range []func(backend.Target) bool{
		func(backend.Target) bool { return true },
		func(t backend.Target) bool { return t.Key() == id },
		func(t backend.Target) bool { return t.ID == id },
		func(t backend.Target) bool { return t.EndsIn(id) },
	} {
		matches := slices.DeleteFunc(slices.Clone(targets), func(t backend.Target) bool { return !whole(t) })
		if len(matches) == 1 {
			return matches, nil
		}
	}
	var keys []string
	for _, t := range targets[:min(len(targets), 12)] {
		keys = append(keys, t.Key())
	}
	if len(targets) > len(keys) {
		keys = append(keys, "…")
	}
	return nil, fmt.Errorf("%q matches %d cases. Choose one, or use attrib count --case:\n  %s", id, len(targets), strings.Join(keys, "\n  "))
}

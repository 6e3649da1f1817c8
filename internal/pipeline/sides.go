package pipeline

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/suite"
)

// ErrNoStart is wrapped by the error for a commit whose worker builds, but does not serve.
var ErrNoStart = errors.New("the worker cannot be used")

// At builds and opens a backend as it is at a commit, with today's harness. If
// it does not build, the error wraps build.ErrFailed.
func (p *Project) At(ctx context.Context, b *backend.Backend, commit checkout.Commit) (*backend.Backend, error) {
	from := p.parts[b]
	program, err := p.Builder.BuildAt(ctx, from.entry.Name, from.entry.Recipe, commit)
	if err != nil {
		return nil, err
	}
	was, err := p.open(ctx, program, from)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w\nThe harness comes from the working tree, and may be newer than that commit", ErrNoStart, commit.Short(), err)
	}
	return was, nil
}

// Sides returns the two sides of a backend, against a commit or a worker.
func (p *Project) Sides(ctx context.Context, b *backend.Backend, other Other) (now, was *backend.Backend, err error) {
	if other.Commit == nil {
		was, err = p.prebuilt(ctx, b, other.Worker)
		return b, was, err
	}
	was, err = p.At(ctx, b, *other.Commit)
	if errors.Is(err, suite.ErrNoCases) {
		return b, &backend.Backend{}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	program, err := p.Builder.Beside(ctx, b.Program, *other.Commit)
	if err != nil || program == b.Program {
		return b, was, err
	}
	now, err = p.open(ctx, program, p.parts[b])
	return now, was, err
}

// prebuilt opens the worker at path as another build of a backend.
func (p *Project) prebuilt(ctx context.Context, b *backend.Backend, path string) (*backend.Backend, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	from := p.parts[b]
	own := from.entry.Recipe
	from.entry.Recipe = suite.Recipe{Prebuilt: path, Dir: own.Dir, Env: own.Env, PassEnv: own.PassEnv}
	program, err := p.Builder.Build(ctx, from.entry.Name, from.entry.Recipe)
	if err != nil {
		return nil, err
	}
	return p.open(ctx, program, from)
}

// identical reports whether both sides of a pair run the same code on the same data.
func (pair Pair) identical() bool {
	return pair.Was != nil && pair.Was.Backend.Program.Hash == pair.Now.Backend.Program.Hash
}

// heldEqual returns notes on what the two sides have in common.
func heldEqual(pairs []Pair) (notes []string) {
	var names []string
	differs := map[string]bool{}
	for _, pair := range pairs {
		if pair.Was != nil {
			name := pair.Now.Backend.Name
			names = appendNew(names, name)
			differs[name] = differs[name] || !pair.identical()
		}
	}
	for _, name := range names {
		if !differs[name] {
			notes = append(notes, fmt.Sprintf("The two builds of %s are identical, and were measured all the same.", name))
		}
	}
	return notes
}

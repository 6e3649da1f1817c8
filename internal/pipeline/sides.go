package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/format"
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
		b.Program.Watch()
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
	program, err := p.Builder.Beside(ctx, b.Program)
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
	program.Watch()
	return p.open(ctx, program, from)
}

// SelectBeside is Select for a comparison with a commit. It builds today's side
// as that will be compared, where Select would leave Pair to build it a second time.
func (p *Project) SelectBeside(ctx context.Context, choice Choice) (Selected, error) {
	subject := ""
	return p.selectWith(ctx, choice, func(entry suite.Backend) (*build.Program, error) {
		subject = cmp.Or(subject, entry.Name)
		if choice.Everywhere && entry.Name != subject {
			return p.Builder.Build(ctx, entry.Name, entry.Recipe)
		}
		return p.Builder.Snapshot(ctx, entry.Name, entry.Recipe)
	})
}

// Vet has the two sides of one backend rehearse their cases, and refuses them if they share what they must not.
func Vet(ctx context.Context, pairs []Pair) error {
	if len(pairs) == 0 {
		return nil
	}
	now, was := pairs[0].Now.Backend, pairs[0].Now.Backend
	var nowCases, wasCases []suite.Case
	for _, pair := range pairs {
		nowCases = append(nowCases, pair.Now.Case)
		if pair.Was != nil {
			was, wasCases = pair.Was.Backend, append(wasCases, pair.Was.Case)
		}
	}
	// A case that only today's side has would make the sides' readings differ for no reason of the others.
	if was != now {
		nowCases = slices.DeleteFunc(nowCases, func(c suite.Case) bool { _, has := was.Find(c); return !has })
		was.Rehearse(ctx, wasCases)
	}
	now.Rehearse(ctx, nowCases)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	_, err := build.Check(now.Program, was.Program)
	return err
}

// identical reports whether both sides of a pair run the same code on the same data.
func (pair Pair) identical() bool {
	return pair.Was != nil && build.Identical(pair.Now.Backend.Program, pair.Was.Backend.Program)
}

// heldEqual returns notes on what the two sides have in common.
func heldEqual(pairs []Pair) (notes []string) {
	var names, edited []string
	var terms build.Terms
	seen, differs := map[*backend.Backend]bool{}, map[string]bool{}
	for _, pair := range pairs {
		if pair.Was == nil || seen[pair.Now.Backend] {
			continue
		}
		seen[pair.Now.Backend] = true
		name, now, was := pair.Now.Backend.Name, pair.Now.Backend.Program, pair.Was.Backend.Program
		names = appendNew(names, name)
		differs[name] = differs[name] || !pair.identical()
		edited = append(edited, build.Edited(now, was)...)
		// Vet has passed these sides, so there is no error.
		own, _ := build.Check(now, was)
		terms = terms.Join(own)
	}
	allIdentical := true
	for _, name := range names {
		if differs[name] {
			allIdentical = false
		} else {
			notes = append(notes, fmt.Sprintf("The two builds of %s are identical.", name))
		}
	}
	if allIdentical && len(edited) > 0 {
		slices.Sort(edited)
		notes = append(notes, "These edited files had no effect on what was measured: "+format.Some(slices.Compact(edited), maxEdited)+".")
	}
	return append(notes, terms.Notes()...)
}

// maxEdited is the number of files without effect that a note names.
const maxEdited = 20

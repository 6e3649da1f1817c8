package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
)

// A Pair is one case as it is now and, if there is a baseline that has it, as it was.
type Pair struct {
	Now measure.Target
	Was *measure.Target
}

// Alone returns pairs without a baseline.
func Alone(targets []measure.Target) []Pair {
	pairs := make([]Pair, len(targets))
	for i, t := range targets {
		pairs[i].Now = t
	}
	return pairs
}

// Resolve returns the commit that rev names in the suite's repository.
func (j *Job) Resolve(ctx context.Context, rev string) (checkout.Commit, error) {
	switch {
	case j.Suite.Embedded:
		return checkout.Commit{}, errors.New("the embedded suite has no commits.\nRun in a project with an attrib.toml, or use --go PACKAGES")
	case j.Worker != "":
		return checkout.Commit{}, errors.New("attrib cannot build a --worker at another commit.\nUse --baseline-worker PATH, or describe the build in attrib.toml")
	case j.Builder.Repo == nil:
		return checkout.Commit{}, fmt.Errorf("%s is not in a git repository, or git ignores it, so it has no commits.\nUse --baseline-worker PATH or --compare SAVED_RUN", j.Suite.Dir)
	}
	return j.Builder.Repo.Resolve(ctx, rev)
}

// build builds a backend of the side that is called now.
func (j *Job) build(ctx context.Context, b suite.Backend) (*build.Program, error) {
	if j.subject != nil {
		return j.Builder.BuildAt(ctx, b.Name, b.Recipe, *j.subject)
	}
	return j.Builder.Build(ctx, b.Name, b.Recipe)
}

var errNoStart = errors.New("the worker cannot be used")

// At builds and opens a backend as it is at a commit, with today's harness. If
// it does not build, the error wraps build.ErrFailed.
func (j *Job) At(ctx context.Context, b *measure.Backend, commit checkout.Commit) (*measure.Backend, error) {
	p := j.parts[b]
	program, err := j.Builder.BuildAt(ctx, p.Name, p.Recipe, commit)
	if err != nil {
		return nil, err
	}
	was, err := j.open(ctx, program, p)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w\nThe harness comes from the working tree, and may be newer than that commit", errNoStart, commit.Short(), err)
	}
	return was, nil
}

// Against pairs each target with itself at a commit. Use the pairs' Now in
// place of the targets, since an interpreted worker moves to a copy of the tree.
func (j *Job) Against(ctx context.Context, targets []measure.Target, commit checkout.Commit) ([]Pair, error) {
	return j.pair(targets, func(b *measure.Backend) (now, was *measure.Backend, err error) {
		if was, err = j.At(ctx, b, commit); errors.Is(err, suite.ErrNoCases) {
			return b, &measure.Backend{}, nil
		} else if err != nil {
			return nil, nil, err
		}
		program, err := j.Builder.Beside(ctx, b.Program, commit)
		if err != nil || program == b.Program {
			return b, was, err
		}
		now, err = j.open(ctx, program, j.parts[b])
		return now, was, err
	})
}

// AgainstWorker pairs each target with itself in a worker that is already built.
func (j *Job) AgainstWorker(ctx context.Context, targets []measure.Target, path string) ([]Pair, error) {
	if len(Backends(targets)) > 1 {
		return nil, errors.New("--baseline-worker stands for one worker, and the selection spans several.\nChoose one with --backend")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return j.pair(targets, func(b *measure.Backend) (now, was *measure.Backend, err error) {
		p := j.parts[b]
		p.Recipe = suite.Recipe{Prebuilt: path, Dir: p.Dir, Env: p.Env, PassEnv: p.PassEnv}
		program, err := j.Builder.Build(ctx, p.Name, p.Recipe)
		if err == nil {
			was, err = j.open(ctx, program, p)
		}
		return b, was, err
	})
}

func (j *Job) pair(targets []measure.Target, sides func(*measure.Backend) (now, was *measure.Backend, err error)) (pairs []Pair, err error) {
	var failures []error
	for _, b := range Backends(targets) {
		now, was, err := sides(b)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		old := map[string]suite.Case{}
		for _, c := range was.Cases {
			old[c.Key()] = c
		}
		for _, t := range targets {
			if t.Backend != b {
				continue
			}
			pair := Pair{Now: measure.Target{Backend: now, Case: t.Case}}
			if c, has := old[t.Key()]; has {
				pair.Was = &measure.Target{Backend: was, Case: c}
			}
			pairs = append(pairs, pair)
		}
	}
	if len(pairs) == 0 {
		return nil, errors.Join(failures...)
	}
	j.Failures = append(j.Failures, failures...)
	return pairs, nil
}

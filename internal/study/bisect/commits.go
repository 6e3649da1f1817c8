package bisect

import (
	"context"
	"fmt"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/store"
)

// A history is one case at the commits that have been built.
type history struct {
	project  *pipeline.Project
	spec     pipeline.Spec
	counting pipeline.Counting
	metric   string // "" for instructions
	latest   backend.Target
	targets  map[string]backend.Target // by commit
}

func newHistory(p *pipeline.Project, spec pipeline.Spec, latest backend.Target, at checkout.Commit) *history {
	h := &history{project: p, spec: spec, counting: *spec.Count, latest: latest, targets: map[string]backend.Target{at.Hash: latest}}
	h.counting.Options.Isolate = true
	h.spec.Count, h.spec.Gate, h.spec.Ungated = &h.counting, gate.Rules{}, true
	return h
}

func (h *history) target(ctx context.Context, commit checkout.Commit) (backend.Target, error) {
	if t, built := h.targets[commit.Hash]; built {
		return t, nil
	}
	lacks := &SkipError{Reason: pipeline.NoCase, Err: fmt.Errorf("%s has no case %s.\nChoose a later commit", commit.Short(), h.latest.Key())}
	b, err := h.project.At(ctx, h.latest.Backend, commit)
	switch reason := pipeline.Unmeasurable(err); {
	case reason == pipeline.NoCase:
		return backend.Target{}, lacks
	case reason != "":
		return backend.Target{}, &SkipError{Reason: reason, Err: err}
	case err != nil:
		return backend.Target{}, err
	}
	t, has := b.Find(h.latest.Case)
	if !has {
		return t, lacks
	}
	if err := pipeline.Vet(ctx, []pipeline.Pair{{Now: h.latest, Was: &t}}); err != nil {
		return t, err
	}
	h.targets[commit.Hash] = t
	return t, nil
}

func (h *history) count(ctx context.Context, commit checkout.Commit) (Count, error) {
	side, err := h.measure(ctx, commit)
	switch {
	case ctx.Err() != nil:
		return Count{}, context.Cause(ctx)
	case err != nil:
		return Count{}, err
	case !side.Counted():
		return Count{}, &SkipError{Reason: "fails the case", Err: fmt.Errorf("at %s: %w", commit.Short(), side.Err)}
	}
	// A count that depends on n is only like another over the same calls. A steady
	// one stands for any, so the first long window is kept for all later commits.
	if side.Count.Window.Long || side.Count.Course == nil {
		h.counting.Window = side.Count.Window
	}
	c := side.Case()
	if h.metric != "" {
		figure, err := pipeline.FigureOf(&c, h.metric)
		if err != nil {
			return Count{}, &SkipError{Reason: "has no such figure", Err: fmt.Errorf("at %s, %w", commit.Short(), err)}
		}
		return Count{Value: figure.Value, Spread: figure.Spread}, nil
	}
	event := c.Event()
	if !metric.Of(event).Work {
		return Count{}, fmt.Errorf("bisect needs a count of instructions, and %s gives only %s here.\nUse --engine callgrind", h.counting.Engine.Name(), event)
	}
	return Count{Value: c.Counts[event], Spread: c.Spreads[event]}, nil
}

// measure counts the case at a commit, and does nothing else with it.
func (h *history) measure(ctx context.Context, commit checkout.Commit) (*pipeline.Side, error) {
	t, err := h.target(ctx, commit)
	if err != nil {
		return nil, err
	}
	paired := pipeline.Paired{Pairs: []pipeline.Pair{{Now: t}}, All: []backend.Target{t}}
	result, err := h.project.Measure(ctx, pipeline.Spec{Count: &h.counting}, paired)
	if err != nil {
		return nil, err
	}
	return &result.Outcomes[0].Now, nil
}

func (h *history) compare(ctx context.Context, was, now checkout.Commit) (*store.Run, error) {
	pair := pipeline.Pair{Now: h.targets[now.Hash], Was: new(h.targets[was.Hash])}
	paired := pipeline.Paired{Pairs: []pipeline.Pair{pair}, All: []backend.Target{pair.Now}, Other: pipeline.Other{Commit: &was, ID: was.Hash}}
	result, err := h.project.Measure(ctx, h.spec, paired)
	if err != nil {
		return nil, err
	}
	result.Run.Header["commit"], result.Run.Header["dirty"] = now.Hash, false
	return result.Run, context.Cause(ctx)
}

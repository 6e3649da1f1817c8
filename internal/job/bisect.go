package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/study/bisect"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// TargetAt is Target at a commit. It does not build the working tree.
func (j *Job) TargetAt(ctx context.Context, id string, commit checkout.Commit) (measure.Target, error) {
	j.subject = &commit
	defer func() { j.subject = nil }()
	return j.Target(ctx, id)
}

// A Bisection is a search's outcome and, if it found a commit, that commit
// measured against the one before.
type Bisection struct {
	*bisect.Outcome
	Run *store.Run
	// Layout lists the commits that passed the limit through data layout alone.
	// The search started again from each.
	Layout []checkout.Commit
}

// Bisect finds the first commit after good at which a target from TargetAt(bad)
// is past a limit. It tells tried of each commit that it counts.
func (j *Job) Bisect(ctx context.Context, target measure.Target, good, bad checkout.Commit, limit bisect.Limit, plan Plan, tried func(bisect.Step)) (*Bisection, error) {
	plan.Counting.Isolate = true
	h := &history{Job: j, plan: plan, latest: target, targets: map[string]measure.Target{bad.Hash: target}}
	search := &bisect.Search{Repo: j.Builder.Repo, Limit: limit, Count: h.count, Tried: tried}
	b := &Bisection{}
	for {
		var err error
		if b.Outcome, err = search.Run(ctx, good, bad); err != nil || !b.Found {
			return b, err
		}
		if b.Run, err = h.compare(ctx, b.Last.Commit, b.First.Commit); err != nil {
			return nil, err
		}
		if !b.RoseAgain || len(b.Run.Comparisons) == 0 {
			return b, nil
		}
		if layout := b.Run.Comparisons[0].Layout; layout <= 0 || limit.Passed(b.Good.Count.Value, b.First.Count.Value-layout) {
			return b, nil
		}
		good = b.First.Commit
		b.Layout = append(b.Layout, good)
	}
}

// A history is one case at the commits that have been built.
type history struct {
	*Job
	plan    Plan
	latest  measure.Target
	targets map[string]measure.Target // by commit
}

func (h *history) target(ctx context.Context, commit checkout.Commit) (measure.Target, error) {
	if t, built := h.targets[commit.Hash]; built {
		return t, nil
	}
	lacks := &bisect.SkipError{Reason: "lacks the case", Err: fmt.Errorf("%s has no case %s.\nChoose a later commit", commit.Short(), h.latest.Key())}
	b, err := h.At(ctx, h.latest.Backend, commit)
	switch {
	case errors.Is(err, suite.ErrNoCases):
		return measure.Target{}, lacks
	case errors.Is(err, build.ErrFailed):
		return measure.Target{}, &bisect.SkipError{Reason: "does not build", Err: err}
	case errors.Is(err, errNoStart):
		return measure.Target{}, &bisect.SkipError{Reason: "does not start", Err: err}
	case err != nil:
		return measure.Target{}, err
	}
	t, has := b.Find(h.latest.Case)
	if !has {
		return t, lacks
	}
	h.targets[commit.Hash] = t
	return t, nil
}

func (h *history) count(ctx context.Context, commit checkout.Commit) (bisect.Count, error) {
	t, err := h.target(ctx, commit)
	side := &Side{Target: t, Count: measure.Count{Calls: h.plan.Calls}}
	if err == nil {
		m := &measurement{Job: h.Job, Plan: h.plan}
		if m.countSides(ctx, "counting at "+commit.Short(), []*Side{side}, h.plan.Counting); !side.Counted() {
			err = &bisect.SkipError{Reason: "fails the case", Err: fmt.Errorf("at %s: %w", commit.Short(), side.Err)}
		}
	}
	if ctx.Err() != nil {
		return bisect.Count{}, context.Cause(ctx)
	} else if err != nil {
		return bisect.Count{}, err
	}
	// A count can depend on the number of calls, so all commits get the first one's.
	h.plan.Calls = side.Calls
	c := side.entry(false)
	if event := c.Event(); event != "Ir" && event != "instructions" {
		return bisect.Count{}, fmt.Errorf("bisect needs a count of instructions, and %s gives only %s here.\nUse --engine callgrind", h.plan.Engine.Name(), event)
	}
	return bisect.Count{Value: c.Counts[c.Event()], Spread: c.Spreads[c.Event()]}, nil
}

func (h *history) compare(ctx context.Context, was, now checkout.Commit) (*store.Run, error) {
	plan := h.plan
	plan.Baseline = was.Hash
	run, _, err := h.Measure(ctx, []Pair{{Now: h.targets[now.Hash], Was: new(h.targets[was.Hash])}}, plan)
	if err != nil {
		return nil, err
	}
	run.Header["commit"], run.Header["dirty"] = now.Hash, false
	return run, context.Cause(ctx)
}

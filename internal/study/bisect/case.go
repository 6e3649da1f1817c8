package bisect

import (
	"context"
	"errors"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/store"
)

// defaultLimit holds for a case that has no other.
const defaultLimit = "1%"

// A Bisection is a search's outcome and, if it found a commit, that commit
// measured against the one before.
type Bisection struct {
	Outcome *Outcome
	Key     string // of the case
	Limit   gate.Limit
	Run     *store.Run
	// Layout lists the commits that passed the limit through data layout alone.
	// The search started again from each.
	Layout []checkout.Commit
	Dirty  bool // The working tree has changes that no commit has.
}

// Case finds the first commit after good at which the spec's one case is past
// its limit. It tells tried of each commit that it counts.
func Case(ctx context.Context, spec pipeline.Spec, good, bad string, log backend.Log, tried func(Step)) (*Bisection, error) {
	p, err := pipeline.Open(ctx, spec.Source, log)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	limits, err := p.Gate(spec)
	if err != nil {
		return nil, err
	}
	if spec.Source.Worker != "" || p.Builder.Repo == nil && p.Builder.NoRepo == nil {
		return nil, errors.New("bisect builds commits of the project.\nRun it in a git repository, with an attrib.toml or with --go PACKAGES")
	}
	from, errGood := p.Resolve(ctx, good)
	to, errBad := p.Resolve(ctx, bad)
	if err := errors.Join(errGood, errBad); err != nil {
		return nil, err
	}
	if _, err := p.Prepare(ctx, spec); err != nil {
		return nil, err
	}
	selected, err := p.SelectAt(ctx, spec.Choice, to)
	if err != nil {
		return nil, err
	}
	target := selected.Targets[0]
	limit, ok := limits.Limit(target.ID)
	if !ok {
		limit, _ = gate.ParseLimit(defaultLimit)
	}
	b := &Bisection{Key: target.Key(), Limit: limit}
	b.Dirty, _ = p.Builder.Repo.Dirty(ctx)
	h := newHistory(p, spec, target, to)
	return b, b.search(ctx, h, from, to, tried)
}

// search goes on past the commits that only moved data.
func (b *Bisection) search(ctx context.Context, h *history, good, bad checkout.Commit, tried func(Step)) error {
	search := &Search{Repo: h.project.Builder.Repo, Limit: b.Limit, Count: h.count, Tried: tried}
	for {
		o, err := search.Run(ctx, good, bad)
		b.Outcome = o
		if err != nil || !o.Found {
			return err
		}
		b.Run, err = h.compare(ctx, o.Last.Commit, o.First.Commit)
		if err != nil || !o.RoseAgain || len(b.Run.Comparisons) == 0 {
			return err
		}
		layout := b.Run.Comparisons[0].Layout
		if layout <= 0 || b.Limit.Passed(o.Good.Count.Value, o.First.Count.Value-layout) {
			return nil
		}
		good = o.First.Commit
		b.Layout = append(b.Layout, good)
	}
}

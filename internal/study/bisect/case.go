package bisect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/store"
)

// A Bisection is a search's outcome and, if it found a commit, that commit
// measured against the one before.
type Bisection struct {
	Outcome *Outcome
	Key     string // of the case
	Metric  string // "" for instructions
	Limit   gate.Limit
	Run     *store.Run
	// Layout lists the commits that passed the limit through data layout alone.
	// The search started again from each.
	Layout []checkout.Commit
	Dirty  bool // The working tree has changes that no commit has.
}

// Case finds the first commit after good at which the spec's one case is past
// its limit on a metric. If that is "", it is the one that the spec limits, or
// else instructions. It tells tried of each commit that it counts.
func Case(ctx context.Context, spec pipeline.Spec, good, bad, figure string, log backend.Log, tried func(Step)) (*Bisection, error) {
	figure, spec, err := oneMetric(figure, spec)
	if err != nil {
		return nil, err
	}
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
	limit, ok := limits.LimitOn(figure, target.ID)
	if !ok {
		limit = gate.Usual
	}
	b := &Bisection{Key: target.Key(), Metric: figure, Limit: limit}
	b.Dirty, _ = p.Builder.Repo.Dirty(ctx)
	h := newHistory(p, spec, target, to)
	h.metric = figure
	return b, b.search(ctx, h, from, to, tried)
}

// oneMetric returns the metric to search by, and a spec whose limit, if it has one, is on that.
func oneMetric(word string, spec pipeline.Spec) (name string, _ pipeline.Spec, err error) {
	rules := spec.Gate
	if word != "" && rules.Limit != "" {
		rules.Limit = ""
		rules, err = rules.WithLimit(word + "=" + spec.Gate.Limit)
	}
	names := slices.Collect(maps.Keys(rules.Metrics))
	if m, _ := metric.Find(word); word != "" && !m.Work && !slices.Contains(names, m.Name) {
		names = append(names, m.Name)
	}
	if len(names) > 1 || len(names) == 1 && rules.Limit != "" {
		return "", spec, errors.New("bisect follows one figure.\nGive one --limit")
	}
	spec.Gate = rules
	return strings.Join(names, ""), spec, err
}

// Bound words the limit as a user would give it.
func (b *Bisection) Bound() string {
	if b.Metric == "" {
		return b.Limit.String()
	}
	return b.Metric + "=" + b.Limit.String()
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
		if layout <= 0 || b.Metric != "" || b.Limit.Passed(o.Good.Count.Value, o.First.Count.Value-layout) {
			return nil
		}
		good = o.First.Commit
		b.Layout = append(b.Layout, good)
	}
}

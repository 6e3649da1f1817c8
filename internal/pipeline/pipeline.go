package pipeline

import (
	"cmp"
	"context"
	"errors"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/store"
)

// A Result is a judged run, and what a command may show beyond it.
type Result struct {
	Run      *store.Run
	Verdict  gate.Result
	Outcomes []Outcome
	// Err is why a part of the run could not be done, where no case has that error.
	Err error

	Detail  *Detail  // for a choice of one case
	Workers []Worker // for a spec with a CatalogCopy
	Catalog []byte   // the text for that copy; nil if the suite has no catalog
}

// Run does all that a spec says. A case that fails has its error in the run. If
// ctx ends, the run is incomplete, and holds what was measured until then.
func Run(ctx context.Context, spec Spec, log backend.Log) (*Result, error) {
	p, err := Open(ctx, spec.Source, log)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	other, err := p.Prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	selectCases := p.Select
	// A worker that is to be run by hand must outlast a side's tree.
	if other.Commit != nil && spec.CatalogCopy == "" {
		selectCases = p.SelectBeside
	}
	selected, err := selectCases(ctx, spec.Choice)
	if err != nil {
		return nil, err
	}
	paired, err := p.Pair(ctx, spec.Choice, selected, other)
	if err != nil {
		return nil, err
	}
	result, err := p.Measure(ctx, spec, paired)
	if err == nil && spec.CatalogCopy != "" {
		result.Workers, result.Catalog = p.byHand(ctx, selected.Targets, spec.CatalogCopy)
	}
	return result, err
}

// Prepare finds the mistakes in a spec before anything is built, and returns its other side.
func (p *Project) Prepare(ctx context.Context, spec Spec) (Other, error) {
	if err := p.checkNames(spec.Choice); err != nil {
		return Other{}, err
	}
	if _, err := p.Gate(spec); err != nil {
		return Other{}, err
	}
	engine, err := p.Engine(ctx, spec.Count)
	if err != nil {
		return Other{}, err
	}
	if err := errors.Join(p.checkSampling(ctx, spec), p.checkCatalogCopy(spec.CatalogCopy)); err != nil {
		return Other{}, err
	}
	return p.FindOther(ctx, spec.Against, engine)
}

// Gate joins a spec's rules with the suite's limits, which are for counts.
func (p *Project) Gate(spec Spec) (*gate.Gate, error) {
	if spec.Count == nil || spec.Ungated {
		return gate.New(nil, spec.Gate)
	}
	return gate.New(p.Suite.Limits(), spec.Gate)
}

// A measurement is what the steps of one run may read. None of them changes it.
type measurement struct {
	project *Project
	spec    Spec
	paired  Paired
	engine  Engine                      // nil if nothing is counted
	header  *store.Run                  // the run before it has cases
	saved   map[backend.Name]store.Case // the cases of a saved run that is the other side
	log     backend.Log
}

// findings are what a step has found out about the run as a whole.
type findings struct {
	notes      []string
	warnings   []string
	groups     []store.Group
	drift      *store.Drift
	sampling   *store.Sampling
	incomplete bool
	err        error
}

// Measure takes paired cases through the steps that a spec asks for.
func (p *Project) Measure(ctx context.Context, spec Spec, paired Paired) (*Result, error) {
	limits, err := p.Gate(spec)
	if err != nil {
		return nil, err
	}
	engine, err := p.Engine(ctx, spec.Count)
	if err != nil {
		return nil, err
	}
	m := &measurement{project: p, spec: spec, paired: paired, engine: engine, saved: casesByName(paired.Other.Saved), log: p.Log}
	m.header = m.newRun(ctx)

	outcomes, err := m.check(ctx, m.blank())
	if err != nil {
		return nil, err
	}
	outcomes = m.count(ctx, outcomes)
	outcomes = m.glance(ctx, outcomes)
	outcomes = m.memory(ctx, outcomes)
	outcomes, unmeasured := m.doubt(ctx, outcomes, limits)
	outcomes = m.memory(ctx, outcomes)
	outcomes, heapErr := m.heap(ctx, outcomes)
	outcomes, found := m.clock(ctx, outcomes)
	outcomes, layoutNotes := m.inLayouts(ctx, outcomes)
	found.notes = append(found.notes, layoutNotes...)
	outcomes = m.name(ctx, outcomes)
	outcomes, profileErr := m.profile(ctx, outcomes)

	run := m.compare(m.assemble(outcomes, found))
	if len(run.Cases) == 0 && len(outcomes) > 0 && spec.Count == nil {
		return nil, cmp.Or(context.Cause(ctx), found.err, errors.New("no backend has code for the selected cases"))
	}
	comparisons, explainErr := m.explain(ctx, run.Comparisons, outcomes)
	run.Comparisons, run.Unmeasured = m.explainAmounts(ctx, comparisons, outcomes), unmeasured
	if err := cmp.Or(profileErr, explainErr, heapErr); err != nil {
		// The counts stand without their profiles, and took long to get.
		run.Warnings = append(run.Warnings, err.Error())
		run.Incomplete = run.Incomplete || spec.Profiles == AllCases
	}
	run.Incomplete = run.Incomplete || ctx.Err() != nil

	result := &Result{Outcomes: outcomes, Err: found.err, Detail: m.detail(ctx, outcomes)}
	result.Run, result.Verdict = limits.Apply(run)
	return result, nil
}

package audit

import (
	"context"
	"errors"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/pipeline"
)

// A Result is the audited cases, judged against their limits.
type Result struct {
	Cases   []Case
	Verdict gate.Result
	// Failures holds the errors of backends that could not be built or started.
	Failures []error
}

// Run audits the cases that a spec chooses.
func Run(ctx context.Context, spec pipeline.Spec, log backend.Log) (*Result, error) {
	p, err := pipeline.Open(ctx, spec.Source, log)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	limits, err := p.Gate(spec)
	if err != nil {
		return nil, err
	}
	engine, err := p.Engine(ctx, spec.Count)
	if err != nil {
		return nil, err
	}
	selected, err := p.Select(ctx, spec.Choice)
	if err != nil {
		return nil, err
	}
	cases, err := examine(ctx, selected.Targets, Options{Engine: engine, Counting: spec.Count.Options, Calls: spec.Count.Calls, Log: log})
	if err != nil {
		return nil, err
	}
	if len(cases) == 0 {
		return nil, errors.New("no backend has code for the selected cases")
	}
	return &Result{Cases: cases, Verdict: Apply(limits, cases), Failures: selected.Failures}, nil
}

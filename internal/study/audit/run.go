package audit

import (
	"context"
	"errors"

	"github.com/attrib/attrib/internal/engine/count"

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
	// An audit is a test of whether counts repeat, so it remembers none.
	engine, err := p.Callgrind(ctx)
	if err != nil {
		return nil, err
	}
	selected, err := p.Select(ctx, spec.Choice)
	if err != nil {
		return nil, err
	}
	windows, err := usualWindows(ctx, p, spec, selected)
	if err != nil {
		return nil, err
	}
	cases, err := examine(ctx, selected.Targets, Options{Engine: engine, Counting: spec.Count.Options, Windows: windows, Log: log})
	if err != nil {
		return nil, err
	}
	if len(cases) == 0 {
		return nil, errors.New("no backend has code for the selected cases")
	}
	return &Result{Cases: cases, Verdict: Apply(limits, cases), Failures: selected.Failures}, nil
}

// usualWindows returns the calls that a gate would count of each case.
func usualWindows(ctx context.Context, p *pipeline.Project, spec pipeline.Spec, selected pipeline.Selected) (map[backend.Name]count.Window, error) {
	paired, err := p.Pair(ctx, spec.Choice, selected, pipeline.Other{})
	if err != nil {
		return nil, err
	}
	counting := *spec.Count
	counting.Options.Once, counting.Thorough = true, true
	result, err := p.Measure(ctx, pipeline.Spec{Count: &counting, Ungated: true}, paired)
	if err != nil {
		return nil, err
	}
	windows := map[backend.Name]count.Window{}
	for _, o := range result.Outcomes {
		w := o.Now.Count.Window
		if !w.Long {
			// A short warm-up is chosen anew in each process, as it is in a gate.
			w.WarmUp = 0
		}
		windows[o.Now.Target.Name()] = w
	}
	return windows, nil
}

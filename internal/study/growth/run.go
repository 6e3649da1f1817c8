package growth

import (
	"context"
	"fmt"
	"maps"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// A Result is the counts of one operation at its sizes, and the series that they make.
type Result struct {
	Run     *store.Run // It holds both sides' cases, and does not compare them.
	Series  []*Series
	Verdict gate.Result
}

// Run counts an operation at each of its sizes, which are in the parameter by
// or, if that is "", in the one that varies. It fits the named metric, or the count if that is "".
func Run(ctx context.Context, spec pipeline.Spec, operation, by, metric string, log backend.Log) (*Result, error) {
	p, err := pipeline.Open(ctx, spec.Source, log)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	// What one size leaves in the allocator would bend the next one's exponent.
	spec.Count = new(*spec.Count)
	spec.Count.Options.Isolate, spec.Unjudged, spec.Ungated = true, true, true
	spec.Functions = true
	other, err := p.Prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	selected, plan, err := sizes(ctx, p, spec.Choice, operation, by)
	if err != nil {
		return nil, err
	}
	if len(plan.Left) > 0 {
		log.Note("left out, for lack of a size above 0 or of a second size: %s", format.Some(plan.Left, 5))
	}
	paired, err := p.Pair(ctx, spec.Choice, selected, other)
	if err != nil {
		return nil, err
	}
	measured, err := p.Measure(ctx, spec, paired)
	if err != nil {
		return nil, err
	}
	cases := casesToFit(p, measured, paired.Other.Saved)
	if metric != "" {
		cases, err = onMetric(cases, metric, log)
		if err != nil {
			return nil, err
		}
	}
	result := &Result{Run: measured.Run, Series: plan.Fit(cases), Verdict: measured.Verdict}
	if metric != "" && len(result.Series) == 0 && result.Verdict.Outcome == gate.Pass {
		return nil, fmt.Errorf("%s has %s above 0 at fewer than two sizes, so there is no exponent.\n`attrib count` shows the figures", operation, metric)
	}
	for _, s := range result.Series {
		if spec.Against.Given() && s.Was == nil {
			result.Verdict.Outcome = gate.NotDone
			result.Verdict.Reasons = append(result.Verdict.Reasons, s.Name+" was not compared, since "+format.Against(result.Run)+" has no count at some of its sizes")
		}
	}
	return result, nil
}

// sizes selects the cases of an operation, and returns the plan that sorts them.
func sizes(ctx context.Context, p *pipeline.Project, choice pipeline.Choice, operation, by string) (pipeline.Selected, *Plan, error) {
	rows, err := p.Rows(ctx)
	if err != nil {
		return pipeline.Selected{}, nil, err
	}
	if p.Suite.LongIDs {
		operation = "*" + operation
	}
	match := Matcher(operation)
	var known, cases []suite.Case
	for _, row := range rows {
		c := suite.Case{ID: row.ID, Row: row}
		known = append(known, c)
		if match(c) {
			// Naming the rows spares the builds of backends that are not needed.
			choice.Selection.Cases = append(choice.Selection.Cases, c.ID)
		}
	}
	if choice.Selection.Cases == nil && p.Suite.Embedded {
		return pipeline.Selected{}, nil, Unknown(operation, known)
	}
	selected, err := p.Select(ctx, choice)
	if err != nil {
		return pipeline.Selected{}, nil, err
	}
	for _, t := range selected.Targets {
		known = append(known, t.Case)
		if match(t.Case) {
			cases = append(cases, t.Case)
		}
	}
	if len(cases) == 0 {
		return pipeline.Selected{}, nil, Unknown(operation, known)
	}
	plan, err := NewPlan(cases, by)
	if err != nil {
		return pipeline.Selected{}, nil, err
	}
	selected.Targets = slices.DeleteFunc(selected.Targets, func(t backend.Target) bool { return !match(t.Case) || !plan.Has(t.Case) })
	selected.All = selected.Targets
	return selected, plan, nil
}

// casesToFit returns both sides' cases, today's with their inlined functions apart.
func casesToFit(p *pipeline.Project, measured *pipeline.Result, saved *store.Run) []store.Case {
	cases := slices.Clone(measured.Run.Cases)
	for _, o := range measured.Outcomes {
		i := slices.IndexFunc(cases, func(c store.Case) bool {
			return c.Side != store.Was && o.Now.Target.Name() == backend.Name{Backend: c.Backend, Key: c.Key()}
		})
		if profile := p.Profile(&o.Now); profile != nil && i >= 0 {
			cases[i].Functions = sourceFunctions(profile, &cases[i])
		}
	}
	if saved != nil {
		for _, c := range saved.Now() {
			c.Side = store.Was
			cases = append(cases, c)
		}
	}
	return cases
}

// onMetric returns cases that have one of their figures in place of their counts.
func onMetric(cases []store.Case, metric string, log backend.Log) ([]store.Case, error) {
	var fitted []store.Case
	var zero []string
	for _, c := range cases {
		figure, err := pipeline.FigureOf(&c, metric)
		switch {
		case err != nil && c.Error == "" && c.Side != store.Was:
			return nil, err
		case err != nil:
			continue
		case figure.Value == 0 && c.Side != store.Was:
			zero = append(zero, c.Key())
		}
		if figure.Name != c.Event() {
			c.Counts, c.Functions, c.Exact = map[string]float64{figure.Name: figure.Value}, nil, new(figure.Spread == 0)
		}
		fitted = append(fitted, c)
	}
	if len(zero) > 0 {
		log.Note("left out, since 0 %s has no logarithm: %s", metric, format.Some(zero, 5))
	}
	return fitted, nil
}

// sourceFunctions returns a case's functions with those that were inlined
// standing for themselves. Their calls are not known.
func sourceFunctions(p *pprof.Profile, c *store.Case) (functions []store.Function) {
	self, calls := map[string]float64{}, map[string]float64{}
	for _, sample := range p.Sample {
		if len(sample.Location) > 0 && len(sample.Location[0].Line) > 0 {
			self[explain.SourceName(sample.Location[0].Line[0].Function.Name)] += float64(sample.Value[0])
		}
	}
	for _, f := range c.Functions {
		calls[f.Name] = f.Calls
	}
	for _, name := range slices.Sorted(maps.Keys(self)) {
		functions = append(functions, store.Function{Name: name, Self: self[name] / float64(c.Calls), Calls: calls[name]})
	}
	return functions
}

package job

import (
	"context"
	"maps"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/study/growth"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// Sizes returns the cases of an operation, and the plan that sorts them by the
// parameter by.
func (j *Job) Sizes(ctx context.Context, operation, by string) ([]measure.Target, *growth.Plan, error) {
	rows, err := j.Rows(ctx)
	if err != nil {
		return nil, nil, err
	}
	if j.Selection.Partial {
		operation = "*" + operation
	}
	match := growth.Matcher(operation)
	var known []suite.Case
	for _, row := range rows {
		// Naming the rows spares the builds of backends that are not needed.
		c := suite.Case{ID: row.ID, Row: row}
		if known = append(known, c); match(c) {
			j.Selection.Cases = append(j.Selection.Cases, c.ID)
		}
	}
	if j.Selection.Cases == nil && j.Suite.Embedded {
		return nil, nil, growth.Unknown(operation, known)
	}
	all, err := j.Targets(ctx, FirstBackend)
	if err != nil {
		return nil, nil, err
	}
	var targets []measure.Target
	var cases []suite.Case
	for _, t := range all {
		if known = append(known, t.Case); match(t.Case) {
			targets, cases = append(targets, t), append(cases, t.Case)
		}
	}
	if len(targets) == 0 {
		return nil, nil, growth.Unknown(operation, known)
	}
	plan, err := growth.NewPlan(cases, by)
	if err != nil {
		return nil, nil, err
	}
	return slices.DeleteFunc(targets, func(t measure.Target) bool { return !plan.Has(t.Case) }), plan, nil
}

// Grow counts the pairs, and fits the series of sizes. The run holds both sides'
// cases, and does not compare them.
func (j *Job) Grow(ctx context.Context, pairs []Pair, sizes *growth.Plan, plan Plan) (*store.Run, []*growth.Series, error) {
	// What one size leaves in the allocator would bend the next one's exponent.
	plan.Counting.Isolate = true
	saved := plan.Saved
	plan.Saved, plan.Baseline, plan.BaselineName = nil, "", ""
	run, outcomes, err := j.Measure(ctx, pairs, plan)
	if err != nil {
		return nil, nil, err
	}
	cases := slices.Clone(run.Cases)
	for _, o := range outcomes {
		i := slices.IndexFunc(cases, func(c store.Case) bool {
			return c.Side != store.Was && c.Backend == o.Now.Backend.Name && c.Key() == o.Now.Key()
		})
		if p := j.Profile(o.Now); p != nil && i >= 0 {
			cases[i].Functions = sourceFunctions(p, &cases[i])
		}
	}
	if saved != nil {
		for _, c := range saved.Now() {
			c.Side = store.Was
			cases = append(cases, c)
		}
	}
	return run, sizes.Fit(cases), nil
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

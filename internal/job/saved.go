package job

import (
	"context"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/store"
)

// shardKey keeps a group's variants on one machine.
func shardKey(id, group string) string {
	if group != "" {
		return group
	}
	return id
}

// InShard returns a shard's part of the targets, and the name of the whole
// selection, which is empty if there is no shard.
func InShard(targets []measure.Target, s shard.Shard) (part []measure.Target, selection string) {
	if s.String() == "" {
		return targets, ""
	}
	var keys []string
	for _, t := range targets {
		if keys = append(keys, t.Key()); s.Has(shardKey(t.ID, t.Group)) {
			part = append(part, t)
		}
	}
	return part, shard.Selection(keys)
}

// Selected returns a saved run with only the cases that the job selects, so
// that the others are not reported as gone.
func (j *Job) Selected(ctx context.Context, saved *store.Run, s shard.Shard) *store.Run {
	rows, _ := j.Rows(ctx)
	byID := map[string]*suite.Row{}
	for _, row := range rows {
		byID[row.ID] = row
	}
	selected := j.Selection.Filter()
	part := *saved
	part.Cases = slices.DeleteFunc(saved.Now(), func(c store.Case) bool {
		return !selected(suite.Case{ID: c.ID, Labels: c.Labels, Group: c.Group, Row: byID[c.ID]}) || !s.Has(shardKey(c.ID, c.Group)) ||
			len(j.Backends) > 0 && c.Backend != "" && !slices.Contains(j.Backends, c.Backend)
	})
	return &part
}

// savedCases returns the saved run's cases by caseKey.
func (m *measurement) savedCases() map[string]store.Case {
	cases := map[string]store.Case{}
	if m.Saved != nil {
		for _, c := range m.Saved.Now() {
			cases[caseKey(c.Backend, c.Key())] = c
		}
	}
	return cases
}

// savedSide has no profile unless the case's is still there, and adds up to its count.
func savedSide(c store.Case) explain.Side {
	if c.Profile == "" || !profiles.Sniff(c.Profile) {
		return explain.Side{}
	}
	p, err := profiles.Load(c.Profile)
	if err != nil || p.SampleType[0].Type != "Ir" {
		return explain.Side{}
	}
	var total int64
	for _, sample := range p.Sample {
		total += sample.Value[0]
	}
	if math.Abs(float64(total)-c.Counts["Ir"]*float64(c.Calls)) > 0.5 {
		return explain.Side{}
	}
	called := map[string]float64{}
	for _, f := range c.Functions {
		called[f.Name] = math.Round(f.Calls * float64(c.Calls))
	}
	return explain.Side{Profile: p, Calls: c.Calls, Called: called}
}

package pipeline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/store"
)

// chosenOf returns a saved run with only the cases that a choice selects, so
// that the others are not reported as gone.
func (p *Project) chosenOf(ctx context.Context, saved *store.Run, choice Choice) *store.Run {
	rows, _ := p.Rows(ctx)
	byID := map[string]*suite.Row{}
	for _, row := range rows {
		byID[row.ID] = row
	}
	selected := p.selection(choice).Filter()
	part := *saved
	part.Cases = slices.DeleteFunc(saved.Now(), func(c store.Case) bool {
		of := suite.Case{ID: c.ID, Labels: c.Labels, Group: c.Group, Row: byID[c.ID]}
		return !selected(of) || !choice.inShard(of) || c.Backend != "" && !choice.wants(c.Backend)
	})
	return &part
}

// casesByName returns the cases of a saved run, which may be nil.
func casesByName(saved *store.Run) map[backend.Name]store.Case {
	cases := map[backend.Name]store.Case{}
	if saved != nil {
		for _, c := range saved.Now() {
			cases[backend.Name{Backend: c.Backend, Key: c.Key()}] = c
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
	if err != nil || p.SampleType[0].Type != c.Event() {
		return explain.Side{}
	}
	var total int64
	for _, sample := range p.Sample {
		total += sample.Value[0]
	}
	if math.Abs(float64(total)-cmp.Or(c.Named, c.Counts[c.Event()])*float64(c.Calls)) > 0.5 {
		return explain.Side{}
	}
	called := map[string]float64{}
	for _, f := range c.Functions {
		called[f.Name] = math.Round(f.Calls * float64(c.Calls))
	}
	return explain.Side{Profile: p, Calls: c.Calls, Called: called}
}

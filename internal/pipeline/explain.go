package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/store"
)

// explain returns the comparisons, with lines, functions and a differential
// profile in each that moved.
func (m *measurement) explain(ctx context.Context, comparisons []store.Comparison, outcomes []Outcome) (_ []store.Comparison, failure error) {
	comparisons = blame(comparisons, outcomes)
	byName := map[backend.Name]Outcome{}
	for _, o := range outcomes {
		byName[o.Now.Target.Name()] = o
	}
	edits := map[[2]*backend.Backend]explain.Input{}
	for i, c := range comparisons {
		name := backend.Name{Backend: c.Backend, Key: c.Key}
		o, found := byName[name]
		if !found || !c.Moved() || c.LayoutOnly || ctx.Err() != nil {
			continue
		}
		was, now := savedSide(m.saved[name]), m.explained(&o.Now)
		builds := [2]*backend.Backend{nil, o.Now.Target.Backend}
		if o.Was != nil {
			was, builds[0] = m.explained(o.Was), o.Was.Target.Backend
		} else {
			comparisons[i].Notes = slices.Concat(c.Notes, savedLayoutNotes(c))
		}
		// Python's functions cannot be set against the interpreter's.
		if was.Profile == nil || now.Profile == nil || m.saved[name].Named > 0 && o.Now.Named == nil {
			continue
		}
		if _, known := edits[builds]; !known {
			edits[builds] = m.edits(ctx, builds[0], builds[1])
		}
		in := edits[builds]
		in.Was, in.Now = was, now
		result, err := explain.Explain(in)
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		// A test overrules a guess.
		result.Layout = result.Layout && o.Layout == nil
		comparisons[i] = result.Fill(comparisons[i])
		comparisons[i], err = m.withDifference(ctx, comparisons[i], result, in, &o.Now)
		failure = cmp.Or(failure, err)
	}
	return comparisons, failure
}

func (m *measurement) explained(s *Side) explain.Side {
	called := map[string]float64{}
	for name, n := range m.project.callCounts(s) {
		called[name] = float64(n)
	}
	return explain.Side{Profile: m.project.Profile(s), Calls: s.Count.Window.Calls, Called: called}
}

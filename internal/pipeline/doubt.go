package pipeline

import (
	"context"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/store"
)

// mostSuspects bounds the cases that get a harder look, which takes seconds for each.
const mostSuspects = 8

// doubt takes a second look at the cases that a comparison is about to call
// unchanged without good reason, and marks for the clock those that stay in doubt.
func (m *measurement) doubt(ctx context.Context, outcomes []Outcome, limits *gate.Gate) ([]Outcome, []store.Unmeasured) {
	if m.engine == nil || m.paired.Other.ID == "" || m.spec.Unjudged || ctx.Err() != nil {
		return outcomes, nil
	}
	outcomes = clone(outcomes)
	unmeasured, near := m.unmeasured(ctx, outcomes)
	if suspects := m.suspects(outcomes, near); len(suspects) > 0 {
		m.look(ctx, "looking harder", suspects, count.HardLook, func(s *Side) bool {
			_, binding := m.askedWindow(s.Target)
			return !binding && s.Count.Course != nil
		})
		m.alignWindows(ctx, suspects)
		for _, o := range suspects {
			o.Doubted = true
		}
		unmeasured, _ = m.unmeasured(ctx, outcomes)
	}
	m.repeatOpen(ctx, outcomes, limits)
	for i := range outcomes {
		o := &outcomes[i]
		o.Doubted = o.Doubted || o.Now.Count.Partial && !o.identical()
	}
	m.markMoved(outcomes)
	m.recountAlone(ctx, outcomes)
	return outcomes, unmeasured
}

// suspects returns the cases whose count did not move although something says
// that it should have, the likeliest first. near rates how close each case comes
// to an edit that no counted call ran.
func (m *measurement) suspects(outcomes []Outcome, near map[backend.Name]nearness) []*Outcome {
	comparisons := m.comparisonsSoFar(outcomes)
	rating := func(o *Outcome) nearness {
		name := o.Now.Target.Name()
		if otherwiseMoved(comparisons[name]) || coursesDiffer(o) {
			return sameFunction + 1
		}
		return near[name]
	}
	suspects := where(outcomes, func(o Outcome) bool { return o.Now.Counted() && !o.Moved && !o.identical() && rating(&o) > far })
	slices.SortStableFunc(suspects, func(a, b *Outcome) int { return int(rating(b) - rating(a)) })
	return suspects[:min(len(suspects), mostSuspects)]
}

// otherwiseMoved reports whether the first call or an amount moved.
func otherwiseMoved(c store.Comparison) bool {
	for _, amount := range c.Amounts() {
		if amount.Moved {
			return true
		}
	}
	return c.First != nil && c.First.Moved
}

// coursesDiffer reports whether the two sides' long runs differed on the way to their window.
func coursesDiffer(o *Outcome) bool {
	if o.Was == nil {
		return false
	}
	was, now := o.Was.Count.Course, o.Now.Count.Course
	exact := o.Was.Count.Exact && o.Now.Count.Exact
	return exact && was != nil && now != nil && was.Reach == now.Reach && math.Abs(now.Mean-was.Mean) > 0.01*was.Mean
}

// repeatOpen takes many repeats of the cases whose spread leaves their limit open.
func (m *measurement) repeatOpen(ctx context.Context, outcomes []Outcome, limits *gate.Gate) {
	open := func() []*Outcome {
		comparisons := m.comparisonsSoFar(outcomes)
		return where(outcomes, func(o Outcome) bool { return !o.identical() && limits.Open(comparisons[o.Now.Target.Name()]) })
	}
	opts := m.alone()
	opts.Repeats, opts.Examine = count.ManyRepeats, false
	m.recount(ctx, "repeating inexact counts", open(), opts, func(_ *Outcome, s *Side) (count.Request, bool) {
		return count.Request{Window: s.Count.Window}, s.Counted() && (!s.Count.Exact || s.Count.Coarse) && s.Count.Tree != nil
	})
	for _, o := range open() {
		o.Doubted = true
	}
}

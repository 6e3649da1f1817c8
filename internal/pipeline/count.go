package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/store"
)

// count counts both sides of each outcome, and marks those that moved.
func (m *measurement) count(ctx context.Context, outcomes []Outcome) []Outcome {
	if m.engine == nil {
		return outcomes
	}
	outcomes = clone(outcomes)
	opts := m.spec.Count.Options
	m.countAlike(ctx, "counting", where(outcomes, every), opts)
	m.markMoved(outcomes)

	// Earlier cases move a count through the allocator, so a move must stand without them.
	shared := where(outcomes, func(o Outcome) bool {
		return o.Moved && slices.ContainsFunc(o.sides(), func(s *Side) bool { return !s.Count.Isolated || s.Count.Coarse })
	})
	if len(shared) > 0 {
		opts.Isolate = true
		m.countAlike(ctx, "recounting alone", shared, opts)
		m.markMoved(outcomes)
	}
	return outcomes
}

func (m *measurement) markMoved(outcomes []Outcome) {
	comparisons := m.comparisonsSoFar(outcomes)
	for i := range outcomes {
		c := comparisons[outcomes[i].Now.Target.Name()]
		outcomes[i].Moved = c.Moved()
	}
}

// countAlike counts the sides of each outcome over the same number of calls.
func (m *measurement) countAlike(ctx context.Context, what string, outcomes []*Outcome, opts count.Options) {
	var saved map[backend.Name]store.Case
	if run := m.paired.Other.Saved; run != nil && run.Engine == m.engine.Name() {
		saved = casesByName(run)
	}
	var sides []*Side
	var requests []count.Request
	for _, o := range outcomes {
		for _, s := range o.sides() {
			sides = append(sides, s)
			requests = append(requests, count.Request{Target: s.Target, Calls: cmp.Or(m.spec.Count.Calls, saved[s.Target.Name()].Calls)})
		}
	}
	m.countInto(ctx, what, sides, requests, opts)

	sides, requests = nil, nil
	for _, o := range outcomes {
		if o.Now.Counted() && o.Was.Counted() && o.Now.Count.Calls != o.Was.Count.Calls {
			more := slices.MaxFunc(o.sides(), func(a, b *Side) int { return a.Count.Calls - b.Count.Calls })
			sides = append(sides, more)
			requests = append(requests, count.Request{Target: more.Target, Calls: min(o.Now.Count.Calls, o.Was.Count.Calls)})
		}
	}
	m.countInto(ctx, what, sides, requests, opts)
}

// countInto gives each side the count of its request.
func (m *measurement) countInto(ctx context.Context, what string, sides []*Side, requests []count.Request, opts count.Options) {
	for i, counted := range m.counts(ctx, what, requests, opts) {
		sides[i].Count, sides[i].Err = counted, counted.Err
	}
}

// counts runs the engine as one phase of the progress.
func (m *measurement) counts(ctx context.Context, what string, requests []count.Request, opts count.Options) []count.Count {
	if len(requests) == 0 {
		return nil
	}
	m.log.Begin(what, len(requests))
	opts.Done = m.log.Step
	return m.engine.Count(ctx, requests, opts)
}

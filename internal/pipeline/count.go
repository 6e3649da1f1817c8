package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/store"
)

// fewestFlat is how many cases a comparison needs to gain by counting flat, since those that move are counted again.
const fewestFlat = 8

// count counts both sides of each outcome over the same calls, and marks those that moved.
func (m *measurement) count(ctx context.Context, outcomes []Outcome) []Outcome {
	if m.engine == nil {
		return outcomes
	}
	outcomes = clone(outcomes)
	all := where(outcomes, every)
	opts := m.spec.Count.Options
	opts.Flat = opts.Flat && (m.paired.Other.ID == "" || len(all) >= fewestFlat)
	m.recount(ctx, "counting", all, opts, m.firstRequest)
	m.lookFully(ctx, all)
	m.alignWindows(ctx, all)
	m.markMoved(outcomes)
	m.recountAlone(ctx, outcomes)
	return outcomes
}

// recountAlone counts again the moved cases that shared a process, or lack a profile. Earlier cases
// move a count through the allocator, so a move must stand without them.
func (m *measurement) recountAlone(ctx context.Context, outcomes []Outcome) {
	lacking := func(s *Side) bool { return !s.Count.Isolated && !s.Count.Independent || s.Count.Coarse }
	shared := where(outcomes, func(o Outcome) bool { return o.Moved && slices.ContainsFunc(o.sides(), lacking) })
	if len(shared) == 0 {
		return
	}
	before := map[*Side]float64{}
	m.recount(ctx, "recounting alone", shared, m.alone(), func(_ *Outcome, s *Side) (count.Request, bool) {
		before[s] = s.Count.Instructions()
		request := m.aloneRequest(s)
		if s.Count.Exact && s.Count.Tree != nil {
			request.Known = new(s.Count)
		}
		return request, lacking(s)
	})
	for _, o := range shared {
		o.swayed = slices.ContainsFunc(o.sides(), func(s *Side) bool { return s.Count.Instructions() != before[s] })
	}
	m.alignWindows(ctx, shared)
	m.markMoved(outcomes)
}

// alone returns the options for counting each case in a process of its own, with a whole profile.
func (m *measurement) alone() count.Options {
	opts := m.spec.Count.Options
	opts.Isolate, opts.Flat = true, false
	return opts
}

func (m *measurement) markMoved(outcomes []Outcome) {
	comparisons := m.comparisonsSoFar(outcomes)
	for i := range outcomes {
		c := comparisons[outcomes[i].Now.Target.Name()]
		outcomes[i].Moved = c.Moved()
	}
}

// A requester says how a side is to be counted, or that it need not be.
type requester func(o *Outcome, s *Side) (request count.Request, wanted bool)

// recount gives the sides that ask wants a new count. One that does not look
// along a long run keeps what the side's last count found out there.
func (m *measurement) recount(ctx context.Context, what string, outcomes []*Outcome, opts count.Options, ask requester) {
	var sides []*Side
	var requests []count.Request
	for _, o := range outcomes {
		for _, s := range o.sides() {
			if request, wanted := ask(o, s); wanted {
				request.Target = s.Target
				sides, requests = append(sides, s), append(requests, request)
			}
		}
	}
	for i, counted := range m.counts(ctx, what, requests, opts) {
		if earlier := sides[i].Count; counted.Counted() {
			counted.Course = cmp.Or(counted.Course, earlier.Course)
			counted.First = cmp.Or(counted.First, earlier.First)
		}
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
	opts.Repeating = func(readings int) { m.log.Begin("repeating the counts that vary", readings) }
	return m.engine.Count(ctx, requests, opts)
}

// RememberedNotes says how many of a run's counts came from the cache, if any did.
func RememberedNotes(cases []store.Case) []string {
	var parts []string
	for _, side := range []struct{ name, owner string }{{"", "today's"}, {store.Was, "the baseline's"}} {
		counted, remembered := 0, 0
		for _, c := range cases {
			if c.Side == side.name && c.Counts != nil {
				counted++
			}
			if c.Side == side.name && c.Remembered {
				remembered++
			}
		}
		if remembered > 0 {
			parts = append(parts, fmt.Sprintf("%d of %s %d", remembered, side.owner, counted))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return []string{"Remembered counts: " + strings.Join(parts, " and ") + ". They are of the same build, files and tools; --fresh takes them again."}
}

package pipeline

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// clock times the cases that the spec asks for, once no Valgrind is running.
func (m *measurement) clock(ctx context.Context, outcomes []Outcome) ([]Outcome, findings) {
	// A move that is only layout is not worth timing.
	outcomes = m.testLayout(ctx, outcomes)
	refused := m.spec.Check == RequireAgreement && slices.ContainsFunc(outcomes, unsound)
	switch {
	case m.spec.Clock.Cases == NoCases || refused || ctx.Err() != nil:
		return outcomes, findings{}
	case m.spec.Clock.Rotation != nil:
		return m.sideBySide(ctx, outcomes)
	}
	return m.inPairs(ctx, outcomes), findings{}
}

// inPairs times one counted case at a time, in fresh processes.
func (m *measurement) inPairs(ctx context.Context, outcomes []Outcome) []Outcome {
	outcomes = clone(outcomes)
	scope := m.spec.Clock.Cases
	chosen := where(outcomes, func(o Outcome) bool {
		// With nothing to set it against, a time would confirm nothing.
		c := m.saved[o.Now.Target.Name()]
		pointless := m.paired.Other.Saved != nil && scope == MovedCases && len(c.Times()) == 0
		return (scope.has(o) || o.Doubted) && o.Now.Counted() && !pointless
	})
	if len(chosen) > 0 {
		m.log.Begin("timing", len(chosen))
	}
	for _, o := range chosen {
		sides := slices.DeleteFunc(o.sides(), func(s *Side) bool { return !s.Counted() })
		timings, err := clock.Pairs(ctx, m.spec.Clock.Pairs, targetsOf(sides)...)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			o.Now.Err = fmt.Errorf("it was counted, but failed on the clock: %w", err)
		}
		for i := range timings {
			sides[i].Timing = &timings[i]
		}
		m.log.Step()
	}
	return outcomes
}

func targetsOf(sides []*Side) (targets []backend.Target) {
	for _, s := range sides {
		targets = append(targets, s.Target)
	}
	return targets
}

// sideBySide times the backends of each case in turns, and then ranks the groups.
func (m *measurement) sideBySide(ctx context.Context, outcomes []Outcome) ([]Outcome, findings) {
	paired := len(where(outcomes, func(o Outcome) bool { return o.Was != nil }))
	// A ranking has no place for a baseline, or for cold calls.
	ranks := paired == 0 && !m.spec.Clock.Rotation.Once
	var rotated, variants []Outcome
	for _, o := range outcomes {
		if ranks && o.Now.Target.Group != "" && o.Now.Err == nil {
			variants = append(variants, o)
		} else {
			rotated = append(rotated, o)
		}
	}
	rotated, found := m.rotate(ctx, rotated, paired)
	rotated = m.confirm(ctx, rotated, paired)
	variants, ranked := m.rank(ctx, variants, rotated)
	ranked.drift, ranked.warnings = found.drift, slices.Concat(found.warnings, ranked.warnings)
	ranked.sampling = found.sampling
	return slices.Concat(rotated, variants), ranked
}

// rotation returns the plan for a run in which so many cases have a baseline.
func (m *measurement) rotation(paired int) clock.Rotation {
	asked, alpha := m.spec.Clock.Rotation, m.spec.Verdict.WithDefaults().Alpha
	plan := clock.Rotation{Target: asked.Target, Repeats: asked.Repeats, Once: asked.Once, CPU: m.spec.Clock.Pairs.CPU, Log: m.log}
	// Two runs of a few samples each could get no verdict on any of many cases.
	if needed := stats.SamplesNeeded(len(m.paired.All), alpha); asked.Comparable && needed > plan.Repeats {
		plan.Repeats = needed
		m.log.Note("taking %d samples of each case, so that comparing runs of this size can give a verdict", needed)
	}
	// A rank test must survive the correction over the whole run. With just enough
	// rounds for that, one round against the rest would lose the verdict.
	plan.PairedRepeats = stats.RoundsNeeded(paired, alpha) + 4
	return plan
}

func (m *measurement) rotate(ctx context.Context, outcomes []Outcome, paired int) ([]Outcome, findings) {
	outcomes = clone(outcomes)
	live := where(outcomes, func(o Outcome) bool { return o.Now.Err == nil })
	var entries []clock.Entry
	for _, o := range live {
		entry := clock.Entry{Now: o.Now.Target, Arity: o.Now.Checked.Arity, Slow: o.Now.Checked.Slow}
		if o.Was != nil && o.Was.Err == nil {
			entry.Was = &o.Was.Target
		}
		entries = append(entries, entry)
	}
	plan := m.rotation(paired)
	sampling := &store.Sampling{Repeats: plan.Repeats}
	if !plan.Once {
		sampling.Target = float64(plan.Target)
	}
	rotated := clock.Rotate(ctx, entries, plan)
	for i, o := range live {
		o.Now.Timing, o.Now.Err = rotated.Now[i].Timing, rotated.Now[i].Err
		if entries[i].Was != nil {
			o.Was.Timing, o.Was.Err = rotated.Was[i].Timing, rotated.Was[i].Err
		}
	}
	return outcomes, findings{drift: rotated.Drift, sampling: sampling, warnings: rotated.Warnings}
}

// confirm times in fresh pairs each case that seems faster or slower than its
// baseline. Two processes of one program can differ by several percent for as
// long as they live, and no number of rounds between them would show that.
func (m *measurement) confirm(ctx context.Context, outcomes []Outcome, paired int) []Outcome {
	if paired == 0 || m.spec.Clock.Rotation.Once || ctx.Err() != nil {
		return outcomes
	}
	outcomes = clone(outcomes)
	comparisons := m.comparisonsSoFar(outcomes)
	moved := where(outcomes, func(o Outcome) bool {
		t := comparisons[o.Now.Target.Name()].Time
		return t != nil && (t.Verdict == store.Faster || t.Verdict == store.Slower)
	})
	m.log.Begin("confirming changes", len(moved))
	// The correction asks more of each test in a long run.
	plan := clock.Plan{Pairs: clock.DefaultPairs - 1 + bits.Len(uint(paired)), CPU: m.spec.Clock.Pairs.CPU}
	for _, o := range moved {
		timings, err := clock.Pairs(ctx, plan, targetsOf(o.sides())...)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			o.Now.Timing, o.Now.Err = nil, err
			continue
		}
		for i, s := range o.sides() {
			s.Timing = new(*s.Timing)
			s.Timing.Pairs = timings[i].Less(s.Timing.Empty).Pairs
		}
		m.log.Step()
	}
	return outcomes
}

package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/store"
)

// markIdentical returns the outcomes with a mark on the timings of identical sides, which get no verdict of faster or slower.
func markIdentical(outcomes []Outcome) []Outcome {
	outcomes = clone(outcomes)
	identical := map[*backend.Backend]bool{}
	for _, o := range where(outcomes, func(o Outcome) bool { return o.Was != nil && o.Now.Timing != nil }) {
		b := o.Now.Target.Backend
		if _, known := identical[b]; !known {
			identical[b] = o.identical()
		}
		o.Now.Timing = new(*o.Now.Timing)
		o.Now.Timing.Identical = identical[b]
	}
	return outcomes
}

// inLayouts times again, in several code layouts, each case that is about to
// be called faster or slower than its baseline. The notes say why it could not.
func (m *measurement) inLayouts(ctx context.Context, outcomes []Outcome) (retimed []Outcome, notes []string) {
	outcomes = markIdentical(outcomes)
	tried := map[backend.Name]bool{}
	// New p values change Holm's correction of the others, which can give another case a verdict.
	for ctx.Err() == nil {
		suspects, among := m.seemingMoves(outcomes, tried)
		if len(suspects) == 0 {
			break
		}
		b := suspects[0].Now.Target.Backend
		suspects = slices.DeleteFunc(suspects, func(o *Outcome) bool { return o.Now.Target.Backend != b })
		for i, r := range m.retime(ctx, suspects, among) {
			o := suspects[i]
			tried[o.Now.Target.Name()] = true
			if r.Err != nil && ctx.Err() == nil {
				reason, _, _ := strings.Cut(r.Err.Error(), "\n")
				notes = appendNew(notes, fmt.Sprintf("The code layout of %s was not varied: %s.", b.Name, strings.TrimRight(reason, ".:")))
			}
			for side, timing := range r.Timings {
				s := o.sides()[side]
				s.Timing = m.withPairs(s.Timing, timing)
			}
		}
	}
	return outcomes, notes
}

// withPairs returns a side's timing with newer pairs in place of its own.
func (m *measurement) withPairs(old *clock.Timing, pairs clock.Timing) *clock.Timing {
	if m.spec.Clock.Rotation == nil {
		return &pairs
	}
	// A rotation's samples stay, since they are set beside those of other backends.
	timing := *old
	timing.Pairs, timing.Layouts = pairs.Less(old.Empty).Pairs, pairs.Layouts
	return &timing
}

// seemingMoves returns the untried cases whose verdict would be faster or slower, and the number of timed comparisons.
func (m *measurement) seemingMoves(outcomes []Outcome, tried map[backend.Name]bool) (suspects []*Outcome, among int) {
	timed := where(outcomes, func(o Outcome) bool { return o.Was != nil && o.Was.Timing != nil && o.Now.Timing != nil })
	if len(timed) == 0 {
		return nil, 0
	}
	comparisons := m.comparisonsSoFar(outcomes)
	for _, o := range timed {
		name := o.Now.Target.Name()
		if t := comparisons[name].Time; t != nil && (t.Verdict == store.Faster || t.Verdict == store.Slower) && !tried[name] {
			suspects = append(suspects, o)
		}
	}
	return suspects, len(timed)
}

// retime times the suspects of one backend over layouts.
func (m *measurement) retime(ctx context.Context, outcomes []*Outcome, among int) []clock.Retimed {
	was, now := outcomes[0].Was.Target.Backend, outcomes[0].Now.Target.Backend
	if err := m.whyNoLayouts(was, now); err != nil {
		return slices.Repeat([]clock.Retimed{{Err: err}}, len(outcomes))
	}
	var suspects []clock.Suspect
	for _, o := range outcomes {
		suspects = append(suspects, clock.Suspect{Case: o.Now.Target.Case, Pairs: len(o.Now.Timing.Pairs)})
	}
	m.log.Begin("timing in other code layouts", 0)
	return clock.InLayouts(ctx, m.spec.Clock.Pairs, suspects, among, m.linker(ctx, was, now))
}

func (m *measurement) whyNoLayouts(was, now *backend.Backend) error {
	asked := m.spec.Clock
	switch {
	case m.paired.Other.Worker != "":
		return errors.New("attrib cannot link a --baseline-worker again")
	case !was.Program.CanRelink() || !now.Program.CanRelink():
		return build.ErrNotLinked
	case asked.Rotation != nil && asked.Rotation.Once:
		return errors.New("--once times each side as it was built")
	case asked.Pairs.Pairs > 0 && asked.Pairs.Pairs < clock.LayoutBlock:
		return fmt.Errorf("that needs --pairs %d or more", clock.LayoutBlock)
	}
	return nil
}

// linker returns the layouts of two sides. It refuses one in which a side's code lies as it did in the one before.
func (m *measurement) linker(ctx context.Context, was, now *backend.Backend) clock.Linker {
	last := []*backend.Backend{was, now}
	return func(layout int) (*backend.Backend, *backend.Backend, error) {
		defer m.log.Step()
		for i, b := range []*backend.Backend{was, now} {
			program, err := m.project.Builder.Relinked(ctx, b.Program, layout)
			if err != nil {
				return nil, nil, fmt.Errorf("in layout %d, %w", layout, err)
			}
			if build.SameCode(program, last[i].Program) {
				return nil, nil, errors.New("its build left the code where it was. That takes GNU ld or lld, or Go without -ldflags on its command line")
			}
			if last[i], err = m.project.open(ctx, program, m.project.parts[b]); err != nil {
				return nil, nil, fmt.Errorf("in layout %d, %w", layout, err)
			}
		}
		return last[0], last[1], nil
	}
}

package pipeline

import (
	"context"
	"slices"

	"github.com/attrib/attrib/internal/engine/memory"
)

// memory finds what the counted sides allocate, unless the clock has seen that already.
func (m *measurement) memory(ctx context.Context, outcomes []Outcome) []Outcome {
	outcomes = clone(outcomes)
	for _, o := range where(outcomes, every) {
		for _, s := range o.sides() {
			if !s.Counted() || s.Timing != nil || !memory.Measures(s.Target.Backend) || ctx.Err() != nil {
				continue
			}
			var err error
			s.Amounts, err = memory.Amounts(ctx, s.Target, s.Count.Window.Calls)
			if err != nil && ctx.Err() == nil {
				s.Warnings = append(slices.Clip(s.Warnings), "its allocations could not be measured: "+err.Error())
			}
		}
	}
	return outcomes
}

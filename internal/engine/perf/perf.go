// Package perf counts and samples cases on the real processor, with perf events.
package perf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/perfctr"
)

// An Engine measures on one CPU.
type Engine struct {
	CPU    int
	Cores  perfctr.Cores // of the CPU's type
	Passes [][]string    // the events, in sets that fit on the PMU

	lacking []string // the default events that the machine does not have
}

// On returns an engine that can sample on a CPU, and counts no events.
func On(cpu int) *Engine { return &Engine{CPU: cpu, Cores: perfctr.CoresLike(cpu)} }

// New returns the engine for these events on one CPU. Without events it takes
// all that the machine has.
func New(cpu int, events []string) (*Engine, error) {
	e := On(cpu)
	var err error
	if len(events) == 0 {
		for _, event := range perfctr.Events() {
			err = e.Cores.Check(event)
			if errors.Is(err, perfctr.ErrUnavailable) {
				e.lacking = append(e.lacking, event)
			} else {
				events = append(events, event)
			}
		}
		if len(events) == 0 {
			return nil, sampling.Advise(err)
		}
	}
	e.Passes, err = e.Cores.Passes(events)
	if err != nil {
		return nil, sampling.Advise(err)
	}
	return e, nil
}

// Name returns "perf".
func (*Engine) Name() string { return "perf" }

// CountsWork reports whether instructions are among the events.
func (e *Engine) CountsWork() bool {
	return slices.Contains(slices.Concat(e.Passes...), "instructions")
}

// Describe returns the engine's facts for a run's header, and notes on what its counts are of.
func (e *Engine) Describe(compared bool) (facts map[string]any, notes []string) {
	own := map[string]any{"passes": e.Passes}
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	if name := e.Cores.Name(); name != "" {
		own["cores"] = name
		note("This processor is hybrid: all was counted on CPU %d, of type %s. --cpu chooses another.", e.CPU, name)
	}
	switch {
	case slices.Contains(e.lacking, "instructions") && slices.Contains(e.lacking, "cycles"):
		note("This machine has no hardware counters (PMU), so perf counted software events only. For instructions, use --engine callgrind.")
	case len(e.lacking) > 0:
		note("This machine cannot count %s.", strings.Join(e.lacking, ", "))
	}
	if compared && !e.CountsWork() {
		note("Without instructions, a change smaller than a count's spread reads as unchanged, unless the clock finds it.")
	}
	if len(e.Passes) > 1 {
		note("The events do not fit on the PMU together, so they were counted in %d passes.", len(e.Passes))
	}
	return map[string]any{"perf": own}, notes
}

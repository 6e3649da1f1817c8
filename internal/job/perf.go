package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/perfctr"
	"github.com/attrib/attrib/store"
)

// Perf is the engine that counts on the real processor.
type Perf struct {
	measure.Native
	lacking []string // the default events that the machine does not have
}

// NewPerf returns the engine for these events on one CPU. Without events it
// takes all that the machine has.
func NewPerf(cpu int, events []string) (*Perf, error) {
	e := &Perf{Native: measure.Native{CPU: cpu, Cores: perfctr.CoresLike(cpu)}}
	if len(events) == 0 {
		var err error
		for _, event := range perfctr.Events() {
			if err = e.Cores.Check(event); errors.Is(err, perfctr.ErrUnavailable) {
				e.lacking = append(e.lacking, event)
			} else {
				events = append(events, event)
			}
		}
		if len(events) == 0 {
			return nil, sampling.Advise(err)
		}
	}
	var err error
	if e.Passes, err = e.Cores.Passes(events); err != nil {
		return nil, sampling.Advise(err)
	}
	return e, nil
}

// Name returns "perf".
func (*Perf) Name() string { return "perf" }

// Count takes one request at a time, since they would disturb each other.
func (e *Perf) Count(ctx context.Context, requests []measure.Request, opts measure.CountOptions) []measure.Count {
	return e.Native.Count(ctx, requests, opts.Done)
}

// Counts reports whether an event is among those counted.
func (e *Perf) Counts(event string) bool { return slices.Contains(slices.Concat(e.Passes...), event) }

// describe tells a run what its counts are of.
func (e *Perf) describe(run *store.Run, compared bool) {
	facts := map[string]any{"passes": e.Passes}
	note := func(format string, args ...any) { run.Notes = append(run.Notes, fmt.Sprintf(format, args...)) }
	if name := e.Cores.Name(); name != "" {
		facts["cores"] = name
		note("This processor is hybrid: all was counted on CPU %d, of type %s. --cpu chooses another.", e.CPU, name)
	}
	run.Header["perf"] = facts
	switch {
	case slices.Contains(e.lacking, "instructions") && slices.Contains(e.lacking, "cycles"):
		note("This machine has no hardware counters (PMU), so perf counted software events only. For instructions, use --engine callgrind.")
	case len(e.lacking) > 0:
		note("This machine cannot count %s.", strings.Join(e.lacking, ", "))
	}
	if compared && !e.Counts("instructions") {
		note("Without instructions, a change smaller than a count's spread reads as unchanged, unless the clock finds it.")
	}
	if len(e.Passes) > 1 {
		note("The events do not fit on the PMU together, so they were counted in %d passes.", len(e.Passes))
	}
}

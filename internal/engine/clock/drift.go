package clock

import (
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

const (
	stretchLength = 25   // cases between two timings of the sentinel
	slowLimit     = 1.15 // A sentinel above this times its usual median is slow.
)

// A sentinel is one case, timed again and again in a process of its own, so
// that only the machine can change its time.
type sentinel struct {
	timer  *timer
	slot   *slot
	failed bool
}

// unfitness ranks cases as sentinels. The best is quick, and its worker has
// neither an interpreter nor a garbage collector.
func unfitness(s *slot) (faults int) {
	b := s.target.Backend
	if s.entry.Slow {
		faults += 4
	}
	if b.Can.Interpreted || b.Program.Script {
		faults += 2
	}
	if b.Runtime != backend.NativeRuntime {
		faults++
	}
	return faults
}

func chooseSentinel(rows []row) backend.Target {
	return slices.MinFunc(slices.Concat(rows...), func(a, b *slot) int { return unfitness(a) - unfitness(b) }).target
}

// read returns the sentinel's median now, or 0 if it cannot be timed.
func (s *sentinel) read() float64 {
	if s.failed {
		return 0
	}
	samples, _, err := s.timer.warm([]*slot{s.slot})
	if err != nil {
		s.failed = true
		return 0
	}
	var timing Timing
	timing.add(samples[0])
	return stats.Median(timing.Samples)
}

// usual is the lower quartile: other work only ever adds time, and may do so
// for half of a run.
func usual(medians []float64) float64 {
	return slices.Sorted(slices.Values(medians))[(len(medians)-1)/4]
}

// watched times the rows in stretches, with the sentinel before and after each,
// and then once more the stretches that lie next to a slow one.
func (t *timer) watched(rows []row) (drift *store.Drift, warnings []string) {
	chosen := chooseSentinel(rows)
	watch := &sentinel{slot: &slot{target: chosen}}
	watch.timer = newTimer(t.ctx, t.plan, []row{{watch.slot}}, t.plan.CPU)
	defer watch.timer.pool.Close()
	stretches := slices.Collect(slices.Chunk(rows, stretchLength))
	medians := []float64{watch.read()}
	for i, stretch := range stretches {
		clear(t.empties)
		t.rotate(stretch, i*stretchLength)
		medians = append(medians, watch.read())
	}
	if end := slices.Index(medians, 0); end >= 0 {
		medians = medians[:end]
		if t.ctx.Err() == nil {
			warnings = append(warnings, fmt.Sprintf("the sentinel, %s, could not be timed throughout, so some of the run's drift is unknown", chosen.Key()))
		}
	}
	if len(medians) < 2 {
		return nil, warnings
	}
	drift = &store.Drift{ID: chosen.ID, Backend: chosen.Backend.Name, Medians: medians, Spread: stats.Range(medians) / stats.Median(medians)}
	limit, unsteady := slowLimit*usual(medians), 0
	for i, stretch := range stretches[:len(medians)-1] {
		worst := max(medians[i], medians[i+1])
		if worst <= limit || t.ctx.Err() != nil {
			continue
		}
		drift.Retimed += len(stretch)
		if t.again(stretch, i*stretchLength, watch, worst) > limit {
			unsteady += len(stretch)
			noteUnsteady(stretch)
		}
	}
	if unsteady > 0 {
		warnings = append(warnings, fmt.Sprintf("the machine was unsteady: %d of %d cases lay next to a slow sentinel both times that they were timed", unsteady, len(rows)))
	}
	return drift, warnings
}

func noteUnsteady(stretch []row) {
	for _, s := range slices.Concat(stretch...) {
		if timing := s.timed.Timing; timing != nil {
			timing.Notes = append(timing.Notes, format.SlowSentinelNote)
		}
	}
}

// again times a stretch once more, and keeps the attempt whose slower sentinel
// was the faster. It returns that sentinel's median.
func (t *timer) again(stretch []row, place int, watch *sentinel, worst float64) float64 {
	t.plan.Log.Begin("timing again after a slow sentinel", len(stretch))
	slots := slices.Concat(stretch...).withBaselines()
	first := make([]Timed, len(slots))
	for i, s := range slots {
		first[i] = s.timed
	}
	second := newTimer(t.ctx, t.plan, stretch, t.plan.CPU)
	defer second.pool.Close()
	before := watch.read()
	second.rotate(stretch, place+1)
	if after := watch.read(); min(before, after) > 0 && max(before, after) < worst {
		return max(before, after)
	}
	for i, s := range slots {
		if s.live() {
			s.timed = first[i]
		}
	}
	return worst
}

package rotation

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

const (
	stretchLength = 25   // cases between two timings of the sentinel
	slowLimit     = 1.15 // a sentinel above this times its usual median is slow
	busyLimit     = 0.2  // of a CPU's time before the run
)

// A sentinel is one case, timed again and again in a process of its own, so
// that only the machine can change its time.
type sentinel struct {
	*timer
	slot *slot
}

// chooseSentinel prefers a quick case of a worker with neither an interpreter
// nor a garbage collector.
func chooseSentinel(rows []row) (best *slot) {
	least := 0
	for _, s := range slices.Concat(rows...) {
		faults := 0
		for _, fault := range []bool{s.slow, s.Backend.Interpreted || s.Backend.Script, s.Backend.Go} {
			if faults *= 2; fault {
				faults++
			}
		}
		if s.live() && (best == nil || faults < least) {
			best, least = s, faults
		}
	}
	return best
}

// read returns the sentinel's median now, or 0 if it cannot be timed.
func (s sentinel) read() float64 {
	if !s.slot.live() {
		return 0
	}
	if samples := s.sample([]*slot{s.slot}); samples != nil {
		return stats.Median(nanos(samples[0]))
	}
	return 0
}

// usual is the lower quartile: other work only ever adds time, and may do so
// for half of a run.
func usual(medians []float64) float64 {
	return slices.Sorted(slices.Values(medians))[(len(medians)-1)/4]
}

// watched times the rows in stretches, with the sentinel before and after each,
// and then once more the stretches that lie next to a slow one.
func (t *timer) watched(rows []row) {
	chosen := chooseSentinel(rows)
	if chosen == nil {
		return
	}
	watch := sentinel{slot: &slot{Target: chosen.Target}}
	watch.timer = t.newTimer([]row{{watch.slot}}, t.CPU)
	defer watch.pool.close()
	stretches := slices.Collect(slices.Chunk(rows, stretchLength))
	medians := []float64{watch.read()}
	for i, stretch := range stretches {
		clear(t.empties)
		t.rotate(stretch, i*stretchLength)
		medians = append(medians, watch.read())
	}
	if end := slices.Index(medians, 0); end >= 0 {
		if medians = medians[:end]; t.ctx.Err() == nil {
			t.warn("the sentinel, %s, could not be timed throughout, so some of the run's drift is unknown", chosen.Key())
		}
	}
	if len(medians) < 2 {
		return
	}
	drift := &store.Drift{ID: chosen.ID, Backend: chosen.out.Backend, Medians: medians, Spread: stats.Range(medians) / stats.Median(medians)}
	t.run.Drift = drift
	limit, unsteady := slowLimit*usual(medians), 0
	for i, stretch := range stretches[:len(medians)-1] {
		if worst := max(medians[i], medians[i+1]); worst > limit && t.ctx.Err() == nil {
			drift.Retimed += len(stretch)
			if t.again(stretch, i*stretchLength, watch, worst) > limit {
				unsteady += len(stretch)
				for _, s := range slices.Concat(stretch...) {
					s.out.Notes = append(s.out.Notes, "timed twice, each time next to a slow sentinel")
				}
			}
		}
	}
	if unsteady > 0 {
		t.warn("the machine was unsteady: %d of %d cases lay next to a slow sentinel both times that they were timed", unsteady, len(rows))
	}
}

// again times a stretch once more, and keeps the attempt whose slower sentinel
// was the faster. It returns that sentinel's median.
func (t *timer) again(stretch []row, place int, watch sentinel, worst float64) float64 {
	t.Log.Begin("timing again after a slow sentinel", len(stretch))
	slots := slices.Concat(stretch...).withBaselines()
	first := make([]store.Case, len(slots))
	for i, s := range slots {
		first[i] = s.out
	}
	second := t.newTimer(stretch, t.CPU)
	defer second.pool.close()
	before := watch.read()
	second.rotate(stretch, place+1)
	if after := watch.read(); min(before, after) > 0 && max(before, after) < worst {
		return max(before, after)
	}
	for i, s := range slots {
		if s.live() {
			s.out = first[i]
		}
	}
	return worst
}

// busyShare watches a CPU for a moment, and returns how much of it others used.
func busyShare(ctx context.Context, cpu int) (share float64, ok bool) {
	read := func() (busy, total float64) {
		stat, _ := os.ReadFile("/proc/stat")
		return cpuTicks(string(stat), cpu)
	}
	busyBefore, totalBefore := read()
	select {
	case <-ctx.Done():
	case <-time.After(200 * time.Millisecond):
	}
	busy, total := read()
	return (busy - busyBefore) / (total - totalBefore), total-totalBefore >= 10
}

func cpuTicks(stat string, cpu int) (busy, total float64) {
	const idle, waiting, steal = 3, 4, 7
	for line := range strings.Lines(stat) {
		rest, found := strings.CutPrefix(line, fmt.Sprintf("cpu%d ", cpu))
		for i, field := range strings.Fields(rest) {
			// The columns after steal are counted in the first two already.
			if ticks, _ := strconv.ParseUint(field, 10, 64); found && i <= steal {
				if total += float64(ticks); i != idle && i != waiting {
					busy += float64(ticks)
				}
			}
		}
	}
	return busy, total
}

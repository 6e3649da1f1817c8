package clock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/store"
	"github.com/attrib/attrib/worker"
)

// Defaults of a Rotation. A run with less is a quick one.
const (
	DefaultTarget  = 10 * time.Millisecond
	DefaultRepeats = 7
)

// A Rotation says how Rotate takes its samples.
type Rotation struct {
	Target  time.Duration // the least length of a sample
	Repeats int           // samples of each case
	// PairedRepeats takes the place of Repeats for a case that has a baseline.
	PairedRepeats int
	Once          bool // Each sample is one call in a fresh process.
	CPU           int
	Log           backend.Log
}

// An Entry is one case on one backend, and perhaps on its baseline.
type Entry struct {
	Now   backend.Target
	Was   *backend.Target
	Arity *int // of the empty call that is subtracted from its times, if the worker gave one
	Slow  bool // One call takes long enough to notice.
}

// Rotated is the outcome of a rotation. Now and Was have one element for each entry.
type Rotated struct {
	Now, Was []Timed
	Drift    *store.Drift
	Warnings []string
}

// A slot is one case on one worker, and its timing so far.
type slot struct {
	entry    Entry
	target   backend.Target
	timed    Timed
	baseline *slot
}

func (s *slot) live() bool { return s != nil && s.timed.Err == nil }

// A row is one case on every backend that has it. Baselines hang off their slots.
type row []*slot

func (r row) withBaselines() (all []*slot) {
	for _, s := range r {
		all = append(all, s)
		if s.baseline != nil {
			all = append(all, s.baseline)
		}
	}
	return all
}

func (r row) targets() (targets []backend.Target) {
	for _, s := range r.withBaselines() {
		targets = append(targets, s.target)
	}
	return targets
}

// arrange returns a slot for each entry, and the same slots in rows.
func arrange(entries []Entry) (slots []*slot, rows []row) {
	place := map[string]int{}
	for _, e := range entries {
		s := &slot{entry: e, target: e.Now}
		if e.Was != nil {
			s.baseline = &slot{entry: e, target: *e.Was}
		}
		key := e.Now.Key()
		if _, known := place[key]; !known {
			place[key] = len(rows)
			rows = append(rows, nil)
		}
		slots = append(slots, s)
		rows[place[key]] = append(rows[place[key]], s)
	}
	return slots, rows
}

// Rotate times the entries case by case, the backends of a case in turn. An
// entry that fails does not stop the others.
func Rotate(ctx context.Context, entries []Entry, plan Rotation) Rotated {
	var out Rotated
	if len(entries) == 0 {
		return out
	}
	slots, rows := arrange(entries)
	if share, ok := busyShare(ctx, plan.CPU); ok && share > busyLimit {
		out.Warnings = append(out.Warnings, fmt.Sprintf(
			"CPU %d was %.0f%% busy before the run, so times may be slow and unsteady. Stop other work, or choose another with --cpu", plan.CPU, 100*share))
	}
	plan.Log.Begin("timing", len(rows))
	t := newTimer(ctx, plan, rows, plan.CPU)
	if plan.Once {
		t.rotate(rows, 0)
		t.pool.Close()
	} else {
		drift, warnings := t.watched(rows)
		t.pool.Close()
		out.Drift, out.Warnings = drift, append(out.Warnings, warnings...)
		onAllCPUs(ctx, plan, rows)
	}
	for _, s := range slots {
		out.Now = append(out.Now, s.timed)
		out.Was = append(out.Was, cmp.Or(s.baseline, &slot{}).timed)
	}
	return out
}

// onAllCPUs times the batch cases again, in workers that are not pinned.
func onAllCPUs(ctx context.Context, plan Rotation, rows []row) {
	var pinned []*slot
	var entries []Entry
	for _, s := range slices.Concat(rows...) {
		area, _, _ := s.target.Parts()
		if s.timed.Timing != nil && (area == "batch" || s.target.Row != nil && s.target.Row.Family == "batch") {
			pinned = append(pinned, s)
			entries = append(entries, Entry{Now: s.target, Arity: s.entry.Arity})
		}
	}
	if len(entries) == 0 || len(proc.AllowedCPUs()) < 2 {
		return
	}
	free, batches := arrange(entries)
	plan.Log.Begin("timing batches on all CPUs", len(batches))
	t := newTimer(ctx, plan, batches)
	defer t.pool.Close()
	t.rotate(batches, 0)
	for i, s := range pinned {
		switch timed := free[i].timed; {
		case timed.Timing != nil:
			s.timed.Timing.AllCPUs = timed.Timing.Samples
		case timed.Err != nil && !errors.Is(timed.Err, worker.ErrUnsupported):
			s.timed.Err = fmt.Errorf("on all CPUs: %w", timed.Err)
		}
	}
}

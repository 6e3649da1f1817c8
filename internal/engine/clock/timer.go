package clock

import (
	"context"
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
)

// A timer takes a rotation's samples from one pool of workers.
type timer struct {
	ctx     context.Context
	plan    Rotation
	pool    *backend.Pool
	empties map[emptyKey]*float64
}

type emptyKey struct {
	backend *backend.Backend
	arity   int
}

// newTimer serves the rows on the given CPUs, or on all.
func newTimer(ctx context.Context, plan Rotation, rows []row, cpus ...int) *timer {
	pool := backend.NewPool(ctx, slices.Concat(rows...).targets(), backend.Placement{CPUs: cpus})
	return &timer{ctx: ctx, plan: plan, pool: pool, empties: map[emptyKey]*float64{}}
}

// rotate times rows, of which the first has the given place in the run. Each
// row starts with another backend, so that none always follows the same one.
func (t *timer) rotate(rows []row, place int) {
	for i, row := range rows {
		for turn := range row {
			if t.ctx.Err() != nil {
				return
			}
			t.time(row[(place+i+turn)%len(row)])
		}
		t.pool.Done(row.targets()...)
		t.plan.Log.Step()
	}
}

// time times a slot beside its baseline or, if that fails, alone.
func (t *timer) time(s *slot) {
	for s.live() && t.ctx.Err() == nil {
		sides := []*slot{s}
		if s.baseline.live() {
			sides = append(sides, s.baseline)
		}
		timings, failed, err := t.timeSides(sides)
		if err == nil {
			for i, side := range sides {
				side.timed.Timing = &timings[i]
			}
			return
		}
		if t.ctx.Err() == nil {
			sides[failed].timed = Timed{Err: err}
		}
	}
}

// timeSides returns the timings of one or two sides, or the index of the one that failed.
func (t *timer) timeSides(sides []*slot) (timings []Timing, failed int, err error) {
	if t.plan.Once {
		return t.cold(sides)
	}
	samples, failed, err := t.warm(sides)
	if err != nil {
		return nil, failed, err
	}
	// Both sides lose the same amount, or its noise would count as a change.
	empty, err := t.empty(sides[0])
	if err != nil {
		return nil, 0, err
	}
	for _, own := range samples {
		var timing Timing
		timing.add(own)
		if len(sides) == 1 {
			timing.Pairs = nil
		}
		timings = append(timings, timing.Less(empty))
	}
	return timings, 0, nil
}

// warm takes samples in the pool's processes.
func (t *timer) warm(sides []*slot) (samples [][]Sample, failed int, err error) {
	var sessions []*backend.Session
	var paces []Pace
	for i, side := range sides {
		s, err := t.pool.Session(side.target.Backend)
		if err != nil {
			return nil, i, err
		}
		if len(sides) == 1 && side.target.Backend.CallsErr(t.ctx) != nil {
			own, err := ownLoop(s, "time "+s.Index(side.target.Case), t.plan.Target, t.plan.Repeats)
			return [][]Sample{own}, i, err
		}
		pace, err := Calibrate(s, side.target.Case, t.plan.Target)
		if err != nil {
			return nil, i, err
		}
		sessions, paces = append(sessions, s), append(paces, pace)
	}
	var contenders []contender
	for i, pace := range shareK(paces) {
		contenders = append(contenders, taking(sessions[i], sides[i].target.Case, pace))
	}
	rounds := t.plan.Repeats
	if len(sides) > 1 {
		rounds = max(rounds, t.plan.PairedRepeats)
	}
	return takeTurns(contenders, rounds, alternating(0))
}

// empty returns the time of an empty call, or nil if none is to be subtracted.
func (t *timer) empty(s *slot) (*float64, error) {
	key := emptyKey{backend: s.target.Backend}
	if s.entry.Arity != nil {
		key.arity = *s.entry.Arity
	} else if !key.backend.Can.Interpreted {
		// Nothing shows that it has an empty call. Some workers take any unknown command
		// for time, and would answer with the time of a real case.
		return nil, nil
	}
	if empty, known := t.empties[key]; known {
		return empty, nil
	}
	session, err := t.pool.Session(key.backend)
	if err != nil {
		return nil, err
	}
	empty, err := emptyCall(session, key.arity, t.plan.Target, t.plan.Repeats)
	if err == nil {
		t.empties[key] = empty
	}
	return empty, err
}

// cold times one call in each of several fresh processes.
func (t *timer) cold(sides []*slot) (timings []Timing, failed int, err error) {
	var contenders []contender
	for _, side := range sides {
		contenders = append(contenders, func() (Sample, error) { return t.coldCall(side.target) })
	}
	samples, failed, err := takeTurns(contenders, t.plan.Repeats, alternating(0))
	for _, own := range samples {
		timing := Timing{Once: true}
		for process := range slices.Chunk(own, 1) {
			timing.add(process)
		}
		if len(sides) == 1 {
			timing.Pairs = nil
		}
		timings = append(timings, timing)
	}
	return timings, failed, err
}

func (t *timer) coldCall(target backend.Target) (Sample, error) {
	if err := target.Backend.CallsErr(t.ctx); err != nil {
		return Sample{}, fmt.Errorf("--once needs the calls command: %w", err)
	}
	s, err := target.Backend.Start(t.ctx, []suite.Case{target.Case}, backend.Placement{CPUs: []int{t.plan.CPU}})
	if err != nil {
		return Sample{}, err
	}
	defer s.Close()
	return Take(s, target.Case, Pace{K: 1})
}

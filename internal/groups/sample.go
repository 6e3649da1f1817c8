package groups

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
)

const (
	processes      = 10
	leastProcesses = 5
	emptyProbe     = 100_000 // calls enough to see what an empty one costs
)

// A session is a worker's process, as measure.Session has it.
type session interface {
	Calibrate(c suite.Case, target time.Duration) (measure.Pace, error)
	Calls(c suite.Case, n int) (measure.Answer, error)
	CallsEmpty(n int) (measure.Answer, error)
	Close()
}

// An entrant is a variant while it is being timed.
type entrant struct {
	timings
	of      *suite.Case // nil for the empty call
	follows bool        // it takes the fastest entrant's k
	cost    float64     // ns per call, as calibration saw it
	last    measure.Answer
	err     error
}

// take returns one sample, in ns per call.
func (e *entrant) take(s session) float64 {
	if e.of == nil {
		e.last, e.err = s.CallsEmpty(e.k)
	} else {
		e.last, e.err = s.Calls(*e.of, e.k)
	}
	return max(e.last.Elapsed, 0) / float64(e.k)
}

func (e *entrant) perCall(total *float64) *float64 {
	if total == nil {
		return nil
	}
	return new(*total / float64(e.k))
}

// sample gives each entrant its k and its samples, or an error. calls is k, or
// 0 to have it found.
func (t *timer) sample(ctx context.Context, name string, entrants []*entrant, calls, samples int) error {
	blocks := min(processes, samples)
	if t.Progress != nil {
		t.Progress.Begin(fmt.Sprintf("%s (%s)", name, t.backend), blocks)
	}
	if calls > 0 {
		for _, e := range entrants {
			e.k = calls
		}
	} else {
		if err := t.inFreshProcess(ctx, entrants, t.calibrate); err != nil {
			return err
		}
		shareCalls(working(entrants))
	}
	order := rand.New(rand.NewPCG(1, 1))
	for block := range blocks {
		rounds := (samples + blocks - 1 - block) / blocks
		err := t.inFreshProcess(ctx, entrants, func(s session, live []*entrant) bool {
			return interleave(s, live, rounds, order)
		})
		if err != nil {
			return err
		}
		if t.Progress != nil {
			t.Progress.Step()
		}
	}
	return nil
}

func working(entrants []*entrant) []*entrant {
	return slices.DeleteFunc(slices.Clone(entrants), func(e *entrant) bool { return e.err != nil })
}

// inFreshProcess runs job on the entrants that have not failed. When one
// fails, job returns false, and starts over without it in another process.
func (t *timer) inFreshProcess(ctx context.Context, entrants []*entrant, job func(session, []*entrant) bool) error {
	for {
		live := working(entrants)
		if !slices.ContainsFunc(live, func(e *entrant) bool { return !e.follows }) {
			return nil
		}
		s, err := t.start()
		if err != nil {
			return err
		}
		done := job(s, live)
		s.Close()
		if done || ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// interleave takes one process's samples. Each round has a new order, so that
// no variant always follows the same one.
func interleave(s session, entrants []*entrant, rounds int, order *rand.Rand) bool {
	samples := make([][]float64, len(entrants))
	// Round -1 warms each variant up.
	for round := -1; round < rounds; round++ {
		for _, i := range order.Perm(len(entrants)) {
			e := entrants[i]
			sample := e.take(s)
			if e.err != nil {
				return false
			}
			if round >= 0 {
				samples[i] = append(samples[i], sample)
			}
		}
	}
	for i, e := range entrants {
		e.byProcess = append(e.byProcess, samples[i])
	}
	return true
}

// calibrate finds the calls that make each entrant's sample last the target.
func (t *timer) calibrate(s session, entrants []*entrant) bool {
	for _, e := range entrants {
		if e.follows {
			continue
		}
		pace := measure.Pace{K: emptyProbe}
		if e.of != nil {
			pace, e.err = s.Calibrate(*e.of, t.Target)
		}
		e.k, e.cost = pace.K, math.Inf(1)
		for try := 0; try < 2 && e.err == nil; try++ {
			e.cost = min(e.cost, e.take(s))
		}
		if e.err != nil {
			return false
		}
		if e.of == nil {
			e.k = 1 + int(float64(t.Target)/max(e.cost, 0.1))
		}
	}
	return true
}

// shareCalls gives entrants of like cost the same k. A sample's fixed cost,
// such as a JIT's warming up, would otherwise favour the one with more calls.
func shareCalls(entrants []*entrant) {
	leaders := slices.DeleteFunc(slices.Clone(entrants), func(e *entrant) bool { return e.follows })
	if len(leaders) == 0 {
		return
	}
	slices.SortStableFunc(leaders, func(a, b *entrant) int { return cmp.Compare(a.cost, b.cost) })
	leader := leaders[0]
	for i, e := range leaders[1:] {
		// Only at a gap, so that two close rivals are never parted.
		if e.cost > 4*leader.cost && e.cost > 1.5*leaders[i].cost {
			leader = e
		}
		e.k = leader.k
	}
	for _, e := range entrants {
		if e.follows {
			e.k = leaders[0].k
		}
	}
}

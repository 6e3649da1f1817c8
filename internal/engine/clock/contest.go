package clock

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
)

const (
	contestProcesses = 10
	// Short samples keep each round's variants close in time.
	contestTarget = 2 * time.Millisecond
	// A JIT starts each sample in its interpreter.
	jitTarget = 5 * time.Millisecond
	// emptyProbe is calls enough to see what an empty one costs.
	emptyProbe = 100_000
)

// A Contest times the groups of one backend. The variants of a group share each
// of several fresh processes, and take turns in it.
type Contest struct {
	Backend *backend.Backend
	Cases   []suite.Case  // the variants of all the groups
	Target  time.Duration // the least length of a sample; 0 for the default
	CPU     int
	Log     backend.Log

	started int // processes so far
}

// An entrant is a variant while it is being timed.
type entrant struct {
	of      *suite.Case // nil for the empty call
	follows bool        // It takes the fastest entrant's k.
	k       int
	cost    float64 // ns per call, as calibration saw it
	timing  Timing
	err     error
}

// take returns one sample, after a set-up of its own.
func (e *entrant) take(s *backend.Session) (Sample, error) {
	if e.of == nil {
		answer, err := s.CallsEmpty(e.k)
		return sampleOf(answer, e.k), err
	}
	answer, err := s.Calls(*e.of, e.k)
	return sampleOf(answer, e.k), err
}

func outcomes(entrants []*entrant) (timed []Timed) {
	for _, e := range entrants {
		if e.err != nil {
			timed = append(timed, Timed{Err: e.err})
		} else {
			timed = append(timed, Timed{Timing: &e.timing})
		}
	}
	return timed
}

// Control times n identical empty variants, whose differences are only noise.
func (c *Contest) Control(ctx context.Context, n, samples int) ([]Timed, error) {
	var entrants []*entrant
	for range n {
		entrants = append(entrants, &entrant{})
	}
	err := c.sample(ctx, "control", entrants, 0, samples)
	return outcomes(entrants), err
}

// Time times the variants of one group, and an empty call among them. Each
// sample has so many calls or, if that is 0, as many as fill the target.
func (c *Contest) Time(ctx context.Context, name string, variants []suite.Case, calls, samples int) (timed []Timed, empty Timed, err error) {
	var entrants []*entrant
	for i := range variants {
		entrants = append(entrants, &entrant{of: &variants[i]})
	}
	entrants = append(entrants, &entrant{follows: true})
	err = c.sample(ctx, name, entrants, calls, samples)
	timed = outcomes(entrants)
	return timed[:len(variants)], timed[len(variants)], err
}

// sample gives each entrant its k and its samples, or an error.
func (c *Contest) sample(ctx context.Context, name string, entrants []*entrant, calls, samples int) error {
	blocks := min(contestProcesses, samples)
	c.Log.Begin(fmt.Sprintf("%s (%s)", name, c.Backend.Name), blocks)
	for _, e := range entrants {
		e.k = calls
	}
	if calls <= 0 {
		if err := c.inFreshProcess(ctx, entrants, c.calibrate); err != nil {
			return err
		}
		shareCalls(working(entrants))
	}
	order := shuffled(rand.New(rand.NewPCG(1, 1)))
	for block := range blocks {
		rounds := (samples + blocks - 1 - block) / blocks
		err := c.inFreshProcess(ctx, entrants, func(s *backend.Session, live []*entrant) bool {
			return interleave(s, live, rounds, order)
		})
		if err != nil {
			return err
		}
		c.Log.Step()
	}
	return nil
}

// inFreshProcess runs job on the entrants that have not failed. When one
// fails, job returns false, and starts over without it in another process.
func (c *Contest) inFreshProcess(ctx context.Context, entrants []*entrant, job func(*backend.Session, []*entrant) bool) error {
	for {
		live := working(entrants)
		if !slices.ContainsFunc(live, func(e *entrant) bool { return !e.follows }) {
			return nil
		}
		c.started++
		s, err := c.Backend.Start(ctx, c.Cases, backend.Pinned(c.CPU, c.started))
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

// interleave takes one process's samples, after a round that warms each variant up.
func interleave(s *backend.Session, entrants []*entrant, rounds int, order order) bool {
	var contenders []contender
	for _, e := range entrants {
		contenders = append(contenders, func() (Sample, error) { return e.take(s) })
	}
	samples, failed, err := takeTurns(contenders, 1+rounds, order)
	if err != nil {
		entrants[failed].err = err
		return false
	}
	for i, e := range entrants {
		e.timing.add(samples[i][1:])
	}
	return true
}

func (c *Contest) target() time.Duration {
	if c.Backend.Can.JIT != backend.NoJIT {
		return cmp.Or(c.Target, jitTarget)
	}
	return cmp.Or(c.Target, contestTarget)
}

// calibrate finds the calls that make each entrant's sample last the target.
func (c *Contest) calibrate(s *backend.Session, entrants []*entrant) bool {
	for _, e := range entrants {
		if e.follows {
			continue
		}
		pace := Pace{K: emptyProbe}
		if e.of != nil {
			pace, e.err = Calibrate(s, *e.of, c.target())
		}
		e.k, e.cost = pace.K, math.Inf(1)
		for try := 0; try < 2 && e.err == nil; try++ {
			var sample Sample
			sample, e.err = e.take(s)
			e.cost = min(e.cost, sample.Nanos)
		}
		if e.err != nil {
			return false
		}
		if e.of == nil {
			e.k = 1 + int(float64(c.target())/max(e.cost, 0.1))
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

func working(entrants []*entrant) []*entrant {
	return slices.DeleteFunc(slices.Clone(entrants), func(e *entrant) bool { return e.err != nil })
}

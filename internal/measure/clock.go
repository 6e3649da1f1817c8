package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/suite"
)

// A Pace is how much work makes one sample.
type Pace struct {
	K      int           // calls; 0 for a worker that runs its own timing loop
	Target time.Duration // how long the calls should take
	Wall   time.Duration // how long a sample takes in all, with any preparation
}

// A Sample is one timing, per call.
type Sample struct {
	Nanos         float64
	K             int
	Bytes, Allocs *float64
}

// maxK bounds the search for a worker whose clock never advances.
const maxK = 1_000_000_000

// nextK returns the next number of calls to try, among 1, 2, 5, 10, 20…, after
// k of them took elapsed. It skips steps that would clearly fall short.
func nextK(k int, elapsed, target float64) int {
	step := func(k int) int {
		leading := k
		for leading >= 10 {
			leading /= 10
		}
		if leading == 2 {
			return k / 2 * 5
		}
		return k * 2
	}
	// A short sample is mostly the clock's own cost, so it is trusted for a hundredfold at most.
	reach := float64(k) * math.Min(100, target/math.Max(elapsed, 1))
	for k = step(k); float64(step(k)) <= reach; {
		k = step(k)
	}
	return min(k, maxK)
}

// Calibrate warms a case up, and finds how many calls take at least target.
func (s *Session) Calibrate(c suite.Case, target time.Duration) (_ Pace, err error) {
	if s.backend.Benchmarks {
		if target, err = s.benchmarkTarget(c, target); err != nil {
			return Pace{}, err
		}
	}
	pace := Pace{Target: target}
	timed := func() (elapsed float64, err error) {
		start := time.Now()
		sample, err := s.Sample(c, pace)
		pace.Wall = time.Since(start)
		return sample.Nanos * float64(pace.K), err
	}
	if callsErr := s.backend.CallsErr(s.ctx); callsErr != nil {
		if _, err := timed(); err != nil {
			return pace, errors.Join(callsErr, err)
		}
		return pace, nil
	}
	pace.K = 1
	elapsed, err := timed()
	// The first call pays for cold caches, which only a very slow one can ignore.
	if err == nil && elapsed < 1e9 {
		elapsed, err = timed()
	}
	preparation := pace.Wall
	for confirmed := false; err == nil && pace.K < maxK; {
		if elapsed < float64(target) {
			// Resets are not on the worker's clock, but they are on the user's.
			if pace.Wall-preparation > 20*target+20*time.Millisecond {
				break
			}
			pace.K, confirmed = nextK(pace.K, elapsed, float64(target)), false
		} else if confirmed || elapsed > 100e6 {
			break
		} else {
			confirmed = true // one slow sample may have been an interruption
		}
		elapsed, err = timed()
	}
	return pace, err
}

// Sample times one sample of a case.
func (s *Session) Sample(c suite.Case, pace Pace) (Sample, error) {
	if pace.K == 0 {
		samples, err := s.OwnLoop("time "+s.Index(c), pace.Target, 1)
		if err != nil {
			return Sample{}, err
		}
		return samples[0], nil
	}
	answer, err := s.More(c, pace.K)
	perCall := func(total *float64) *float64 {
		if total == nil {
			return nil
		}
		return new(*total / float64(pace.K))
	}
	return Sample{answer.Elapsed / float64(pace.K), pace.K, perCall(answer.Bytes), perCall(answer.Allocs)}, err
}

// OwnLoop has the worker take samples itself. what is "time i" or "empty arity".
func (s *Session) OwnLoop(what string, target time.Duration, repeats int) ([]Sample, error) {
	var answer struct {
		Number  float64
		Samples []float64
	}
	command := fmt.Sprintf("%s %d %d", what, target.Nanoseconds(), repeats)
	if err := s.Ask(command, "samples", &answer); err != nil {
		return nil, err
	}
	if answer.Number < 1 || len(answer.Samples) == 0 || slices.Min(answer.Samples) < 0 {
		return nil, fmt.Errorf("worker %q answered `%s` with no calls, no samples or a negative time", s.backend.Name, command)
	}
	var samples []Sample
	for _, total := range answer.Samples {
		samples = append(samples, Sample{Nanos: total / answer.Number, K: int(answer.Number)})
	}
	return samples, nil
}

// A Plan says how the clock takes its samples.
type Plan struct {
	Pairs  int // fresh processes for each side; 0 for DefaultPairs, and more if they are noisy
	Rounds int // samples in each process; 0 for 20, or fewer if they are slow
	CPU    int
}

const (
	// DefaultPairs is enough for a t-test to see 5%, unless the machine is very noisy.
	DefaultPairs = 8
	// There pairs are added until the interval is this narrow on each side, which is
	// inside the usual threshold, or until there are mostPairs or clockBudget is spent.
	precision   = 0.015
	mostPairs   = 48
	clockBudget = 5 * time.Second

	defaultRounds = 20
	// Short samples lie close together, so that both sides meet the same noise.
	roundTarget = time.Millisecond
	// pairBudget is the time that one side's rounds should fit in.
	pairBudget = 250 * time.Millisecond
)

// A Timing is the clock's samples of one side, in ns per call.
type Timing struct {
	K             int
	Pairs         [][]float64 // by process
	Bytes, Allocs *float64
}

// Clock times one case on one or more sides. Each gets a fresh process for
// each pair, all on one CPU, and they take turns in alternating order.
func Clock(ctx context.Context, plan Plan, sides ...Target) ([]Timing, error) {
	c := &clock{plan: plan, sides: sides, timings: make([]Timing, len(sides)), paces: make([]Pace, len(sides))}
	start := time.Now()
	for pair, pairs := 0, cmp.Or(plan.Pairs, DefaultPairs); pair < pairs; pair++ {
		if err := c.pair(ctx, pair); err != nil {
			return nil, err
		}
		if plan.Pairs == 0 && pair+1 == pairs && pairs < mostPairs && time.Since(start) < clockBudget && imprecise(c.timings) {
			pairs += DefaultPairs
		}
	}
	return c.timings, nil
}

// imprecise reports whether two sides need more pairs. It must not ask whether
// their difference is significant: trying until it is would raise false alarms.
// A change of three times the interval's half-width is far beyond such luck.
func imprecise(sides []Timing) bool {
	if len(sides) != 2 {
		return false
	}
	var logs []float64
	for i, was := range sides[0].Pairs {
		logs = append(logs, math.Log(stats.Median(sides[1].Pairs[i])/stats.Median(was)))
	}
	mean, _ := stats.MeanTest(logs)
	return (mean.Hi-mean.Lo)/2 > max(precision, math.Abs(mean.Hi+mean.Lo)/2/3)
}

type clock struct {
	plan    Plan
	sides   []Target
	paces   []Pace
	timings []Timing
}

// turn returns the side that goes at a place in the order of a round.
func (c *clock) turn(round, place int) int {
	if round%2 == 1 {
		return len(c.sides) - 1 - place
	}
	return place
}

func (c *clock) pair(ctx context.Context, pair int) (err error) {
	sessions := make([]*Session, len(c.sides))
	for place := range c.sides {
		i := c.turn(pair, place)
		side := c.sides[i]
		if sessions[i], err = side.Backend.Start(ctx, []suite.Case{side.Case}, Pinned(c.plan.CPU, pair)); err != nil {
			return err
		}
		defer sessions[i].Close()
		// This also waits out its start-up, so that no two ever work at once.
		switch {
		case pair == 0:
			c.paces[i], err = sessions[i].Calibrate(side.Case, roundTarget)
		case c.paces[i].Wall < time.Second:
			_, err = sessions[i].Sample(side.Case, c.paces[i])
		default:
			_, err = sessions[i].Calls(side.Case, 0)
		}
		if err != nil && (c.paces[i].Wall < time.Second || pair == 0) {
			return err
		}
		c.timings[i].Pairs = append(c.timings[i].Pairs, nil)
	}
	if pair == 0 {
		c.settle()
	}
	for round := range c.plan.Rounds {
		for place := range c.sides {
			i := c.turn(pair+round, place)
			sample, err := sessions[i].Sample(c.sides[i].Case, c.paces[i])
			if err != nil {
				return err
			}
			t := &c.timings[i]
			t.K, t.Bytes, t.Allocs = sample.K, sample.Bytes, sample.Allocs
			t.Pairs[pair] = append(t.Pairs[pair], sample.Nanos)
		}
	}
	return nil
}

// settle gives all sides one number of calls, and fits the rounds to the slowest.
func (c *clock) settle() {
	k, wall := maxK, time.Nanosecond
	for _, pace := range c.paces {
		if wall = max(wall, pace.Wall); pace.K > 0 {
			k = min(k, pace.K)
		}
	}
	for i := range c.paces {
		c.paces[i].K = min(c.paces[i].K, k)
	}
	if c.plan.Rounds == 0 {
		// One pair is judged by its rounds alone, and fewer than 7 could never be significant.
		least := map[bool]int{true: 7, false: 1}[c.plan.Pairs == 1 && len(c.sides) > 1]
		c.plan.Rounds = min(defaultRounds, max(least, int(pairBudget/wall)))
	}
}

package clock

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/vary"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/suite"
)

// A Plan says how Pairs takes its samples.
type Plan struct {
	Pairs  int // fresh processes for each side; 0 for DefaultPairs, and more if they are noisy
	Rounds int // samples in each process; 0 for 20, or fewer if they are slow
	CPU    int
}

const (
	// DefaultPairs is enough for a t-test to see 5%, unless the machine is very noisy.
	DefaultPairs = 8
	// On a noisy machine, pairs are added until the interval is this narrow on each side, which is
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

// Pairs times one case on one or more sides. Each gets a fresh process for
// each pair, all on one CPU, and they take turns in alternating order.
func Pairs(ctx context.Context, plan Plan, sides ...backend.Target) ([]Timing, error) {
	p := &pairing{plan: plan, sides: sides, paces: make([]Pace, len(sides))}
	timings := make([]Timing, len(sides))
	start := time.Now()
	pairs := cmp.Or(plan.Pairs, DefaultPairs)
	for pair := 0; pair < pairs; pair++ {
		samples, err := p.sample(ctx, pair)
		if err != nil {
			return nil, err
		}
		for i := range timings {
			timings[i].add(samples[i])
		}
		if plan.Pairs == 0 && pair+1 == pairs && pairs < mostPairs && time.Since(start) < clockBudget && imprecise(timings) {
			pairs += DefaultPairs
		}
	}
	return timings, nil
}

// imprecise reports whether two sides need more pairs. It must not ask whether
// their difference is significant: trying until it is would raise false alarms.
// A change of three times the interval's half-width is far beyond such luck.
func imprecise(sides []Timing) bool {
	return len(sides) == 2 && tooWide(logRatios(sides))
}

// logRatios returns the log of each pair's ratio of medians.
func logRatios(sides []Timing) (logs []float64) {
	for i, was := range sides[0].Pairs {
		logs = append(logs, math.Log(stats.Median(sides[1].Pairs[i])/stats.Median(was)))
	}
	return logs
}

func tooWide(logs []float64) bool {
	mean, _ := stats.MeanTest(logs)
	return (mean.Hi-mean.Lo)/2 > max(precision, math.Abs(mean.Hi+mean.Lo)/2/3)
}

// A pairing holds what the first pair of processes found out for the others.
type pairing struct {
	plan  Plan
	sides []backend.Target
	paces []Pace
	// mayStop says that the rounds are slow, and that no verdict rests on their number.
	mayStop bool
	// heaps, if set, gives each pair's allocators another state.
	heaps *vary.Lab
}

// sample returns the samples of one pair of fresh processes.
func (p *pairing) sample(ctx context.Context, pair int) ([][]Sample, error) {
	order := alternating(pair)
	sessions := make([]*backend.Session, len(p.sides))
	for _, i := range order(0, len(p.sides)) {
		s, err := p.start(ctx, p.sides[i], pair)
		if err != nil {
			return nil, err
		}
		defer s.Close()
		sessions[i] = s
		if err := p.warmUp(s, i, pair); err != nil {
			return nil, err
		}
	}
	if pair == 0 {
		p.paces = shareK(p.paces)
		p.mayStop = p.plan.Rounds == 0 && p.plan.Pairs != 1 && len(p.sides) == 2 && p.paces[0].Target > roundTarget
		p.plan.Rounds = cmp.Or(p.plan.Rounds, p.affordableRounds())
	}
	var contenders []contender
	for i, side := range p.sides {
		contenders = append(contenders, taking(sessions[i], side.Case, p.paces[i]))
	}
	if p.mayStop {
		return untilPrecise(contenders, p.plan.Rounds, order)
	}
	samples, _, err := takeTurns(contenders, p.plan.Rounds, order)
	return samples, err
}

// start starts one side's process for a pair.
func (p *pairing) start(ctx context.Context, side backend.Target, pair int) (*backend.Session, error) {
	b, at := side.Backend, backend.Pinned(p.plan.CPU, pair)
	// Other kits may start whole programs, for which loading a library is measured work.
	stirred := p.heaps != nil && (b.Can.Fork || !b.Can.Kit)
	if stirred {
		at.Wrap = func(l build.Launch, _ string) build.Launch { return p.heaps.InHeap(ctx, pair+1, l) }
	}
	s, err := b.Start(ctx, []suite.Case{side.Case}, at)
	if err != nil || !stirred || !b.Can.Fork {
		return s, err
	}
	// A child gets its state after the worker's start-up, and so inherits no free block from that.
	if err := s.Ask("fork", "forked", nil); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// untilPrecise ends the rounds of two sides once more could hardly move their ratio. It asks
// only how much the rounds scatter, and never what they show, so it favours no verdict.
func untilPrecise(contenders []contender, rounds int, order order) ([][]Sample, error) {
	// An even number of rounds lets each side go first equally often.
	const fewest, step = 6, 2
	samples := make([][]Sample, len(contenders))
	var logs []float64
	for len(logs) < rounds {
		more, _, err := takeTurns(contenders, min(step, rounds-len(logs)), order)
		if err != nil {
			return nil, err
		}
		for round, was := range more[0] {
			logs = append(logs, math.Log(more[1][round].Nanos/was.Nanos))
		}
		for i := range samples {
			samples[i] = append(samples[i], more[i]...)
		}
		if n := float64(len(logs)); n >= fewest && stats.StdDev(logs)/math.Sqrt(n) <= precision/2 {
			break
		}
	}
	return samples, nil
}

// warmUp also waits out a process's start-up, so that no two ever work at once.
func (p *pairing) warmUp(s *backend.Session, side, pair int) (err error) {
	c := p.sides[side].Case
	switch {
	case pair == 0:
		p.paces[side], err = Calibrate(s, c, roundTarget)
	case p.paces[side].Wall < time.Second:
		_, err = Take(s, c, p.paces[side])
	default:
		// So slow a call needs no warm-up, and not every worker can make none.
		_, _ = s.Calls(c, 0)
	}
	return err
}

// affordableRounds fits the rounds to the slowest side.
func (p *pairing) affordableRounds() int {
	wall := time.Nanosecond
	for _, pace := range p.paces {
		wall = max(wall, pace.Wall)
	}
	least := 1
	if p.plan.Pairs == 1 && len(p.sides) > 1 {
		// One pair is judged by its rounds alone, and fewer than 7 could never be significant.
		least = 7
	}
	return min(defaultRounds, max(least, int(pairBudget/wall)))
}

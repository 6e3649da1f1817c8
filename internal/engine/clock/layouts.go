package clock

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/vary"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

const (
	// LayoutBlock is how many layouts are added at a time, since so many put a function in each quarter of a line.
	LayoutBlock = 4
	mostLayouts = 32
	// Layouts are added for precision only within these times: of all builds, and of one case's samples.
	linkBudget, layoutBudget = time.Minute, 10 * time.Second
	// Builds that have taken this long are not repeated beyond the first block.
	slowLinks = 5 * time.Minute
)

// A Linker returns the baseline and today's side of one backend in a code layout, numbered from 1.
type Linker func(layout int) (was, now *backend.Backend, err error)

// A Suspect is a case that seems faster or slower in the layout in which it was built.
type Suspect struct {
	Case  suite.Case
	Pairs int // how many it took to see that, which says how noisy its processes are
}

// A Retimed is a suspect's timings over layouts, the baseline's first, or the reason why it has none.
type Retimed struct {
	Timings []Timing
	Err     error
}

// A trial is a suspect while it is being timed.
type trial struct {
	suspect Suspect
	pairing pairing
	timings []Timing
	spent   time.Duration
	err     error
	done    bool
}

// InLayouts times the suspects of one backend in several code layouts, which they share,
// and each pair in another state of the heap. It takes no sample from the timing that made them suspects, so
// luck there does not carry over. among is the number of timed cases in the run.
func InLayouts(ctx context.Context, plan Plan, suspects []Suspect, among int, link Linker) []Retimed {
	var trials []*trial
	heaps := &vary.Lab{}
	for _, s := range suspects {
		p := pairing{plan: plan, paces: make([]Pace, 2), heaps: heaps}
		trials = append(trials, &trial{suspect: s, pairing: p, timings: make([]Timing, 2)})
	}
	s := newSchedule(plan.Pairs, among)
	open := slices.Clone(trials)
	var linking time.Duration
	for layout := 1; len(open) > 0; layout++ {
		start := time.Now()
		was, now, err := link(layout)
		linking += time.Since(start)
		for _, t := range open {
			if err != nil {
				t.err = err
				continue
			}
			t.err = t.take(ctx, was, now, layout, s.pairsIn(layout, t.suspect.Pairs))
			t.done = t.err == nil && s.enough(layout, t.timings, linking, t.spent)
		}
		open = slices.DeleteFunc(open, func(t *trial) bool { return t.done || t.err != nil })
	}
	retimed := make([]Retimed, len(trials))
	for i, t := range trials {
		retimed[i].Err = t.err
		if t.err == nil {
			retimed[i].Timings = t.timings
		}
	}
	return retimed
}

// take times some pairs of processes in one layout.
func (t *trial) take(ctx context.Context, was, now *backend.Backend, layout, pairs int) error {
	start := time.Now()
	t.pairing.sides = nil
	for _, b := range []*backend.Backend{was, now} {
		target, found := b.Find(t.suspect.Case)
		if !found {
			return fmt.Errorf("the worker has no case %s in layout %d", t.suspect.Case.Key(), layout)
		}
		t.pairing.sides = append(t.pairing.sides, target)
	}
	for range pairs {
		samples, err := t.pairing.sample(ctx, len(t.timings[0].Pairs))
		if err != nil {
			return fmt.Errorf("%s failed in layout %d: %w", t.suspect.Case.Key(), layout, err)
		}
		for i := range t.timings {
			t.timings[i].add(samples[i])
			t.timings[i].Layouts = append(t.timings[i].Layouts, layout)
		}
	}
	t.spent += time.Since(start)
	return nil
}

// A schedule says how many layouts a case gets, and how many pairs in each.
type schedule struct {
	least int
	signs int // how many a test of signs needs
	pairs int // in all, if the user chose that; there are then just least layouts
}

func newSchedule(pairs, among int) schedule {
	if pairs > 0 {
		blocks := max(2*LayoutBlock, pairs/2/LayoutBlock*LayoutBlock)
		return schedule{least: min(pairs, blocks, mostLayouts), pairs: pairs}
	}
	// The correction asks more of each test in a long run.
	least := 2 * LayoutBlock
	for size := 16; size <= among && least < mostLayouts; size *= 16 {
		least += LayoutBlock
	}
	return schedule{least: least, signs: stats.RoundsNeeded(among, store.DefaultOptions().Alpha)}
}

func (s schedule) pairsIn(layout, needed int) int {
	if s.pairs > 0 {
		return (s.pairs + s.least - layout) / s.least
	}
	// Pairs cost less than builds, so they take on the noise of processes.
	return min(max(2, needed/DefaultPairs), 4)
}

// enough reports whether a case needs no layout after this one.
func (s schedule) enough(layout int, sides []Timing, linking, timing time.Duration) bool {
	switch {
	case s.pairs > 0:
		return layout == s.least
	case layout%LayoutBlock != 0:
		return false
	case layout < s.least:
		return linking > slowLinks
	case layout >= mostLayouts || linking > linkBudget || timing > layoutBudget:
		return true
	}
	means := stats.GroupMeans(logRatios(sides), sides[0].Layouts)
	// A coarse clock can give each layout the same change, and then only their signs count.
	if means[0] != 0 && stats.StdDev(means) < 1e-12 {
		return layout >= s.signs
	}
	return !tooWide(means)
}

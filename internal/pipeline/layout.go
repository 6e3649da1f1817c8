package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/vary"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/judge/layout"
)

// A LayoutTest is what other layouts showed of a case whose count moved.
type LayoutTest struct {
	Verdict *layout.Verdict // nil if the case could not be tested
	Notes   []string
}

// A trial is the test of one case, while it goes on.
type trial struct {
	outcome  *Outcome
	evidence layout.Evidence
	verdict  layout.Verdict
	missed   error // why the allocator and the string routines are the real ones
	err      error // why the test cannot go on
}

// testLayout recounts both sides of each case that moved in other layouts. A
// case whose move does not survive them is no longer marked as moved.
func (m *measurement) testLayout(ctx context.Context, outcomes []Outcome) []Outcome {
	limits, _ := m.project.Gate(m.spec) // Measure has checked them.
	if m.engine == nil || m.paired.Other.ID == "" {
		return outcomes
	}
	outcomes = clone(outcomes)
	comparisons := m.comparisonsSoFar(outcomes)
	var trials []*trial
	for _, o := range where(outcomes, func(o Outcome) bool { return o.Was != nil }) {
		// Equal seeds on both sides can also settle a case whose repeats vary too much.
		inQuestion := o.Moved || limits.Open(comparisons[o.Now.Target.Name()])
		switch {
		case !inQuestion:
		case o.identical():
			o.Moved = false
		case o.Was.Count.Tree != nil && o.Now.Count.Tree != nil:
			trials = append(trials, newTrial(o, limits))
		}
	}
	lab := &vary.Lab{}
	for pending := trials; len(pending) > 0 && ctx.Err() == nil; {
		m.countBlind(ctx, lab, pending)
		m.countHeaps(ctx, lab, pending)
		pending = slices.DeleteFunc(slices.Clone(pending), func(t *trial) bool { return !t.wantsMore() })
	}
	for _, t := range trials {
		t.outcome.Layout = t.result(ctx)
		if v := t.outcome.Layout.Verdict; v != nil {
			t.outcome.Moved = !v.Only()
		}
	}
	return outcomes
}

func newTrial(o *Outcome, limits *gate.Gate) *trial {
	built := layout.Pair{Was: split(o.Was.Count), Now: split(o.Now.Count)}
	was := o.Was.Count.Instructions()
	// Without a limit, a change is told from none as finely as for the usual one.
	allowed := was / 100
	if limit, limited := limits.Limit(o.Now.Target.ID); limited {
		allowed = limit.Allowed(was)
	}
	return &trial{outcome: o, evidence: layout.Evidence{Built: built, Allowed: allowed}, verdict: layout.Verdict{Variations: layout.FewestVariations}}
}

func split(c count.Count) layout.Parts { return layout.Split(c.Tree, c.Window.Calls) }

func (t *trial) wantsMore() bool { return t.err == nil && len(t.evidence.Blind) < t.verdict.Variations }

// countBlind gives each trial the variations that its verdict asks for, and judges it anew.
// All of the trials have had equally many.
func (m *measurement) countBlind(ctx context.Context, lab *vary.Lab, trials []*trial) {
	done, wanted := len(trials[0].evidence.Blind), trials[0].verdict.Variations
	m.log.Begin("counting in other layouts", 2*len(trials)*(wanted-done))
	var variations []vary.Variation
	for n := done + 1; n <= wanted; n++ {
		variations = append(variations, vary.Blind(n))
	}
	for _, pairs := range m.countVariations(ctx, lab, variations, trials) {
		for i, counted := range pairs {
			t := trials[i]
			t.evidence.Blind = append(t.evidence.Blind, counted.pair)
			t.missed, t.err = cmp.Or(t.missed, counted.missed), cmp.Or(t.err, counted.err)
		}
	}
	for _, t := range trials {
		if t.err == nil {
			t.verdict = layout.Judge(t.evidence)
		}
	}
}

// countHeaps counts with the real allocator in other states, where a verdict asks for that.
func (m *measurement) countHeaps(ctx context.Context, lab *vary.Lab, trials []*trial) {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.err != nil || !t.verdict.WantsHeaps })
	if len(trials) == 0 {
		return
	}
	m.log.Begin("counting in other heaps", 2*len(trials)*len(vary.Heaps()))
	for _, pairs := range m.countVariations(ctx, lab, vary.Heaps(), trials) {
		for i, counted := range pairs {
			if counted.err == nil && counted.missed == nil {
				trials[i].evidence.Heaps = append(trials[i].evidence.Heaps, counted.pair)
			}
		}
	}
	for _, t := range trials {
		t.verdict = layout.Judge(t.evidence)
	}
}

// A variedPair is both sides of a case in one variation.
type variedPair struct {
	pair        layout.Pair
	missed, err error
}

// countVariations returns each variation's pairs, in the order of the trials. The
// jobs go to different variations first, since each process must start Valgrind.
func (m *measurement) countVariations(ctx context.Context, lab *vary.Lab, variations []vary.Variation, trials []*trial) [][]variedPair {
	opts := m.alone()
	// The stand-ins for libc's routines are a few frames deep, and their caller must be seen.
	const leastDepth = 4
	opts.Coarse, opts.Valgrind.Depth = false, max(opts.Valgrind.Depth, leastDepth)
	atOnce := max(1, min(opts.Jobs, len(variations)))
	opts.Jobs, opts.Once, opts.Examine, opts.Done = opts.Jobs/atOnce, true, false, m.log.Step
	pairs := make([][]variedPair, len(variations))
	var pool errgroup.Group
	pool.SetLimit(atOnce)
	for i, v := range variations {
		pool.Go(func() error {
			pairs[i] = m.countVaried(ctx, lab, v, trials, opts)
			return nil
		})
	}
	_ = pool.Wait()
	return pairs
}

func (m *measurement) countVaried(ctx context.Context, lab *vary.Lab, v vary.Variation, trials []*trial, opts count.Options) []variedPair {
	pairs := make([]variedPair, len(trials))
	for _, sharing := range []bool{false, true} {
		opts.Isolate = !sharing
		var chosen []int
		var requests []count.Request
		for i, t := range trials {
			if t.outcome.mayShareProcess() != sharing {
				continue
			}
			chosen = append(chosen, i)
			for _, s := range t.outcome.sides() {
				requests = append(requests, count.Request{Target: s.Target, Window: s.Count.Window, Exact: s.Count.Exact})
			}
		}
		if len(requests) == 0 {
			continue
		}
		counts := lab.Count(ctx, m.engine, v, requests, opts)
		for j, i := range chosen {
			pairs[i] = pairOf(ctx, v, counts[2*j], counts[2*j+1])
		}
	}
	return pairs
}

// mayShareProcess reports whether other cases were shown not to move a case's counts.
func (o *Outcome) mayShareProcess() bool { return o.Now.Count.Independent && !o.swayed }

func pairOf(ctx context.Context, v vary.Variation, was, now vary.Count) variedPair {
	switch {
	case !was.Counted() || !now.Counted():
		return variedPair{err: fmt.Errorf("it could not be counted %s: %w", v.Name, cmp.Or(was.Err, now.Err, ctx.Err()))}
	case (was.Missed == nil) != (now.Missed == nil):
		return variedPair{err: fmt.Errorf("on one side, %w", cmp.Or(was.Missed, now.Missed))}
	}
	return variedPair{pair: layout.Pair{Was: split(was.Count), Now: split(now.Count)}, missed: now.Missed}
}

func (t *trial) result(ctx context.Context) *LayoutTest {
	if err := cmp.Or(ctx.Err(), t.err); err != nil {
		return &LayoutTest{Notes: []string{fmt.Sprintf("not tested for layout: %v", err)}}
	}
	test := &LayoutTest{Verdict: &t.verdict}
	if note := t.verdict.Note(len(t.evidence.Blind), t.outcome.Was.Count.Instructions()); note != "" {
		test.Notes = append(test.Notes, note)
	}
	if t.missed != nil && !t.verdict.Only() {
		test.Notes = append(test.Notes, fmt.Sprintf("the allocator and string routines were not tested for layout: %v", t.missed))
	}
	return test
}

// Package audit finds out whether counts can be trusted as a gate. It recounts
// each case while one thing varies, and says what moved it.
//
// A screen counts every case once in each setting. A difference there is only a
// suspicion, since a case that varies by itself differs in every setting. So a
// suspect is recounted as usual, to learn its own noise, and a setting is blamed
// only if it takes the count beyond that noise twice more.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/vary"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// Options say how an audit counts.
type Options struct {
	Engine   vary.Counter
	Counting count.Options
	Windows  map[backend.Name]count.Window // A case without one lets its count choose.
	Log      backend.Log
}

const (
	noiseRepeats  = 4
	confirmations = 2
)

// A subject is one case, with all that was seen of it.
type subject struct {
	backend.Target
	window    count.Window
	usual     []*sample              // each from a fresh process
	control   *sample                // as usual, but in a process like the screen's
	screened  map[*setting]*sample   // perhaps from a shared process
	recounted map[*setting][]*sample // isolated, unless the setting is an order
	notes     []string
	err       error
}

// A sample is one count, per call.
type sample struct {
	count     float64
	calls     int
	isolated  bool
	functions map[string]float64
}

// A pass counts some cases once in one setting.
type pass struct {
	*setting
	cases  []*subject
	shared bool // cases of a worker that cannot fork may share a process
	keep   func(*subject, *sample)
}

type auditor struct {
	Options
	cases []*subject
	lab   vary.Lab
}

// examine audits the targets. A case that fails has its error in the result; if ctx
// ends there is no result, since a case is not known to be steady until the end.
func examine(ctx context.Context, targets []backend.Target, o Options) ([]Case, error) {
	a := &auditor{Options: o}
	for _, t := range targets {
		a.cases = append(a.cases, &subject{Target: t, window: o.Windows[t.Name()], screened: map[*setting]*sample{}, recounted: map[*setting][]*sample{}})
	}
	a.run(ctx, "counting", asUsual(a.cases))
	// A seed from the clock may change only once a second.
	nextSecond := time.After(time.Second)
	a.run(ctx, "varying", a.screen()...)
	select {
	case <-nextSecond:
	case <-ctx.Done():
	}
	a.run(ctx, "counting again", asUsual(a.where(nil)))

	doubted := a.where(func(c *subject) bool { return c.noisy() || slices.ContainsFunc(settings, c.suspects) })
	a.run(ctx, "measuring noise", slices.Repeat([]pass{asUsual(doubted)}, noiseRepeats)...)
	a.run(ctx, "confirming", slices.Repeat(a.confirm(), confirmations)...)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return a.results(), nil
}

// where returns the cases that have not failed and that want, if not nil, accepts.
func (a *auditor) where(want func(*subject) bool) []*subject {
	return slices.DeleteFunc(slices.Clone(a.cases), func(c *subject) bool { return c.err != nil || want != nil && !want(c) })
}

func asUsual(cases []*subject) pass {
	return pass{setting: usual, cases: cases, keep: func(c *subject, s *sample) { c.usual, c.window.Calls = append(c.usual, s), s.calls }}
}

// screen shares processes, as count does: most cases are steady, and starting
// Valgrind for each in each setting would take most of the time.
func (a *auditor) screen() []pass {
	cases := a.where(nil)
	passes := []pass{{usual, cases, true, func(c *subject, s *sample) {
		c.control = s
		if s.isolated {
			c.usual = append(c.usual, s)
		}
	}}}
	for _, in := range settings {
		if in.cause == Order && len(cases) < 2 {
			continue
		}
		reached := a.where(func(c *subject) bool { return in.variation.Reaches(c.Backend) })
		passes = append(passes, pass{in, reached, true, func(c *subject, s *sample) {
			// The first case of a process had none before it.
			if in.cause != Order || !s.isolated {
				c.screened[in] = s
			}
		}})
	}
	return passes
}

func (a *auditor) confirm() (passes []pass) {
	for _, in := range settings {
		suspected := func(c *subject) bool { return c.suspects(in) }
		suspects := map[*subject]bool{}
		cases := a.where(suspected)
		for _, c := range cases {
			suspects[c] = true
		}
		if in.cause == Order && len(cases) > 0 {
			// Each must follow the same cases as before.
			cases = a.where(func(c *subject) bool {
				return slices.ContainsFunc(cases, func(suspect *subject) bool { return suspect.Backend == c.Backend })
			})
		}
		passes = append(passes, pass{setting: in, cases: cases, keep: func(c *subject, s *sample) {
			if suspects[c] {
				c.recounted[in] = append(c.recounted[in], s)
			}
		}})
	}
	// What drifts with the time of day must show in the usual counts too.
	return append(passes, asUsual(a.where(func(c *subject) bool { return slices.ContainsFunc(settings, c.suspects) })))
}

// run makes the passes, several at once.
func (a *auditor) run(ctx context.Context, what string, passes ...pass) {
	passes = slices.DeleteFunc(passes, func(p pass) bool { return len(p.cases) == 0 })
	if len(passes) == 0 || ctx.Err() != nil {
		return
	}
	steps := 0
	for _, p := range passes {
		steps += len(p.cases)
	}
	a.Log.Begin(what, steps)
	var pool errgroup.Group
	var mu sync.Mutex // guards the subjects
	pool.SetLimit(max(1, a.Counting.Jobs))
	for _, p := range passes {
		opts := a.Counting
		opts.Once, opts.Done, opts.Isolate = true, a.Log.Step, opts.Isolate || !p.shared
		opts.Jobs = max(1, opts.Jobs/len(passes))
		if p.shared {
			opts.Jobs = 1 // so that a case follows the same cases in every pass
		}
		if p.cause == Order {
			opts.Together, opts.Isolate = true, false
		}
		pool.Go(func() error {
			mu.Lock()
			requests, cases := p.requests(p.cases)
			mu.Unlock()
			counts := a.lab.Count(ctx, a.Engine, p.variation, requests, opts)
			mu.Lock()
			defer mu.Unlock()
			for i, count := range counts {
				cases[i].record(p, requests[i].Window.Calls, count)
			}
			return nil
		})
	}
	_ = pool.Wait()
}

func (c *subject) record(p pass, calls int, count vary.Count) {
	switch {
	case c.err != nil, count.Missed != nil:
		return
	case count.Err != nil && p.setting != usual:
		c.err = fmt.Errorf("it was counted as usual, but failed %s: %w", p.describe(calls), count.Err)
		return
	case count.Err != nil:
		c.err = count.Err
		return
	case count.Repeats == 0:
		c.err = errors.New("it was not counted")
		return
	}
	s := &sample{count: count.Events["Ir"], calls: count.Window.Calls, isolated: count.Isolated}
	if len(c.usual) == 0 {
		c.notes = slices.Concat(count.Warnings, count.Notes)
	}
	if len(c.usual) > 0 && s.count == c.usual[0].count {
		s.functions = c.usual[0].functions // thousands of cases need not hold a dozen copies each
	} else {
		s.functions = map[string]float64{}
		for _, f := range count.Tree.Functions(calltree.Options{}) {
			s.functions[f.Name] = float64(f.Self) / float64(count.Window.Calls)
		}
	}
	p.keep(c, s)
}

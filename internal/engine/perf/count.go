package perf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/perfctr"
)

const (
	// With seven, two sides' medians seldom lie further apart than their range by chance.
	repeats = 7
	// leastTime is how long the counted calls take at least, which drowns the noise of the protocol.
	leastTime = 5 * time.Millisecond
	// preparationCap bounds the time that is spent on drowning the noise of a preparation.
	preparationCap = 250 * time.Millisecond
	// passTries is how often a pass is tried while others take the counters away.
	passTries = 3
)

// A tally gathers one request's readings.
type tally struct {
	target  backend.Target
	calls   int
	values  map[string][]float64 // per call, by process
	elapsed []float64            // per call, by the worker's clock
	repeats int
	resets  bool
	err     error
}

// Count counts each request in several fresh processes, one at a time. All
// requests take turns, so that the spread of each shows the drift of the whole
// run, and two sides meet the same noise.
func (e *Engine) Count(ctx context.Context, requests []count.Request, opts count.Options) []count.Count {
	all := e.calibrate(ctx, requests)
	order := slices.Clone(all)
	for step := 0; step < repeats*len(all) && ctx.Err() == nil; step++ {
		if step%len(all) == 0 {
			slices.Reverse(order)
		}
		if c := order[step%len(all)]; c.err == nil {
			if err := e.read(ctx, c); ctx.Err() == nil {
				c.err = err
			}
		}
		if opts.Done != nil && (step+1)%repeats == 0 {
			opts.Done()
		}
	}
	counts := make([]count.Count, len(all))
	for i, c := range all {
		counts[i] = c.summarize(slices.Concat(e.Passes...))
	}
	return counts
}

// calibrate chooses the calls of the requests that leave it open, alike for both sides of a case.
func (e *Engine) calibrate(ctx context.Context, requests []count.Request) (all []*tally) {
	least := map[backend.Name]int{}
	for _, r := range requests {
		c := &tally{target: r.Target, calls: r.Window.Calls, values: map[string][]float64{}}
		all = append(all, c)
		if ctx.Err() != nil {
			continue
		}
		c.err = r.Target.Backend.Countable(ctx)
		if c.err == nil && r.Window.Calls == 0 {
			var calls int
			calls, c.err = e.chooseCalls(ctx, r.Target)
			if name := r.Target.Name(); c.err == nil && (least[name] == 0 || calls < least[name]) {
				least[name] = calls
			}
		}
		if ctx.Err() != nil {
			c.err = nil
		}
	}
	for _, c := range all {
		c.calls = cmp.Or(c.calls, least[c.target.Name()])
	}
	return all
}

func (e *Engine) start(ctx context.Context, t backend.Target, nth int) (*backend.Session, error) {
	// One CPU is one type of core.
	return t.Backend.Start(ctx, []suite.Case{t.Case}, backend.Pinned(e.CPU, nth))
}

func (e *Engine) chooseCalls(ctx context.Context, t backend.Target) (int, error) {
	s, err := e.start(ctx, t, 0)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	preparation, err := preparationOf(s, t.Case)
	if err != nil {
		return 0, err
	}
	pace, err := clock.Calibrate(s, t.Case, countingTarget(preparation))
	return pace.K, err
}

func countingTarget(preparation time.Duration) time.Duration {
	return min(max(leastTime, 2*preparation), preparationCap)
}

// preparationOf returns how long each further command takes besides its calls.
func preparationOf(s *backend.Session, c suite.Case) (time.Duration, error) {
	if !s.Backend().Loop.Prepares {
		return 0, nil
	}
	// The first answer waits for the worker's start, and any may wait for a CPU.
	least := time.Duration(math.MaxInt64)
	for i := range 4 {
		start := time.Now()
		answer, err := s.More(c, 1)
		if err != nil {
			return 0, err
		}
		wall := time.Since(start)
		least = min(least, max(0, wall-time.Duration(answer.Elapsed)))
		if i > 0 && wall > time.Second {
			break
		}
	}
	return least, nil
}

// read adds one process's reading: a long run of calls less a short one, which
// have the same preparation and protocol.
func (e *Engine) read(ctx context.Context, c *tally) error {
	s, err := e.start(ctx, c.target, c.repeats)
	if err != nil {
		return err
	}
	defer s.Close()
	short := max(c.target.Backend.Loop.Fewest, c.calls/10)
	// The second command of a process may still do some things for the first time.
	var answer backend.Answer
	for _, calls := range []int{1, c.calls} {
		answer, err = s.More(c.target.Case, calls)
		if err != nil {
			return err
		}
	}
	c.resets, c.elapsed = answer.Regions > 0, append(c.elapsed, answer.Elapsed/float64(c.calls))
	for _, events := range e.Passes {
		totals, err := e.pass(s, c.target.Case, events, [2]int{short, short + c.calls})
		if errors.Is(err, perfctr.ErrNotCounted) {
			continue
		} else if err != nil {
			return err
		}
		for _, event := range events {
			c.values[event] = append(c.values[event], (float64(totals[1][event])-float64(totals[0][event]))/float64(c.calls))
		}
	}
	c.repeats++
	return nil
}

func (e *Engine) pass(s *backend.Session, c suite.Case, events []string, calls [2]int) (totals [2]map[string]uint64, err error) {
	counters, err := e.Cores.Open(s.Pid(), events)
	if err != nil {
		return totals, sampling.Advise(err)
	}
	defer counters.Close()
	for i := range calls {
		for range passTries {
			totals[i], err = counters.Count(func() error {
				_, err := s.More(c, calls[i])
				return err
			})
			if !errors.Is(err, perfctr.ErrNotCounted) {
				break
			}
		}
		if err != nil {
			break
		}
	}
	return totals, err
}

// summarize never calls a count exact: the real processor's are not, even where repeats agree.
func (c *tally) summarize(events []string) count.Count {
	// Fewer than three, after an interruption, say too little about the spread.
	if c.err != nil || c.repeats < 3 {
		return count.Count{Err: c.err}
	}
	result := count.Count{Window: count.Window{Calls: c.calls}, Repeats: c.repeats, Isolated: true, Events: map[string]float64{}, Spreads: map[string]float64{}}
	for _, event := range events {
		values := c.values[event]
		if len(values) < c.repeats {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s is left out, since its counter ran for the whole time in only %d of %d processes.\n"+
				"Something else, such as another profiler, is using the PMU", event, len(values), c.repeats))
			continue
		}
		median := stats.Median(values)
		if median <= 0 && slices.Contains([]string{"instructions", "cycles", "task-clock"}, event) {
			return count.Count{Err: fmt.Errorf("worker %q took no more %s for %d more calls.\n"+
				"The calls may be lost in the noise (raise --calls) or optimised away, or `calls i n` ignores n", c.target.Backend.Name, event, c.calls)}
		}
		// An event that the calls never cause can come out just below zero.
		result.Events[event], result.Spreads[event] = max(0, median), stats.Range(values)
		if median >= 1000 {
			// Fractions of so large a count are only noise.
			result.Events[event], result.Spreads[event] = math.Round(median), math.Ceil(result.Spreads[event])
		}
	}
	if len(result.Events) == 0 {
		return count.Count{Err: fmt.Errorf("%w.\nSomething else, such as another profiler, is using the PMU; stop it, or use --engine callgrind", perfctr.ErrNotCounted)}
	}
	if c.resets {
		result.Notes = append(result.Notes, "the counts include the case's reset")
		result.Warnings = append(result.Warnings, "the counts include the case's reset, which perf cannot tell from the call; the clock and --engine callgrind leave it out")
	} else if busy := c.values["task-clock"]; len(busy) > 0 && len(c.elapsed) > 0 && slices.Min(busy) > 1.5*stats.Median(c.elapsed) {
		// On one CPU, the calls alone cannot take more of its time than of the clock's.
		result.Warnings = append(result.Warnings, fmt.Sprintf("the counts include work that the worker does not time, as between StopTimer and StartTimer: "+
			"a call takes %.0f ns of CPU time, but %.0f ns by the worker's clock", result.Events["task-clock"], stats.Median(c.elapsed)))
	}
	return result
}

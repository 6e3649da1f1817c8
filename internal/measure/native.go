package measure

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/perfctr"
)

// Native counts cases on the real processor, with perf events.
type Native struct {
	CPU    int
	Cores  perfctr.Cores // of the CPU's type
	Passes [][]string    // the events, in sets that fit on the PMU
}

const (
	// With seven, two sides' medians seldom lie further apart than their range by chance.
	nativeRepeats = 7
	// nativeTarget is how long the counted calls take at least, which drowns the noise of the protocol.
	nativeTarget = 5 * time.Millisecond
	// preparationCap bounds the time that is spent on drowning the noise of a preparation.
	preparationCap = 250 * time.Millisecond
	// passTries is how often a pass is tried while others take the counters away.
	passTries = 3
)

// A nativeCount gathers one request's readings.
type nativeCount struct {
	Request
	values  map[string][]float64 // per call, by process
	elapsed []float64            // per call, by the worker's clock
	repeats int
	resets  bool
	err     error
}

// Count counts each request in several fresh processes, one at a time. All
// requests take turns, so that the spread of each shows the drift of the whole
// run, and two sides meet the same noise. done may be nil.
func (n Native) Count(ctx context.Context, requests []Request, done func()) []Count {
	all := n.calibrate(ctx, requests)
	order := slices.Clone(all)
	for step := 0; step < nativeRepeats*len(all) && ctx.Err() == nil; step++ {
		if step%len(all) == 0 {
			slices.Reverse(order)
		}
		if c := order[step%len(all)]; c.err == nil {
			if err := n.read(ctx, c); ctx.Err() == nil {
				c.err = err
			}
		}
		if done != nil && (step+1)%nativeRepeats == 0 {
			done()
		}
	}
	counts := make([]Count, len(all))
	for i, c := range all {
		counts[i] = c.summarize(slices.Concat(n.Passes...))
	}
	return counts
}

// calibrate chooses the calls of the requests that leave it open, alike for both sides of a case.
func (n Native) calibrate(ctx context.Context, requests []Request) (all []*nativeCount) {
	least := map[[2]string]int{}
	key := func(r Request) [2]string { return [2]string{r.Backend.Name, r.Key()} }
	for _, r := range requests {
		c := &nativeCount{Request: r, values: map[string][]float64{}}
		if all = append(all, c); ctx.Err() != nil {
			continue
		}
		if err := r.Backend.CallsErr(ctx); err != nil {
			c.err = noCalls(err)
		} else if r.Calls == 0 {
			var calls int
			if calls, c.err = n.chooseCalls(ctx, r.Target); c.err == nil && (least[key(r)] == 0 || calls < least[key(r)]) {
				least[key(r)] = calls
			}
		}
		if ctx.Err() != nil {
			c.err = nil
		}
	}
	for _, c := range all {
		if c.Calls == 0 {
			c.Calls = least[key(c.Request)]
		}
	}
	return all
}

func (n Native) start(ctx context.Context, t Target, nth int) (*Session, error) {
	// One CPU is one type of core.
	return t.Backend.Start(ctx, []suite.Case{t.Case}, Pinned(n.CPU, nth))
}

func (n Native) chooseCalls(ctx context.Context, t Target) (int, error) {
	s, err := n.start(ctx, t, 0)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	preparation, err := s.preparation(t.Case)
	if err != nil {
		return 0, err
	}
	pace, err := s.Calibrate(t.Case, countingTarget(preparation))
	return pace.K, err
}

func countingTarget(preparation time.Duration) time.Duration {
	return min(max(nativeTarget, 2*preparation), preparationCap)
}

// preparation returns how long each further command takes besides its calls.
func (s *Session) preparation(c suite.Case) (time.Duration, error) {
	if s.backend.more && !s.backend.Benchmarks {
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
		if least = min(least, max(0, wall-time.Duration(answer.Elapsed))); i > 0 && wall > time.Second {
			break
		}
	}
	return least, nil
}

// read adds one process's reading: a long run of calls less a short one, which
// have the same preparation and protocol.
func (n Native) read(ctx context.Context, c *nativeCount) error {
	s, err := n.start(ctx, c.Target, c.repeats)
	if err != nil {
		return err
	}
	defer s.Close()
	short := max(1, c.Calls/10)
	if c.Backend.Benchmarks {
		// Package testing runs a benchmark once for b.N = 1, and twice for any other.
		short = max(2, short)
	}
	// The second command of a process may still do some things for the first time.
	var answer Answer
	for _, calls := range []int{1, c.Calls} {
		if answer, err = s.More(c.Case, calls); err != nil {
			return err
		}
	}
	c.resets, c.elapsed = answer.Regions > 0, append(c.elapsed, answer.Elapsed/float64(c.Calls))
	for _, events := range n.Passes {
		totals, err := n.pass(s, c.Case, events, [2]int{short, short + c.Calls})
		if errors.Is(err, perfctr.ErrNotCounted) {
			continue
		} else if err != nil {
			return err
		}
		for _, event := range events {
			c.values[event] = append(c.values[event], (float64(totals[1][event])-float64(totals[0][event]))/float64(c.Calls))
		}
	}
	c.repeats++
	return nil
}

func (n Native) pass(s *Session, c suite.Case, events []string, calls [2]int) (totals [2]map[string]uint64, err error) {
	counters, err := n.Cores.Open(s.Pid(), events)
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
func (c *nativeCount) summarize(events []string) Count {
	// Fewer than three, after an interruption, say too little about the spread.
	if c.err != nil || c.repeats < 3 {
		return Count{Err: c.err}
	}
	count := Count{Calls: c.Calls, Repeats: c.repeats, Isolated: true, Events: map[string]float64{}, Spreads: map[string]float64{}}
	for _, event := range events {
		values := c.values[event]
		if len(values) < c.repeats {
			count.Warnings = append(count.Warnings, fmt.Sprintf("%s is left out, since its counter ran for the whole time in only %d of %d processes.\n"+
				"Something else, such as another profiler, is using the PMU", event, len(values), c.repeats))
			continue
		}
		median := stats.Median(values)
		if median <= 0 && slices.Contains([]string{"instructions", "cycles", "task-clock"}, event) {
			return Count{Err: fmt.Errorf("worker %q took no more %s for %d more calls.\n"+
				"The calls may be lost in the noise (raise --calls) or optimised away, or `calls i n` ignores n", c.Backend.Name, event, c.Calls)}
		}
		// An event that the calls never cause can come out just below zero.
		count.Events[event], count.Spreads[event] = max(0, median), stats.Range(values)
		if median >= 1000 {
			// Fractions of so large a count are only noise.
			count.Events[event], count.Spreads[event] = math.Round(median), math.Ceil(count.Spreads[event])
		}
	}
	if len(count.Events) == 0 {
		return Count{Err: fmt.Errorf("%w.\nSomething else, such as another profiler, is using the PMU; stop it, or use --engine callgrind", perfctr.ErrNotCounted)}
	}
	if c.resets {
		count.Notes = append(count.Notes, "the counts include the case's reset")
		count.Warnings = append(count.Warnings, "the counts include the case's reset, which perf cannot tell from the call; the clock and --engine callgrind leave it out")
	} else if busy := c.values["task-clock"]; len(busy) > 0 && len(c.elapsed) > 0 && slices.Min(busy) > 1.5*stats.Median(c.elapsed) {
		// On one CPU, the calls alone cannot take more of its time than of the clock's.
		count.Warnings = append(count.Warnings, fmt.Sprintf("the counts include work that the worker does not time, as between StopTimer and StartTimer: "+
			"a call takes %.0f ns of CPU time, but %.0f ns by the worker's clock", count.Events["task-clock"], stats.Median(c.elapsed)))
	}
	return count
}

package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/store"
)

// A suspect is a difference that may come from where data lies.
type suspect struct {
	index        int // of its comparison
	counted      Outcome
	stringChange float64 // the part of the difference that is in string routines
}

const untestedSaved = "not tested: a saved run cannot be counted again; --baseline can"

// savedLayoutNotes does for a comparison without profiles what it can: name the suspicion.
func savedLayoutNotes(c store.Comparison) []string {
	other := func(f store.FunctionChange) bool {
		return !explain.IsStringRoutine(f.Name) || f.CallsWas == nil || f.CallsNow == nil || *f.CallsWas != *f.CallsNow
	}
	if len(c.Functions) == 0 || slices.ContainsFunc(c.Functions, other) {
		return nil
	}
	return []string{explain.AllLayout, untestedSaved}
}

func noted(c store.Comparison, format string, args ...any) store.Comparison {
	c.Notes = append(slices.Clip(c.Notes), fmt.Sprintf(format, args...))
	return c
}

// testLayout recounts the suspects with string routines that do not care where
// data lies. What then vanishes from a difference was layout.
func (m *measurement) testLayout(ctx context.Context, comparisons []store.Comparison, suspects []suspect) []store.Comparison {
	comparisons = slices.Clone(comparisons)
	var testable []suspect
	var requests []count.Request
	for _, s := range suspects {
		switch o := s.counted; {
		case o.Was == nil:
			comparisons[s.index] = noted(comparisons[s.index], untestedSaved)
		case !o.Was.Count.Exact || !o.Now.Count.Exact:
			comparisons[s.index] = noted(comparisons[s.index], "not tested: that takes exact counts")
		default:
			testable = append(testable, s)
			for _, side := range o.sides() {
				requests = append(requests, count.Request{Target: side.Target, Window: side.Count.Window})
			}
		}
	}
	if len(testable) == 0 {
		return comparisons
	}
	env, err := count.BlindEnv(ctx)
	if err != nil {
		for _, s := range testable {
			comparisons[s.index] = noted(comparisons[s.index], "not tested: that takes a C compiler (%v)", err)
		}
		return comparisons
	}
	opts := m.spec.Count.Options
	opts.Isolate, opts.Examine, opts.Env = true, false, env
	counts := m.counts(ctx, "testing for data layout", requests, opts)
	for i, s := range testable {
		comparisons[s.index] = s.judge(comparisons[s.index], counts[2*i], counts[2*i+1])
	}
	return comparisons
}

func (s suspect) judge(c store.Comparison, was, now count.Count) store.Comparison {
	const tested = "tested with routines that ignore alignment: "
	event := c.Event()
	change := c.Counts[event]
	if !was.Counted() || !now.Counted() || was.Events[event] == change.Was && now.Events[event] == change.Now {
		return noted(c, "not tested: the worker's string routines cannot be replaced, as in a static build")
	}
	blind, rest := now.Events[event]-was.Events[event], change.Now-change.Was-s.stringChange
	equal := func(a, b float64) bool { return math.Abs(a-b)*float64(now.Window.Calls) < 0.5 }
	if !equal(blind, rest) {
		return noted(c, tested+"the sides differ by %s, so it is not only layout", explain.Signed(blind))
	}
	c.Layout, c.LayoutOnly = s.stringChange, equal(rest, 0)
	if c.LayoutOnly {
		return noted(c, tested+"both sides count the same, so it is only layout, and passes any limit")
	}
	return noted(c, tested+"only the other %s remains, so that part is layout, and no limit counts it as a rise", explain.Signed(rest))
}

package job

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/store"
)

// A suspect is a difference that may come from where data lies.
type suspect struct {
	comparison *store.Comparison
	counted    Outcome
	result     *explain.Result
}

func (s suspect) note(format string, args ...any) {
	s.comparison.Notes = append(s.comparison.Notes, fmt.Sprintf(format, args...))
}

const untestedSaved = "not tested: a saved run cannot be counted again; --baseline can"

// noteSavedLayout does for a comparison without profiles what it can: name the suspicion.
func noteSavedLayout(c *store.Comparison) {
	other := func(f store.FunctionChange) bool {
		return !explain.IsStringRoutine(f.Name) || f.CallsWas == nil || f.CallsNow == nil || *f.CallsWas != *f.CallsNow
	}
	if len(c.Functions) > 0 && !slices.ContainsFunc(c.Functions, other) {
		c.Notes = append(c.Notes, explain.AllLayout, untestedSaved)
	}
}

// testLayout recounts the suspects with string routines that do not care where
// data lies. What then vanishes from a difference was layout.
func (m *measurement) testLayout(ctx context.Context, suspects []suspect) {
	suspects = slices.DeleteFunc(suspects, func(s suspect) bool {
		switch o := s.counted; {
		case o.Was == nil:
			s.note(untestedSaved)
		case !o.Was.Exact || !o.Now.Exact:
			s.note("not tested: that takes exact counts")
		default:
			return false
		}
		return true
	})
	if len(suspects) == 0 {
		return
	}
	env, err := measure.BlindEnv(ctx)
	if err != nil {
		for _, s := range suspects {
			s.note("not tested: that takes a C compiler (%v)", err)
		}
		return
	}
	var sides []*Side
	for _, s := range suspects {
		for _, side := range s.counted.sides() {
			sides = append(sides, &Side{Target: side.Target, Count: measure.Count{Calls: side.Calls}})
		}
	}
	opts := m.Counting
	opts.Isolate, opts.Examine, opts.Env = true, false, env
	m.countSides(ctx, "testing for data layout", sides, opts)
	for i, s := range suspects {
		s.judge(sides[2*i], sides[2*i+1])
	}
}

func (s suspect) judge(was, now *Side) {
	const tested = "tested with routines that ignore alignment: "
	if !was.Counted() || !now.Counted() || was.Events["Ir"] == s.counted.Was.Events["Ir"] && now.Events["Ir"] == s.counted.Now.Events["Ir"] {
		s.note("not tested: the worker's string routines cannot be replaced, as in a static build")
		return
	}
	count := s.comparison.Counts["Ir"]
	blind, rest := now.Events["Ir"]-was.Events["Ir"], count.Now-count.Was-s.result.StringChange
	switch equal := func(a, b float64) bool { return math.Abs(a-b)*float64(now.Calls) < 0.5 }; {
	case !equal(blind, rest):
		s.note(tested+"the sides differ by %s, so it is not only layout", explain.Signed(blind))
	case equal(rest, 0):
		s.comparison.Layout, s.comparison.LayoutOnly = s.result.StringChange, true
		s.note(tested + "both sides count the same, so it is only layout, and passes any limit")
	default:
		s.comparison.Layout = s.result.StringChange
		s.note(tested+"only the other %s remains, so that part is layout, and no limit counts it as a rise", explain.Signed(rest))
	}
}

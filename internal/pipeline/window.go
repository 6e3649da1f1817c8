package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/format"
)

// This file decides which calls of a case are counted.

const (
	// surveyCases is how many cases make a run a survey, if it neither compares nor keeps them.
	surveyCases = 32
	// surveyBudget is the instructions that all the looks of a survey share.
	surveyBudget = 2 * 100_000_000
)

// survey reports whether the run only gives an overview of many cases. No verdict
// will rest on it, so it does not pay for a whole long run of each.
func (m *measurement) survey() bool {
	return m.engine != nil && len(m.paired.Pairs) >= surveyCases && m.paired.Other.ID == "" && !m.spec.Count.Thorough && !m.spec.Count.Options.Isolate
}

// askedWindow returns the window that the user or a saved run has set for a
// case, and whether a count must keep to it even if it proves too short.
func (m *measurement) askedWindow(t backend.Target) (w count.Window, binding bool) {
	if asked := m.spec.Count.Window; asked.Calls > 0 {
		return asked, true
	}
	if calls, set := m.project.Suite.CallsOf(t.ID); set {
		return count.Window{Calls: calls}, true
	}
	saved := m.saved[t.Name()]
	if saved.Calls == 0 || m.paired.Other.Saved.Engine != m.engine.Name() {
		return count.Window{}, false
	}
	// A count that was shown to be steady stands for a long window too.
	steady := saved.Steady != nil && *saved.Steady && !saved.LongRun
	return count.Window{WarmUp: saved.WarmUp, Calls: saved.Calls, Long: saved.LongRun}, !steady
}

func (m *measurement) firstRequest(o *Outcome, s *Side) (count.Request, bool) {
	w, _ := m.askedWindow(s.Target)
	request := count.Request{Window: w, Look: count.FullLook}
	_, chosen := m.project.Suite.CallsOf(s.Target.ID)
	switch {
	case w.Long || (chosen || m.spec.Count.Window.Calls > 0) && !m.spec.Count.Options.Examine:
		request.Look = count.Look{}
	case m.survey():
		request.Look.Instructions = surveyBudget / int64(len(m.paired.Pairs))
	}
	return request, true
}

// aloneRequest counts a side again, over the window that it has if that is long.
func (m *measurement) aloneRequest(s *Side) count.Request {
	if s.Count.Window.Long {
		return count.Request{Window: s.Count.Window}
	}
	w, _ := m.askedWindow(s.Target)
	return count.Request{Window: w}
}

// lookFully follows a case for the whole of a long run, if a shorter look has shown a drift.
func (m *measurement) lookFully(ctx context.Context, outcomes []*Outcome) {
	m.look(ctx, "looking further", outcomes, count.FullLook, func(s *Side) bool { return s.Count.Unsteady() && !s.Count.Course.Whole() })
}

// look gives the counted sides that want accepts a new course, and leaves their counts alone.
func (m *measurement) look(ctx context.Context, what string, outcomes []*Outcome, look count.Look, want func(*Side) bool) {
	var sides []*Side
	var requests []count.Request
	for _, o := range outcomes {
		for _, s := range o.sides() {
			if s.Counted() && want(s) {
				sides, requests = append(sides, s), append(requests, count.Request{Target: s.Target, Look: look, Exact: s.Count.Exact})
			}
		}
	}
	opts := m.alone()
	opts.Once, opts.Flat = true, true
	for i, looked := range m.counts(ctx, what, requests, opts) {
		sides[i].Count.Course = cmp.Or(looked.Course, sides[i].Count.Course)
	}
}

// alignWindows counts again the sides that are not on their case's common window.
func (m *measurement) alignWindows(ctx context.Context, outcomes []*Outcome) {
	common := map[*Outcome]count.Window{}
	for _, o := range outcomes {
		if w, differs := m.commonWindow(o); differs {
			common[o] = w
		}
	}
	m.recount(ctx, "counting the same calls", outcomes, m.alone(), func(o *Outcome, s *Side) (count.Request, bool) {
		w, differs := common[o]
		return count.Request{Window: w}, differs && s.Counted() && s.Count.Window != w
	})
}

// commonWindow returns the window that both sides of a case must have, unless they need none.
func (m *measurement) commonWindow(o *Outcome) (count.Window, bool) {
	var counts []count.Count
	_, binding := m.askedWindow(o.Now.Target)
	for _, s := range o.sides() {
		if c := s.Count; c.Counted() {
			if binding {
				c.Course = nil
			}
			counts = append(counts, c)
		}
	}
	if len(counts) == 0 {
		return count.Window{}, false
	}
	w := count.Common(counts...)
	// Equal counts that each stand for the long run would be equal over any window.
	unsure := func(c count.Count) bool { return !c.Steady() || c.Instructions() != counts[0].Instructions() }
	return w, w.Long || slices.ContainsFunc(counts, unsure)
}

// surveyNotes says so if some cases of a survey were not followed for a whole long run.
func surveyNotes(outcomes []Outcome) []string {
	short := where(outcomes, func(o Outcome) bool {
		return o.Now.Counted() && o.Now.Count.Course != nil && !o.Now.Count.Course.Whole()
	})
	if len(short) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Not shown to be steady: %s, whose cost did not drift in a short run. A comparison, --save or --isolate follows each through a long one.",
		format.Plural(len(short), "case"))}
}

package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/engine/check"
	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/store"
)

// check runs each case once for its result, if the spec asks for that.
func (m *measurement) check(ctx context.Context, outcomes []Outcome) ([]Outcome, error) {
	switch m.spec.Check {
	case NoCheck:
		return m.compareOutputs(ctx, outcomes), nil
	case CheckSides:
		outcomes, err := m.checkSides(ctx, outcomes)
		return m.compareOutputs(ctx, outcomes), err
	}
	return m.checkBackends(ctx, outcomes), nil
}

// checkSides fails if today's side does, since nothing would then be worth measuring.
func (m *measurement) checkSides(ctx context.Context, outcomes []Outcome) ([]Outcome, error) {
	outcomes = clone(outcomes)
	for _, o := range where(outcomes, every) {
		now, err := check.Result(ctx, o.Now.Target)
		if err != nil {
			return nil, err
		}
		o.Now.Result = now
		if now != nil && o.Was != nil && !o.Now.Target.Backend.Loop.Whole {
			o.Was.Result, _ = check.Result(ctx, o.Was.Target)
			m.warnOfDifference(o.Was.Result, now)
		}
	}
	return outcomes, nil
}

func (m *measurement) warnOfDifference(was, now json.RawMessage) {
	if excerpts := difference(was, now); excerpts != "" {
		m.log.Warn("the two sides give different results, so they may not do the same work:%s", excerpts)
	}
}

// difference returns lines that show where two results differ, or "" if they agree or one is missing.
func difference(was, now json.RawMessage) string {
	x, errX := agree.Parse(was)
	y, errY := agree.Parse(now)
	if errX != nil || errY != nil {
		return ""
	}
	d := agree.Compare(x, y).Difference
	if d == nil {
		return ""
	}
	before, after := agree.Excerpts(d.A, d.B)
	return fmt.Sprintf("\n  was %s\n  now %s", before, after)
}

// compareOutputs warns where the two sides of a whole run print different things.
// A run that fails is left for the count to report.
func (m *measurement) compareOutputs(ctx context.Context, outcomes []Outcome) []Outcome {
	outcomes = clone(outcomes)
	for _, o := range where(outcomes, func(o Outcome) bool { return o.Was != nil && o.Now.Target.Backend.Loop.Whole }) {
		now, _ := check.Result(ctx, o.Now.Target)
		was, _ := check.Result(ctx, o.Was.Target)
		excerpts := difference(was, now)
		if excerpts == "" {
			continue
		}
		again, _ := check.Result(ctx, o.Now.Target)
		if difference(now, again) != "" {
			o.Now.Notes = append(slices.Clip(o.Now.Notes), "its output differs from run to run, so the two sides' outputs are not compared")
			continue
		}
		o.Now.Warnings = append(slices.Clip(o.Now.Warnings), "the two sides print different output, so they may not do the same work:"+excerpts)
	}
	return outcomes
}

func (m *measurement) checkBackends(ctx context.Context, outcomes []Outcome) []Outcome {
	outcomes = clone(outcomes)
	var rows [][]check.Subject
	var sides []*Side
	for i, o := range where(outcomes, every) {
		if i == 0 || o.Now.Target.Key() != outcomes[i-1].Now.Target.Key() {
			rows = append(rows, nil)
		}
		for _, s := range slices.Backward(o.sides()) {
			rows[len(rows)-1] = append(rows[len(rows)-1], check.Subject{Target: s.Target, Baseline: s.Baseline})
			sides = append(sides, s)
		}
	}
	// Timing takes minutes, and the user may not want to wait for it now.
	told := m.spec.Clock.Cases == NoCases || m.spec.Check == RequireAgreement
	disagrees := func(row int) {
		if !told {
			m.log.Note("backends disagree on %s. Timing goes on; --check-only shows the results sooner", rows[row][0].Target.Key())
		}
		told = true
	}
	for i, checked := range slices.Concat(check.Rows(ctx, rows, m.log, disagrees)...) {
		sides[i].Checked, sides[i].Err = checked, checked.Err
	}
	return outcomes
}

// unsound reports whether a side of an outcome failed its check, or disagrees with another.
func unsound(o Outcome) bool {
	return slices.ContainsFunc(o.sides(), func(s *Side) bool {
		return s.Err != nil && !s.unsupported() || s.Checked.Check != nil && s.Checked.Check.Status == store.Disagrees
	})
}

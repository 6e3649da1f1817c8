package pipeline

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/attrib/attrib/internal/engine/check"
	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/store"
)

// check runs each case once for its result, if the spec asks for that.
func (m *measurement) check(ctx context.Context, outcomes []Outcome) ([]Outcome, error) {
	switch m.spec.Check {
	case NoCheck:
		return outcomes, nil
	case CheckSides:
		return m.checkSides(ctx, outcomes)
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
		if now != nil && o.Was != nil {
			o.Was.Result, _ = check.Result(ctx, o.Was.Target)
			m.warnOfDifference(o.Was.Result, now)
		}
	}
	return outcomes, nil
}

func (m *measurement) warnOfDifference(was, now json.RawMessage) {
	x, errX := agree.Parse(was)
	y, errY := agree.Parse(now)
	if errX != nil || errY != nil {
		return
	}
	if d := agree.Compare(x, y).Difference; d != nil {
		before, after := agree.Excerpts(d.A, d.B)
		m.log.Warn("the two sides give different results, so they may not do the same work:\n  was %s\n  now %s", before, after)
	}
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

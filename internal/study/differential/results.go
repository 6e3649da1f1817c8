package differential

import (
	"context"
	"errors"
	"fmt"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// results adds what one worker's two builds answer to check. now[i] and
// was[i] are the same case. step is called after each.
func (o *Outcome) results(ctx context.Context, was, now []backend.Target, step func()) {
	name := now[0].Backend.Name
	var sessions [2]*backend.Session
	for side, targets := range [][]backend.Target{was, now} {
		var cases []suite.Case
		for _, t := range targets {
			cases = append(cases, t.Case)
		}
		if targets[0].Backend.LacksCheck(ctx) {
			o.Notes = append(o.Notes, name+" has no check command, so it was not compared")
			return
		}
		session, err := targets[0].Backend.Start(ctx, cases, backend.Placement{})
		if err != nil {
			o.Errors = append(o.Errors, err.Error())
			return
		}
		defer session.Close()
		sessions[side] = session
	}
	silent := 0
	for i, t := range now {
		a, errWas := checkResult(sessions[0], was[i].Case, "at the reference")
		b, errNow := checkResult(sessions[1], t.Case, "in the working tree")
		_, op, _ := t.Parts()
		if op == "" {
			op = t.ID
		}
		switch {
		case ctx.Err() != nil:
			return
		case errWas != nil || errNow != nil:
			o.Errors = append(o.Errors, fmt.Sprintf("%s (%s): %v", t.Key(), name, errors.Join(errWas, errNow)))
		case a == nil:
			silent++
		case b == nil:
			if o.Count(name, op, true) {
				o.Show(name, t.Key(), new("a result"), new("none"))
			}
		default:
			if d := agree.Identical(*a, *b); o.Count(name, op, d != nil) {
				where := t.Key()
				if d.Path != "" {
					where += " at " + d.Path
				}
				o.Show(name, where, &d.A, &d.B)
			}
		}
		step()
	}
	if silent > 0 {
		o.Notes = append(o.Notes, fmt.Sprintf("not compared: %d of %s's cases, which give no result at the reference", silent, name))
	}
}

// checkResult is nil if the worker has none to give.
func checkResult(s *backend.Session, c suite.Case, side string) (*agree.Result, error) {
	checked, err := s.Check(c)
	if errors.Is(err, worker.ErrUnsupported) || err == nil && string(checked.Result) == "null" {
		return nil, nil
	}
	var r agree.Result
	if err == nil {
		r, err = agree.Parse(checked.Result)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", side, err)
	}
	return &r, nil
}

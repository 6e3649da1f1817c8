package memory

import (
	"errors"

	"github.com/attrib/attrib/internal/engine/clock"
)

// fillFromGo takes the figures that Go's runtime keeps, which a worker reports only in a native run.
func (p *process) fillFromGo(r *reading, j *job) error {
	n, err := p.warmUpGo(j)
	if err != nil {
		return err
	}
	answer, err := p.session.More(j.Target.Case, n)
	if err != nil {
		return err
	}
	r.amounts = answer.Amounts(n)
	if len(r.amounts) == 0 {
		return errors.New("the worker does not report what Go's runtime has counted; the Go kit does")
	}
	r.missing[peak] = "Go's collector decides when memory is freed"
	return nil
}

// warmUpGo prepares a case, and returns how many calls to make.
func (p *process) warmUpGo(j *job) (int, error) {
	if !p.backend.Loop.TimesSetUp {
		_, err := p.session.Calls(j.Target.Case, max(1, j.WarmUp))
		return j.Calls, err
	}
	// As under go test, a benchmark's set-up may be in the figures until enough calls drown it.
	if j.pace == 0 {
		pace, err := clock.Calibrate(p.session, j.Target.Case, 0)
		j.pace = pace.K
		return j.pace, err
	}
	// The number of calls follows the clock, so a figure that depends on it must not pass for exact.
	_, err := p.session.Calls(j.Target.Case, 1)
	return j.pace + j.pace*len(j.readings)/2, err
}

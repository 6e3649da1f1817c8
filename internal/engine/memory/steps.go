package memory

import (
	"errors"
	"slices"
)

// Nothing marks where one call of a loop ends and the next begins, and a peak is
// that of one call. A command for each call would cost too much, so the calls
// are made in steps, and only a step that may hide the peak is divided further.

const (
	// stepParts is how many steps take the place of one.
	stepParts = 32
	// mostSteps take about half a second.
	mostSteps = 5000
)

// errFiner asks for a case to be read again, with the steps that its job now has.
var errFiner = errors.New("the calls need finer steps")

// goOn is for a worker that can make more calls on the state that the warm-up left.
func (p *process) goOn(r *reading, j *job) error {
	c := j.Target.Case
	if j.steps == nil {
		j.steps = firstSteps(j.Calls, p.backend.Loop.Whole)
	}
	warmUp, err := p.session.Calls(c, max(1, j.WarmUp))
	if err != nil {
		return err
	}
	var made []timed
	for _, n := range j.steps {
		stretches, _, err := p.command(p.session.More, c, n, warmUp.Regions > 0)
		if errors.Is(err, errNoCut) && n > 1 && j.Calls <= mostSteps {
			j.steps = firstSteps(j.Calls, true)
			return errFiner
		}
		if err != nil {
			return err
		}
		r.add(stretches)
		if len(stretches) == n {
			// Each of its calls has been seen alone.
			stretches[0] = timed{calls: n}
		}
		made = append(made, stretches[0])
	}
	switch finer := finerSteps(made, r.first, r.highest.high); {
	case len(finer) > mostSteps:
		r.highest = timed{}
	case len(finer) > len(j.steps):
		j.steps = finer
		return errFiner
	}
	if p.stacks && p.tellsLeaks() {
		return p.findLeaks(r, j)
	}
	return nil
}

func firstSteps(calls int, singly bool) []int {
	if singly || calls == 1 {
		return slices.Repeat([]int{1}, calls)
	}
	return []int{1, calls - 1}
}

// finerSteps returns the calls of the steps that were made, with each step
// divided that may hold a call with a higher peak than is known.
func finerSteps(made []timed, first timed, highest int64) (steps []int) {
	for _, step := range made {
		// No call can have risen by more than its step's whole range, or than its step allocated.
		if min(step.high-step.low, step.bytes) <= highest || standsForAll(first, step) {
			steps = append(steps, step.calls)
			continue
		}
		parts := min(step.calls, stepParts)
		for i := range parts {
			steps = append(steps, (step.calls+i)/parts)
		}
	}
	return steps
}

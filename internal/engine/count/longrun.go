package count

import "github.com/attrib/attrib/internal/suite"

// This file holds what Subtraction does over long runs. A worker that has the
// command more goes on from call to call. Any other starts anew in each command,
// so a run up to the window's start is taken from one up to its end.

// subtractLong reads a long window.
func (p *Process) subtractLong(of suite.Case, w Window, first *stretch, r *Reading) error {
	r.WarmUp, r.Calls = w.WarmUp, w.Calls
	// Where commands start anew, this still takes whatever outlives a set-up to its late state.
	if _, err := p.stretch(of, w.WarmUp, p.Session.More); err != nil {
		return err
	}
	m := w.WarmUp
	if p.Backend.Can.More {
		m = 1
	}
	short, err := p.stretch(of, m, p.Session.More)
	if err != nil {
		return err
	}
	long, err := p.stretch(of, m+w.Calls, p.Session.More)
	if err != nil {
		return err
	}
	// Without the clock's cuts, the answers differ by a few digits. That is little
	// beside so many calls, while rare work would look just like it.
	part := (*stretch).whole
	if short.clocked && long.clocked && long.instructions() > short.instructions() {
		part = (*stretch).timed
	}
	r.Tree, err = p.subtract(short, long, part, r)
	if err != nil {
		return err
	}
	return p.finishSubtracted(of, first, long.regions-short.regions, r)
}

// Walk measures each stride against a run of two calls, which has the same cost beyond its calls.
func (*Subtraction) Walk(p *Process, of suite.Case, r *Reading) (Walk, error) {
	if r.Calls < UsualCalls && !p.Options.Examine {
		// Calls this costly have used up the budget.
		return Walk{}, nil
	}
	// The first of these may follow a new set-up.
	var one, base *stretch
	for _, n := range []int{1, 1, 2} {
		s, err := p.stretch(of, n, p.Session.More)
		if err != nil {
			return Walk{}, err
		}
		one, base = base, s
	}
	early := float64(Instructions(r.Tree)) / float64(r.Calls)
	// Calls that are timed one by one each have a cost beyond themselves too.
	perRegion := 0.0
	if base.regions > 0 {
		perRegion = float64(base.instructions()-one.instructions()) - early
	}
	walk := Walk{From: base.calls, Effort: base.effort() - one.effort(), Restarts: !p.Backend.Can.More}
	walk.Stride = func(from, to int) (Stretch, error) {
		long, err := p.stretch(of, base.calls+to-from, p.Session.More)
		if err != nil {
			return Stretch{}, err
		}
		more, err := p.excess(base, long)
		n := float64(to - from)
		stretch := Stretch{Cost: more/n - perRegion, Effort: (long.effort() - base.effort()) / n}
		if walk.Restarts {
			base = long
		}
		return stretch, err
	}
	return walk, nil
}

// excess returns the instructions by which a long stretch exceeds a short one.
func (p *Process) excess(short, long *stretch) (float64, error) {
	timed := short.clocked && long.clocked && long.instructions() != short.instructions()
	if timed && !managed(p.Backend) {
		return float64(long.instructions() - short.instructions()), nil
	}
	part := (*stretch).whole
	if timed {
		part = (*stretch).timed
	}
	tree, err := p.subtract(short, long, part, &Reading{})
	if err != nil {
		return 0, err
	}
	return float64(Instructions(tree)), nil
}

// effort returns what a stretch took to run, as in Stretch.
func (s *stretch) effort() float64 {
	effort := dumpEffort * int64(len(s.dumps))
	for _, dump := range s.dumps {
		total, _ := statedTotal(dump)
		effort += total
	}
	return float64(effort)
}

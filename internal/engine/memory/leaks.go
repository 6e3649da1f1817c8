package memory

// tellsLeaks is false where memory is rightly left behind: for a collector that
// is off during the calls, or for the end of a process.
func (p *process) tellsLeaks() bool { return !p.backend.Can.Interpreted && !p.backend.Loop.Whole }

// findLeaks makes further calls, and enters the stacks whose live bytes rose
// in both of two rounds. A buffer that each call
// replaces is live after every call, but does not rise.
func (p *process) findLeaks(r *reading, j *job) error {
	r.leaks = map[stack]int64{}
	if r.total.net <= 0 {
		return nil
	}
	var live [3]map[stack]int64
	for i := range live {
		if i > 0 {
			if err := p.moreWithStacks(j, i*j.Calls); err != nil {
				return err
			}
		}
		sites, _, err := p.ledger.sites(0)
		if err != nil {
			return err
		}
		live[i] = map[stack]int64{}
		for _, s := range sites {
			live[i][s.stack] += s.live
		}
	}
	for s := range r.total.stacks {
		// The second round is twice as long, so that an array that doubles grows in it too.
		if live[1][s] > live[0][s] && live[2][s] > live[1][s] {
			r.leaks[s] = (live[2][s] - live[0][s]) / 3
		}
	}
	return nil
}

func (p *process) moreWithStacks(j *job, n int) error {
	if err := p.ledger.turn(wantStacks); err != nil {
		return err
	}
	if _, err := p.session.More(j.Target.Case, n); err != nil {
		return err
	}
	_, err := p.ledger.segments()
	return err
}

// keptBy returns the stacks of which a longer command left more than a shorter one, given their difference.
func keptBy(difference timed) map[stack]int64 {
	leaks := map[stack]int64{}
	for s, c := range difference.stacks {
		if c.kept > 0 {
			leaks[s] = c.kept
		}
	}
	return leaks
}

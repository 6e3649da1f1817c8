package memory

// A cost is one stack's part in some calls. peak is its bytes at the calls' peak,
// and kept those that were still live after the command.
type cost struct{ allocs, bytes, peak, kept int64 }

// A timed is what some calls allocated.
type timed struct {
	tally
	calls  int
	stacks map[stack]cost // nil unless stacks are recorded
}

// sum returns the tally of segments that follow one another.
func sum(segments []Segment) (t tally) {
	for _, s := range segments {
		t = t.then(s.tally)
	}
	return t
}

// newTimed sums a stretch. If it has several processes, its high is that of the
// largest, since how they overlap is a matter of chance.
func newTimed(s Stretch, sites map[int][]site) timed {
	t := timed{calls: s.Calls}
	byProcess := map[uint32]tally{}
	top := -1 // the segment in which the high was reached
	for i, segment := range s.Segments {
		if segment.Mark == StartMark {
			delete(byProcess, segment.Process)
		}
		own := byProcess[segment.Process].then(segment.tally)
		byProcess[segment.Process] = own
		high, low := max(t.high, own.high), min(t.low, own.low)
		if high > t.high {
			top = i
		}
		t.tally = t.then(segment.tally)
		t.high, t.low = high, low
	}
	if sites == nil {
		return t
	}
	t.stacks = map[stack]cost{}
	for i, segment := range s.Segments {
		for _, site := range sites[segment.index] {
			c := t.stacks[site.stack]
			c.allocs += site.allocs
			c.bytes += site.bytes
			c.kept += site.live
			if i == top {
				c.peak += site.liveAt(segment.tally.high)
			}
			t.stacks[site.stack] = c
		}
	}
	return t
}

// without takes away what a kit allocates at the start of each stretch, and holds to its end.
func (t timed) without(fixed timed) timed {
	t = t.plus(fixed, -1)
	// The low may have been before the kit's block, so this errs towards a wider range.
	t.high, t.low = max(0, t.high-fixed.net), t.low-fixed.net
	t.calls += fixed.calls
	return t
}

// plus adds a multiple of u's sums to t's. It leaves t's high and low as they are.
func (t timed) plus(u timed, times int64) timed {
	t.allocs += times * u.allocs
	t.bytes += times * u.bytes
	t.net += times * u.net
	t.maps += times * u.maps
	t.calls += int(times) * u.calls
	if u.stacks == nil {
		return t
	}
	stacks := make(map[stack]cost, len(t.stacks))
	for s, c := range t.stacks {
		stacks[s] = c
	}
	for s, c := range u.stacks {
		own := stacks[s]
		stacks[s] = cost{own.allocs + times*c.allocs, own.bytes + times*c.bytes, own.peak + times*c.peak, own.kept + times*c.kept}
	}
	t.stacks = stacks
	return t
}

package memory

import (
	"errors"
	"maps"

	"github.com/attrib/attrib/internal/backend"
)

// A reading is what one process says of a case.
type reading struct {
	amounts  map[string]float64
	missing  map[string]string
	isolated bool
	kept     float64

	total   timed // all the calls, as the hook saw them
	first   timed // the first of them
	highest timed // the call with the highest peak, if that is known
	// leaks holds the bytes that each stack keeps in as many calls as total has.
	leaks map[stack]int64
}

var errNotGrowing = errors.New("more calls allocated less, so the worker's own allocations cannot be taken away")

const noPeakOfUnevenCalls = "the calls differ from one another, and cannot all be made one at a time"

// fill makes a job's calls, and enters their figures.
func (p *process) fill(r *reading, j *job) (err error) {
	switch {
	case p.backend.Runtime == backend.GoRuntime:
		return p.fillFromGo(r, j)
	case p.backend.Can.More:
		err = p.goOn(r, j)
	default:
		err = p.subtract(r, j)
	}
	if err != nil {
		return err
	}
	calls := float64(r.total.calls)
	seen := map[string]float64{allocs: float64(r.total.allocs) / calls, size: float64(r.total.bytes) / calls}
	if r.highest.calls > 0 {
		seen[peak] = float64(r.highest.high)
	} else {
		r.missing[peak] = noPeakOfUnevenCalls
	}
	if p.tellsLeaks() {
		r.kept = float64(r.total.net) / calls
	}
	if len(r.amounts) > 0 {
		// A peak of the hook's bytes would not go with the runtime's.
		delete(seen, peak)
		r.missing[peak] = "the runtime's collector decides when memory is freed"
	}
	if p.backend.Can.Kit && p.backend.Can.Interpreted {
		// Such a kit knows only how far its heap grew, which leaves out whatever a call frees or resizes.
		delete(r.amounts, size)
	}
	maps.Copy(seen, r.amounts)
	r.amounts = seen
	return nil
}

// add enters stretches that hold nothing but calls.
func (r *reading) add(stretches []timed) {
	for _, s := range stretches {
		if r.total.calls == 0 {
			r.first = s
		}
		r.total = r.total.plus(s, 1)
		if s.calls == 1 && (r.highest.calls == 0 || s.high > r.highest.high) {
			r.highest = s
		}
	}
}

// subtract is for a worker that prepares the case in each command. It takes the
// warm-up's calls from a command that goes on to the counted ones.
func (p *process) subtract(r *reading, j *job) error {
	c, warmUp := j.Target.Case, max(1, j.WarmUp)
	// What a process sets up on first use must be in neither of the two.
	if _, err := p.session.Calls(c, 1); err != nil {
		return err
	}
	if err := p.seesStart(); err != nil {
		return err
	}
	short, shortAnswer, err := p.command(p.session.Calls, c, warmUp, false)
	if err != nil {
		return err
	}
	long, longAnswer, err := p.command(p.session.Calls, c, warmUp+j.Calls, false)
	if err != nil {
		return err
	}
	before := shortAnswer.Amounts(j.Calls)
	for name, amount := range longAnswer.Amounts(j.Calls) {
		if earlier, both := before[name]; both && amount >= earlier {
			r.amounts[name] = amount - earlier
		}
	}
	if len(long) == warmUp+j.Calls {
		r.add(long[warmUp:])
		return nil
	}
	r.total = long[0]
	for _, s := range short {
		r.total = r.total.plus(s, -1)
	}
	if r.total.allocs < 0 || r.total.bytes < 0 || r.total.calls <= 0 {
		return errNotGrowing
	}
	if p.tellsLeaks() {
		r.leaks = keptBy(r.total)
	}
	if r.total.allocs == 0 {
		r.highest = timed{calls: 1}
		return nil
	}
	if warmUp > 1 {
		short, _, err = p.command(p.session.Calls, c, 1, false)
	}
	if err == nil && standsForAll(short[0], long[0]) {
		r.highest = short[0]
	}
	return err
}

// standsForAll reports whether a loop allocated just what so many copies of one call would.
func standsForAll(one, loop timed) bool {
	n := int64(loop.calls)
	copies := tally{
		allocs: n * one.allocs, bytes: n * one.bytes, net: n * one.net, maps: n * one.maps,
		high: one.high + max(0, (n-1)*one.net), low: one.low + min(0, (n-1)*one.net),
	}
	return one.calls == 1 && copies == loop.tally
}

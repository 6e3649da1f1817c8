package pipeline

import (
	"context"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/clock"
)

// A processor runs from about one to about twenty instructions in a nanosecond.
// Far outside that, the count is not what decides a case's time.
const (
	fewestPerNanosecond = 0.1
	mostPerNanosecond   = 40
	// Below this many nanoseconds, the clock's own cost could be the reason.
	leastExplained = 300
)

// glance runs each counted case natively for a moment, and notes those whose
// count cannot explain their time.
func (m *measurement) glance(ctx context.Context, outcomes []Outcome) []Outcome {
	outcomes = clone(outcomes)
	counted := where(outcomes, func(o Outcome) bool { return o.Now.Counted() && o.Now.Count.Tree != nil })
	var targets []backend.Target
	for _, o := range counted {
		targets = append(targets, o.Now.Target)
	}
	pool := backend.NewPool(ctx, targets, backend.Placement{})
	defer pool.Close()
	for _, o := range counted {
		s := &o.Now
		session, err := pool.Session(s.Target.Backend)
		var seen clock.Glance
		if err == nil {
			seen, err = clock.GlanceAt(session, s.Target.Case, s.Count.Window.WarmUp, s.plainlyExplains)
		}
		pool.Done(s.Target)
		switch {
		case ctx.Err() != nil:
			return outcomes
		case err != nil:
			s.Warnings = append(slices.Clip(s.Warnings), "it was counted, but fails natively: "+err.Error())
		default:
			o.sharePace(seen.K)
			if note := implausible(s.Count.Instructions(), seen); note != "" {
				s.Notes = append(slices.Clip(s.Notes), note)
				s.Count.Partial = true
			}
		}
	}
	return outcomes
}

// plainlyExplains reports whether the count explains a time, even if the machine's load has made that several times too long.
func (s *Side) plainlyExplains(seen clock.Glance) bool {
	const load = 4
	// A sample that was interrupted shows less than an instruction in a nanosecond, and has too few calls.
	instructions := s.Count.Instructions()
	return implausible(instructions, seen) == "" && implausible(load*instructions, seen) == "" && seen.Least < instructions
}

// sharePace spares later native runs their own search for a number of calls, on each side that costs about the same.
func (o *Outcome) sharePace(calls int) {
	for _, s := range o.sides() {
		if ratio := s.Count.Instructions() / o.Now.Count.Instructions(); ratio > 0.5 && ratio < 2 {
			s.pace = calls
		}
	}
}

// implausible says why a count may not stand for a call of this time, or is "".
func implausible(instructions float64, seen clock.Glance) string {
	switch {
	case seen.Least > leastExplained && instructions/seen.Least < fewestPerNanosecond:
		return "natively the call takes over 10 ns for each counted instruction. It waits for the kernel, for memory, for a collector or for another process, which only the clock can see"
	case instructions/seen.Most > mostPerNanosecond:
		return "natively the call is faster than any processor runs its count. It runs other code there, such as instructions that Valgrind lacks, or repeated string instructions, which count once for each byte"
	}
	return ""
}

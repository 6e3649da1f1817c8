package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/trace/perfmap"
)

const namedNote = "its functions are from a second run, since naming them makes each Python call cost more. They add up to more than the count"

// shown returns the count whose tree a reader gets to see.
func (s *Side) shown() count.Count {
	if s.Named != nil {
		return *s.Named
	}
	return s.Count
}

// name counts Python cases once more with their functions named, where those will be shown.
// Naming costs instructions, so nothing that is gated may come from that count.
func (m *measurement) name(ctx context.Context, outcomes []Outcome) []Outcome {
	if m.engine == nil || ctx.Err() != nil {
		return outcomes
	}
	outcomes = clone(outcomes)
	var chosen []*Outcome
	var requests []count.Request
	for _, o := range where(outcomes, func(o Outcome) bool { return perfmap.InterpreterIn(o.Now.Count.Tree) != "" }) {
		if note, old := tooOld(o); old {
			o.Now.Notes = append(slices.Clip(o.Now.Notes), note)
		} else if m.wantsNames(o) {
			chosen = append(chosen, o)
			for _, s := range o.sides() {
				requests = append(requests, count.Request{Target: s.Target, Window: s.Count.Window, Exact: s.Count.Exact})
			}
		}
	}
	opts := m.alone()
	opts.Once, opts.Examine, opts.Names = true, false, true
	counts := m.counts(ctx, "naming Python's functions", requests, opts)
	for _, o := range chosen {
		sides := len(o.sides())
		if ctx.Err() == nil {
			enterNames(o, counts[:sides])
		}
		counts = counts[sides:]
	}
	return outcomes
}

func tooOld(o *Outcome) (note string, old bool) {
	for _, s := range o.sides() {
		if note, old := perfmap.TooOld(perfmap.InterpreterIn(s.Count.Tree)); old {
			return note, true
		}
	}
	return "", false
}

func (m *measurement) wantsNames(o *Outcome) bool {
	if slices.ContainsFunc(o.sides(), func(s *Side) bool { return !s.Counted() || perfmap.Named(s.Count.Tree) }) {
		return false
	}
	// A saved run with the interpreter's functions can only be explained by those.
	if saved, ok := m.saved[o.Now.Target.Name()]; ok && saved.Named == 0 {
		return false
	}
	return m.spec.Functions || m.spec.Profiles.has(*o) || o.Moved
}

var errUnnamed = errors.New("the interpreter wrote no perf map. That takes CPython 3.12 or later, without -E, -I or its JIT")

// enterNames gives each side its named count, or none of them, since both must have the same functions.
func enterNames(o *Outcome, counts []count.Count) {
	for _, c := range counts {
		if !perfmap.Named(c.Tree) {
			note := fmt.Sprintf("tables and profiles show the interpreter's functions, and not Python's: %v", cmp.Or(c.Err, errUnnamed))
			o.Now.Notes = append(slices.Clip(o.Now.Notes), note)
			return
		}
	}
	for i, s := range o.sides() {
		s.Named = &counts[i]
	}
	o.Now.Notes = append(slices.Clip(o.Now.Notes), namedNote)
}

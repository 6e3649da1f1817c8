package pipeline

import (
	"context"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/store"
)

// A nearness is how close a case's counted calls come to an edit that none of them ran.
type nearness int

const (
	far nearness = iota
	sameWorker
	sameFile
	sameFunction
)

// A coverage is what one side's workers hold of the project's code, and what its counted calls ran.
type coverage struct {
	objects    map[string]*ownCode // by path
	statements []explain.Statement
	ran        map[explain.Place]bool
	// touched holds each case's functions, and under the function "" its files.
	touched map[backend.Name]map[explain.Statement]bool
}

// unmeasured returns the edits that are in today's workers, but that no counted call ran.
func (m *measurement) unmeasured(ctx context.Context, outcomes []Outcome) ([]store.Unmeasured, map[backend.Name]nearness) {
	var was, now []*Side
	for _, o := range where(outcomes, func(o Outcome) bool { return o.Now.Counted() && o.Now.Count.Tree != nil && !o.identical() }) {
		now = append(now, &o.Now)
		if o.Was.Counted() {
			was = append(was, o.Was)
		}
	}
	if len(now) == 0 {
		return nil, nil
	}
	var baseline *backend.Backend
	if len(was) > 0 {
		baseline = was[0].Target.Backend
	}
	lines := m.edits(ctx, baseline, now[0].Target.Backend).Lines
	if lines == nil {
		return nil, nil
	}
	today := m.cover(now)
	unrun := explain.Unrun(today.statements, lines.Edited, today.ran)
	unrun = append(unrun, unrunDeletions(m.cover(was), today, lines, unrun)...)

	var unmeasured []store.Unmeasured
	for _, s := range unrun {
		unmeasured = append(unmeasured, store.Unmeasured{Function: s.Function, File: s.File, Line: s.Line})
	}
	return unmeasured, nearnessTo(today.callable(unrun), today)
}

// callable leaves out the statements of functions that nothing in the workers can call.
// No longer run would reach those.
func (c coverage) callable(statements []explain.Statement) []explain.Statement {
	functions, callable := map[explain.Statement]bool{}, map[explain.Statement]bool{}
	for _, s := range statements {
		functions[functionOf(s)] = true
	}
	for _, code := range c.objects {
		for _, function := range code.callable(functions) {
			callable[function] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(statements), func(s explain.Statement) bool { return !callable[functionOf(s)] })
}

// unrunDeletions returns the functions that lost lines which no counted call ran, and that are not listed yet.
func unrunDeletions(before, today coverage, lines explain.LineMap, listed []explain.Statement) (unrun []explain.Statement) {
	deleted := func(file string, line int) bool {
		_, _, kept := lines.Map(file, line)
		return !kept
	}
	for _, s := range explain.Unrun(before.statements, deleted, before.ran) {
		s.File, s.Line, _ = lines.Map(s.File, s.Line)
		same := func(other explain.Statement) bool { return other.Function == s.Function && other.File == s.File }
		if slices.ContainsFunc(today.statements, same) && !slices.ContainsFunc(listed, same) {
			unrun = append(unrun, s)
		}
	}
	return unrun
}

func nearnessTo(unrun []explain.Statement, today coverage) map[backend.Name]nearness {
	near := map[backend.Name]nearness{}
	for name, touched := range today.touched {
		for _, s := range unrun {
			switch {
			case touched[functionOf(s)]:
				near[name] = sameFunction
			case touched[explain.Statement{File: s.File}]:
				near[name] = max(near[name], sameFile)
			case len(today.touched) <= mostSuspects:
				near[name] = max(near[name], sameWorker)
			}
		}
	}
	return near
}

// cover reads the line tables of the objects that some sides ran, and sets them against the sides' counts.
func (m *measurement) cover(sides []*Side) coverage {
	c := coverage{objects: map[string]*ownCode{}, ran: map[explain.Place]bool{}, touched: map[backend.Name]map[explain.Statement]bool{}}
	for _, s := range sides {
		touched := map[explain.Statement]bool{}
		c.touched[s.Target.Name()] = touched
		for _, context := range s.Count.Tree.Contexts {
			code := c.objects[context.Object]
			if code == nil {
				code = m.project.ownCode(s.Target.Backend.Program, context.Object)
				c.objects[context.Object] = code
				c.statements = append(c.statements, code.statements...)
			}
			for _, cost := range context.Self {
				for _, statement := range code.at(cost.Address) {
					c.ran[explain.Place{File: statement.File, Line: statement.Line}] = true
					touched[functionOf(statement)] = true
					touched[explain.Statement{File: statement.File}] = true
				}
			}
		}
	}
	return c
}

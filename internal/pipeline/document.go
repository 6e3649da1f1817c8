package pipeline

import (
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/groups"
	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/store"
)

// Case returns the side as a case of the run document, without its functions.
// It is the only place where one is made.
func (s *Side) Case() store.Case {
	t := s.Target
	c := store.Case{ID: t.ID, Backend: t.Backend.Name, Labels: t.Labels, Group: t.Group, Check: s.Checked.Check, Profile: s.Profile}
	if s.Baseline {
		c.Side = store.Was
	}
	if s.Err != nil {
		c.Error = s.Err.Error()
	}
	if s.Counted() {
		n := s.Count
		c.Calls, c.Counts, c.Spreads = n.Window.Calls, n.Events, n.Spreads
		c.WarmUp, c.LongRun, c.CountInterval = n.Window.WarmUp, n.Window.Long, n.Interval
		if n.Course != nil && (n.Course.Whole() || n.Unsteady()) {
			c.Steady, c.Followed = new(n.Steady()), n.Course.Reach
		}
		c.Isolated, c.First, c.PageHeap = new(n.Isolated), n.First, n.PageHeap
		c.Remembered, c.Independent = n.Remembered, n.Independent && !n.Isolated
		if n.Repeats > 1 {
			c.Exact = new(n.Exact)
		}
		if spread, varied := n.Spreads[c.Event()]; varied {
			c.CountSpread = &spread
		}
	}
	if s.Named != nil {
		c.Named = s.Named.Instructions()
	}
	c.Notes = slices.Concat(s.Count.Notes, s.Notes)
	if caution, warning := s.Count.Caution(); caution != "" && !warning {
		c.Notes = append(c.Notes, caution)
	}
	if timing := s.Timing; timing != nil {
		c.K, c.Samples, c.Pairs, c.Once = timing.K, timing.Samples, timing.Pairs, timing.Once
		c.Layouts, c.Identical = timing.Layouts, timing.Identical
		c.Empty, c.NearEmpty, c.AllCPUs = timing.Empty, timing.NearEmpty, timing.AllCPUs
		c.Notes = append(c.Notes, timing.Notes...)
		for name, amount := range timing.Amounts {
			c.SetAmount(name, amount)
		}
		c.Units = unitsOf(timing.Units)
	}
	c = s.Memory.enteredIn(c)
	if s.Sampled != nil {
		c.Stalls = s.Sampled.Stalls
	}
	return c
}

func unitsOf(samples map[string][]float64) map[string]store.Unit {
	if len(samples) == 0 {
		return nil
	}
	units := map[string]store.Unit{}
	for name, values := range samples {
		units[name] = store.Unit{Samples: values}
	}
	return units
}

// Functions returns each function's self cost and calls, per call of a target's
// case, the costliest first. An inlined function of the project's stands for itself.
func (p *Project) Functions(target backend.Target, c count.Count) (functions []store.Function) {
	if c.Tree == nil {
		return nil
	}
	calls := float64(c.Window.Calls)
	for _, f := range perfmap.Charged(c.Tree).Functions(p.naming(target)) {
		if f.Self != 0 {
			functions = append(functions, store.Function{Name: f.Name, Self: float64(f.Self) / calls, Calls: float64(f.Calls) / calls})
		}
	}
	return functions
}

// listed returns the sides of an outcome that belong in the run, today's first.
func (m *measurement) listed(o Outcome) (sides []*Side) {
	// A case that an interruption left with one side would look added or removed.
	if !o.Now.reached() || o.Was != nil && !o.Was.reached() {
		return nil
	}
	if !o.Now.unsupported() {
		sides = append(sides, &o.Now)
	} else if m.engine != nil {
		return nil
	}
	if o.Was != nil && !o.Was.unsupported() {
		sides = append(sides, o.Was)
	}
	return sides
}

// assemble returns the outcomes as a run that is not yet compared.
func (m *measurement) assemble(outcomes []Outcome, found findings) *store.Run {
	run := *m.header
	run.Notes, run.Warnings = slices.Concat(run.Notes, found.notes), slices.Concat(run.Warnings, found.warnings)
	run.Drift, run.Incomplete = found.drift, run.Incomplete || found.incomplete
	run.Sampling = found.sampling
	run.Warnings = append(run.Warnings, m.unserved(outcomes)...)
	for _, o := range outcomes {
		if o.Now.unsupported() && m.engine != nil {
			run.Notes = append(run.Notes, fmt.Sprintf("%s is left out: %v", o.Now.Target.Key(), o.Now.Err))
		}
		sides := m.listed(o)
		for _, s := range sides {
			c := s.Case()
			c.Functions = m.project.Functions(s.Target, s.shown())
			run.Cases = append(run.Cases, c)
			// A comparison of backends lacks a cell for each case that fails.
			run.Incomplete = run.Incomplete || c.Error != "" && m.engine == nil
		}
		run.Warnings = append(run.Warnings, warningsOf(sides)...)
	}
	run.Notes = append(run.Notes, RememberedNotes(run.Cases)...)
	if m.survey() {
		run.Notes = append(run.Notes, surveyNotes(outcomes)...)
	}
	if m.engine != nil {
		run.Warnings = append(run.Warnings, m.project.Suite.Unmatched(m.paired.Known)...)
	}
	run.Groups = slices.Concat(found.groups, groups.ByCount(&run))
	if m.spec.Choice.Everywhere {
		run.Notes = append(run.Notes, suiteNotes(m.project.Suite, run.Cases)...)
	}
	return &run
}

// unserved warns of the selected rows that no backend has. A plain worker only
// says so once it is asked, and a count has a note for each of those.
func (m *measurement) unserved(outcomes []Outcome) []string {
	ids := slices.Clone(m.paired.Unserved)
	served := map[string]bool{}
	for _, o := range outcomes {
		served[o.Now.Target.ID] = served[o.Now.Target.ID] || !o.Now.unsupported()
	}
	for _, o := range outcomes {
		if t := o.Now.Target; t.Row != nil && !served[t.ID] && m.engine == nil && len(m.spec.Choice.Backends) == 0 {
			ids = append(ids, t.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	return []string{fmt.Sprintf("no backend that can run here serves %s of the catalog: %s", format.Plural(len(ids), "row"), format.Some(ids, 20))}
}

// warningsOf returns the warnings of a case's sides, each once.
func warningsOf(sides []*Side) (warnings []string) {
	said := map[string]bool{}
	for _, s := range sides {
		subject := s.Target.Key()
		if s.Baseline {
			subject += ", on the other side"
		}
		own := slices.Concat(s.Count.Warnings, s.Warnings)
		if caution, warning := s.Count.Caution(); warning && (!s.Baseline || !sides[0].Count.Unsteady()) {
			own = slices.Insert(own, 0, caution)
		}
		for _, warning := range own {
			if !said[warning] {
				said[warning] = true
				warnings = append(warnings, subject+": "+warning)
			}
		}
	}
	return warnings
}

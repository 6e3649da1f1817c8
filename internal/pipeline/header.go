package pipeline

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/host/machine"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/store"
)

// newRun returns a run without cases. Its header describes the machine, the
// project and the backends, in the same way whichever command asked.
func (m *measurement) newRun(ctx context.Context) *store.Run {
	run := &store.Run{Saved: time.Now().UTC().Truncate(time.Second), Incomplete: len(m.paired.Failures) > 0}
	run.Machine, run.Header = machine.Describe()
	cores, clock := machine.ReadCores(), m.spec.Clock
	timed := clock.Cases == AllCases || clock.Cases == MovedCases && m.spec.Against.Given()
	if core := cores.Type(clock.Pairs.CPU); core != "" && timed {
		run.Header["core_type"] = core
		run.Notes = []string{cores.Note(clock.Pairs.CPU)}
	}
	for _, err := range m.paired.Failures {
		run.Warnings = append(run.Warnings, err.Error())
	}
	maps.Copy(run.Header, m.project.repositoryFacts(context.WithoutCancel(ctx)))

	// Shards are merged only if their headers agree, whichever backends each happened to get.
	var facts map[string]any
	run.Backends, facts = backendFacts(backend.Distinct(m.paired.All))
	maps.Copy(run.Header, facts)
	if part := m.spec.Choice.Shard.String(); part != "" {
		var keys []string
		for _, t := range m.paired.All {
			keys = append(keys, t.Key())
		}
		run.Shard, run.Selection = part, shard.Selection(keys)
	}
	if m.engine == nil {
		run.Notes = slices.Concat(run.Notes, heldEqual(m.paired.Pairs))
		return run
	}
	facts, notes := m.engine.Describe(m.paired.Other.ID != "")
	maps.Copy(run.Header, facts)
	run.Engine = m.engine.Name()
	run.Notes = slices.Concat(run.Notes, countingNotes(m.paired.Pairs), heldEqual(m.paired.Pairs), notes)
	return run
}

func (p *Project) repositoryFacts(ctx context.Context) map[string]any {
	facts := map[string]any{}
	repo := p.Builder.Repo
	if repo == nil {
		return facts
	}
	if head, err := repo.Head(ctx); err == nil {
		facts["commit"] = head.Hash
	}
	if dirty, err := repo.Dirty(ctx); err == nil {
		facts["dirty"] = dirty
	}
	return facts
}

// backendFacts returns the backends' names, and each fact about them as a table by name.
func backendFacts(backends []*backend.Backend) (names []string, facts map[string]any) {
	facts = map[string]any{}
	add := func(key, name string, value any) {
		if facts[key] == nil {
			facts[key] = map[string]any{}
		}
		facts[key].(map[string]any)[name] = value
	}
	for _, b := range backends {
		if slices.Contains(names, b.Name) {
			continue
		}
		names = append(names, b.Name)
		for key, value := range map[string]string{"build": b.Program.Command, "compiler": b.Program.Compiler, "data": b.Program.DataHash} {
			if value != "" {
				add(key, b.Name, value)
			}
		}
		if b.Facts != nil {
			add("workers", b.Name, b.Facts)
		}
	}
	return names, facts
}

// countingNotes returns what a reader must know about the backends to read their counts.
func countingNotes(pairs []Pair) (notes []string) {
	for _, pair := range pairs {
		b := pair.Now.Backend
		notes = appendNew(notes, b.Program.Notes...)
		if pair.Was != nil {
			notes = appendNew(notes, pair.Was.Backend.Program.Notes...)
		}
		if b.Can.Kit && b.Can.Interpreted && b.Can.Language != "python" {
			notes = appendNew(notes, b.Name+" is interpreted: its counts and profiles are of the interpreter's own functions.")
		}
		if b.Can.JIT == backend.JITOn {
			notes = appendNew(notes, b.Name+" has a JIT: a count of few calls includes compiling, or misses the compiled code. Raise --calls until it settles.")
		}
	}
	return notes
}

// suiteNotes returns the suite's notes on some cases, each once.
func suiteNotes(s *suite.Suite, cases []store.Case) (notes []string) {
	patterns := map[string][]string{}
	for pattern, text := range s.Notes {
		matches := suite.Matcher(pattern)
		if slices.ContainsFunc(cases, func(c store.Case) bool { return matches(c.ID) }) {
			patterns[text] = append(patterns[text], pattern)
		}
	}
	for text, list := range patterns {
		slices.Sort(list)
		notes = append(notes, strings.Join(list, ", ")+": "+text)
	}
	slices.Sort(notes)
	return notes
}

// appendNew appends the texts that the list does not have yet.
func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

package pipeline

import (
	"fmt"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/store"
)

// compare returns a copy of a run that is set against the other side, if there is one.
func (m *measurement) compare(run *store.Run) *store.Run {
	other := m.paired.Other
	compared := new(*run)
	switch {
	case other.ID == "" || m.spec.Unjudged || m.engine == nil && m.spec.Clock.Cases == NoCases:
	case other.Saved != nil:
		compared = store.Compare(other.Saved, run, m.spec.Verdict)
	default:
		compared = store.CompareSides(run, m.spec.Verdict)
		compared.OnlySaved = append(compared.OnlySaved, goneNames(m.paired.Gone, len(run.BackendNames()) > 1)...)
	}
	compared.Baseline, compared.BaselineName = other.ID, other.Name
	return compared
}

func goneNames(gone []backend.Name, withBackend bool) (names []string) {
	for _, name := range gone {
		if withBackend {
			names = append(names, fmt.Sprintf("%s (%s)", name.Key, name.Backend))
		} else {
			names = append(names, name.Key)
		}
	}
	return names
}

// comparisonsSoFar compares what the outcomes hold by now, for a step that must choose cases.
func (m *measurement) comparisonsSoFar(outcomes []Outcome) map[backend.Name]store.Comparison {
	run := *m.header
	for _, o := range outcomes {
		for _, s := range m.listed(o) {
			run.Cases = append(run.Cases, s.Case())
		}
	}
	byName := map[backend.Name]store.Comparison{}
	for _, c := range m.compare(&run).Comparisons {
		byName[backend.Name{Backend: c.Backend, Key: c.Key}] = c
	}
	return byName
}

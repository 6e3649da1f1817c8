package pipeline

import (
	"context"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/trace/assembly"
	"github.com/attrib/attrib/internal/trace/profiles"
)

// A few functions hold most of a cost, and more would not be read.
const (
	listedShare = 0.9
	mostListed  = 3
)

// listings returns the instructions of the functions whose cost changed most or, if none
// did, of the costliest. today is today's profile, counted or sampled, over so many calls.
func (m *measurement) listings(ctx context.Context, o Outcome, today *pprof.Profile, calls int) (listings []assembly.Listing) {
	read := func(p *pprof.Profile, calls int) assembly.Side {
		return assembly.Side{Program: assembly.Read(p, profiles.DefaultEvent(p), &m.project.symbols), Calls: calls}
	}
	now := read(today, calls)
	sources := assembly.Sources{Text: profiles.NewSources(o.Now.Target.Backend.Program.Root()).Line}
	if was, built := m.baselineOf(o); was.Profile != nil && o.Now.Count.Tree != nil {
		if lines := m.edits(ctx, built, o.Now.Target.Backend).Lines; lines != nil {
			sources.Map, sources.Removed = lines.Map, lines.Removed
		}
		listings = assembly.Compare(read(was.Profile, was.Calls), now, mostListed, sources)
	}
	if len(listings) == 0 {
		hottest := now.Hottest(listedShare)
		for _, f := range hottest[:min(len(hottest), mostListed)] {
			listings = append(listings, now.List(f, sources))
		}
	}
	for i := range listings {
		listings[i] = listings[i].Abridged()
	}
	return listings
}

// baselineOf returns an outcome's other side, and its backend unless it is a saved run's.
func (m *measurement) baselineOf(o Outcome) (explain.Side, *backend.Backend) {
	if o.Was == nil {
		return savedSide(m.saved[o.Now.Target.Name()]), nil
	}
	return explain.Side{Profile: m.project.Profile(o.Was), Calls: o.Was.Count.Window.Calls}, o.Was.Target.Backend
}

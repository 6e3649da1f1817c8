package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/trace/assembly"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/profiles"
)

// Profile returns a side's profile, or nil if its engine gives none.
func (p *Project) Profile(s *Side) *pprof.Profile {
	tree := s.shown().Tree
	if !s.Counted() || tree == nil {
		return nil
	}
	if made := p.profiles[tree]; made != nil {
		return made
	}
	// One case's profiles are used several times, while thousands would not fit in memory.
	const kept = 8
	if len(p.profiles) == kept {
		clear(p.profiles)
	}
	made := tree.Profile(p.naming(s.Target))
	made.Comments = append(made.Comments, fmt.Sprintf("%s (%s): totals over %d calls", s.Target.Key(), s.Target.Backend.Name, s.Count.Window.Calls))
	if s.Named != nil {
		made.Comments = append(made.Comments, namedNote)
	}
	p.profiles[tree] = made
	return made
}

// stem names the files of a side.
func (m *measurement) stem(s *Side) string {
	stem := s.Target.Key()
	if len(m.header.Backends) > 1 {
		stem += "." + s.Target.Backend.Name
	}
	if s.Baseline {
		stem += ".was"
	}
	return stem
}

// profile writes the profiles that the spec asks for, counted and sampled.
func (m *measurement) profile(ctx context.Context, outcomes []Outcome) ([]Outcome, error) {
	outcomes, writeErr := m.writeProfiles(ctx, outcomes)
	outcomes, sampleErr := m.sample(ctx, outcomes)
	return outcomes, errors.Join(writeErr, sampleErr)
}

func (m *measurement) writeProfiles(ctx context.Context, outcomes []Outcome) ([]Outcome, error) {
	outcomes = clone(outcomes)
	chosen := where(outcomes, m.spec.Profiles.has)
	if len(chosen) > 1 {
		m.log.Begin("writing profiles", len(chosen))
	}
	for _, o := range chosen {
		for _, s := range o.sides() {
			p := m.project.Profile(s)
			if p == nil {
				continue
			}
			path, err := m.saveProfile(ctx, s, "", p)
			if err != nil {
				return outcomes, err
			}
			s.Profile = path
		}
		m.log.Step()
	}
	return outcomes, nil
}

// naming says how the places in a target's trees get their functions and files.
func (p *Project) naming(target backend.Target) calltree.Options {
	return calltree.Options{Symbols: &p.symbols, Path: target.Backend.Program.SourcePath, Addresses: true}
}

// callCounts returns how often each function of a side's profile was called in
// all, or nil if that is not known.
func (p *Project) callCounts(s *Side) map[string]int64 {
	if s.Count.Tree == nil {
		return nil
	}
	return s.shown().Tree.CallCounts(p.naming(s.Target))
}

// A Breakdown says where the cost of one profile goes. Its figures are totals.
type Breakdown struct {
	profiles.Summary
	OwnLines   []explain.Line   // the project's
	CallCounts map[string]int64 // by function; nil if calls were not counted
}

// BreakDown sums a profile. The project's files are looked for under root.
func BreakDown(p *pprof.Profile, root string) Breakdown {
	summary := profiles.Summarize(p, root)
	return Breakdown{Summary: summary, OwnLines: explain.OwnLines(p, summary.Event, profiles.NewSources(root).Text)}
}

// A Detail is what a run of one case holds beyond the run document.
type Detail struct {
	Repeats   int
	Result    string // as JSON; empty if the case gave none
	Breakdown Breakdown
	// SampledCalls is what the breakdown's totals are over, if they are from samples.
	SampledCalls int
	Assembly     []assembly.Listing // if the spec asks for it
}

func (m *measurement) detail(ctx context.Context, outcomes []Outcome) *Detail {
	if m.spec.Choice.One == "" {
		return nil
	}
	now := &outcomes[0].Now
	d := &Detail{Repeats: now.Count.Repeats, Result: string(now.Result)}
	p := m.project.Profile(now)
	if p == nil && now.Sampled != nil {
		p, d.SampledCalls = now.Sampled.Profile, now.Sampled.Calls
	}
	if p == nil {
		return d
	}
	d.Breakdown = BreakDown(p, now.Target.Backend.Program.Root())
	d.Breakdown.CallCounts = m.project.callCounts(now)
	if m.spec.Assembly {
		d.Assembly = m.listings(ctx, outcomes[0], p, cmp.Or(d.SampledCalls, now.Count.Window.Calls))
	}
	return d
}

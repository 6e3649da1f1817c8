package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/engine/perf/stalls"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/perfctr"
)

// sample gives sides their sampled profiles, if the engine is perf, and their
// stalls, if the plan asks. A side that fails does not stop the others.
func (m *measurement) sample(ctx context.Context) (failure error) {
	_, native := m.Engine.(*Perf)
	var sides []*Side
	for _, o := range m.outcomes {
		sides = append(sides, slices.DeleteFunc(o.sides(), func(s *Side) bool { return !s.Counted() })...)
	}
	if len(sides) == 0 || ctx.Err() != nil || !m.Stalls && (!native || m.Profiles != AllCases) {
		return nil
	}
	tool, err := sampling.Find(ctx)
	if err != nil {
		return err
	}
	m.Log.Begin("sampling", len(sides))
	for _, o := range m.outcomes {
		for _, s := range o.sides() {
			if !s.Counted() {
				continue
			}
			stem := m.stem(s) + map[bool]string{true: ".was"}[s == o.Was] + ".sampled"
			if err := m.sampleSide(ctx, tool, s, stem); ctx.Err() != nil {
				return nil
			} else if err != nil {
				failure = cmp.Or(failure, fmt.Errorf("%s has no samples: %w", s.Key(), err))
			}
			m.Log.Step()
		}
	}
	return failure
}

func (m *measurement) sampleSide(ctx context.Context, tool *sampling.Tool, s *Side, stem string) error {
	native := measure.Native{CPU: m.Timing.CPU, Cores: perfctr.CoresLike(m.Timing.CPU)}
	sampled, err := native.Sample(ctx, tool, s.Target, cmp.Or(m.SampleTime, measure.DefaultSampleTime), &m.symbols)
	if err != nil {
		return err
	}
	s.Notes = slices.Concat(s.Notes, []string{"sampled: " + sampled.Describe()}, sampled.Notes)
	s.Warnings = slices.Concat(s.Warnings, sampled.Warnings())
	if m.Stalls {
		if err := m.findStalls(ctx, s, sampled.Recording); err != nil {
			return err
		}
	}
	p := sampled.Profile(calltree.Options{Symbols: &m.symbols, Path: s.Backend.SourcePath}, m.Counting.Depth)
	p.Comments = append(p.Comments, fmt.Sprintf("%s (%s): totals over %s calls", s.Key(), s.Backend.Name, humanize.Comma(int64(sampled.Calls))))
	path, err := profiles.Save(m.OutDir, stem, p)
	if err != nil {
		return err
	}
	if s.Sampled = (&Sampled{Path: path, Calls: sampled.Calls}); len(m.outcomes) == 1 {
		s.Sampled.Summary = profiles.Summarize(p, s.Backend.Root())
	}
	if s.Tree == nil {
		s.ProfilePath = path
	}
	return nil
}

// Sampled is a side's sampled profile.
type Sampled struct {
	Path    string
	Calls   int              // that its totals are over
	Summary profiles.Summary // only in a run of one case
}

func (m *measurement) findStalls(ctx context.Context, s *Side, r *sampling.Recording) error {
	count := s.Count
	if count.Tree == nil {
		engine, err := m.Callgrind(ctx)
		if err != nil {
			return err
		}
		opts := m.Counting
		opts.Examine = false
		if count = engine.Count(ctx, []measure.Request{{Target: s.Target}}, opts)[0]; count.Tree == nil {
			return cmp.Or(count.Err, context.Cause(ctx))
		}
	}
	s.Stalls = stalls.Find(r, count.Tree, &m.symbols)
	return nil
}

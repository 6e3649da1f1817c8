package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/perf"
	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/engine/perf/stalls"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/perfctr"
	"github.com/attrib/attrib/store"
)

// Sampled is a side's sampled profile.
type Sampled struct {
	Path    string
	Calls   int            // that its totals are over
	How     string         // describes the samples
	Profile *pprof.Profile // only in a run of one case
	Stalls  []store.Stall
}

// checkSampling fails early if finding stalls lacks one of its two tools.
func (p *Project) checkSampling(ctx context.Context, spec Spec) error {
	if !spec.Sampling.Stalls {
		return nil
	}
	_, valgrindErr := p.Callgrind(ctx)
	if errors.Is(valgrindErr, valgrind.ErrMissing) {
		valgrindErr = errors.New("--stalls needs Valgrind for the instructions, and it is not on the PATH.\nInstall it: sudo apt-get install valgrind")
	}
	_, perfErr := sampling.Find(ctx)
	_, eventErr := sampling.Event(perfctr.CoresLike(spec.Clock.Pairs.CPU))
	return errors.Join(valgrindErr, perfErr, eventErr)
}

// sample gives the counted sides their sampled profiles and stalls, if the spec
// asks for either. A side that fails does not stop the others.
func (m *measurement) sample(ctx context.Context, outcomes []Outcome) (_ []Outcome, failure error) {
	if !m.spec.Sampling.Profile && !m.spec.Sampling.Stalls || ctx.Err() != nil {
		return outcomes, nil
	}
	outcomes = clone(outcomes)
	var sides []*Side
	for _, o := range where(outcomes, every) {
		sides = append(sides, slices.DeleteFunc(o.sides(), func(s *Side) bool { return !s.Counted() })...)
	}
	if len(sides) == 0 {
		return outcomes, nil
	}
	tool, err := sampling.Find(ctx)
	if err != nil {
		return outcomes, err
	}
	m.log.Begin("sampling", len(sides))
	for _, s := range sides {
		*s, err = m.sampleSide(ctx, tool, *s)
		if ctx.Err() != nil {
			return outcomes, nil
		}
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("%s has no samples: %w", s.Target.Key(), err))
		}
		m.log.Step()
	}
	return outcomes, failure
}

func (m *measurement) sampleSide(ctx context.Context, tool *sampling.Tool, s Side) (Side, error) {
	symbols, program := &m.project.symbols, s.Target.Backend.Program
	length := cmp.Or(m.spec.Sampling.Length, perf.DefaultSampleTime)
	// Stalls set the samples against a count, so both must be of the same native functions.
	named := !m.spec.Sampling.Stalls
	taken, err := perf.On(m.spec.Clock.Pairs.CPU).Sample(ctx, tool, s.Target, length, named, symbols)
	if err != nil {
		return s, err
	}
	sampled := &Sampled{Calls: taken.Calls, How: "sampled: " + taken.Describe()}
	s.Notes = slices.Concat(s.Notes, []string{sampled.How}, taken.Notes)
	s.Warnings = slices.Concat(s.Warnings, taken.Warnings())
	if m.spec.Sampling.Stalls {
		tree, err := m.simulated(ctx, s)
		if err != nil {
			return s, err
		}
		sampled.Stalls = stalls.Find(taken.Recording, tree, symbols)
	}
	p := taken.Profile(calltree.Options{Symbols: symbols, Path: program.SourcePath, Addresses: true}, m.spec.Count.Options.Valgrind.Depth)
	p.Comments = append(p.Comments, fmt.Sprintf("%s (%s): totals over %s calls", s.Target.Key(), s.Target.Backend.Name, humanize.Comma(int64(taken.Calls))))
	sampled.Path, err = m.saveProfile(ctx, &s, ".sampled", p)
	if err != nil {
		return s, err
	}
	if len(m.paired.Pairs) == 1 {
		sampled.Profile = p
	}
	s.Sampled = sampled
	if s.Count.Tree == nil {
		s.Profile = sampled.Path
	}
	return s, nil
}

// simulated returns a side's costs under Callgrind, whichever engine counted it.
func (m *measurement) simulated(ctx context.Context, s Side) (*calltree.Tree, error) {
	if s.Count.Tree != nil {
		return s.Count.Tree, nil
	}
	engine, err := m.project.Callgrind(ctx)
	if err != nil {
		return nil, err
	}
	opts := m.spec.Count.Options
	opts.Examine = false
	counted := engine.Count(ctx, []count.Request{{Target: s.Target}}, opts)[0]
	if counted.Tree == nil {
		return nil, cmp.Or(counted.Err, context.Cause(ctx))
	}
	return counted.Tree, nil
}

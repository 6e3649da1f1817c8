package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/judge/groups"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// groupSamples is how many samples each variant gets, unless its group or the spec says.
const groupSamples = 100

// rank times the variants of each backend's groups, after a control group, and
// ranks them. It returns the variants that were timed, group by group. Among
// the others are the variants that have failed already.
func (m *measurement) rank(ctx context.Context, variants, others []Outcome) (timed []Outcome, found findings) {
	var targets []backend.Target
	for _, o := range variants {
		targets = append(targets, o.Now.Target)
	}
	for _, b := range backend.Distinct(targets) {
		own := slices.DeleteFunc(slices.Clone(variants), func(o Outcome) bool { return o.Now.Target.Backend != b })
		r := m.newRanking(b, own)
		err := r.run(ctx, own, others)
		timed = append(timed, r.timed...)
		found.groups = append(found.groups, r.groups...)
		found.warnings = append(found.warnings, r.warnings...)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			found.err, found.incomplete = err, true
			break
		}
	}
	return timed, found
}

// A ranking gathers the groups of one backend.
type ranking struct {
	contest clock.Contest
	referee groups.Referee
	samples int

	timed    []Outcome
	groups   []store.Group
	warnings []string
}

func (m *measurement) newRanking(b *backend.Backend, variants []Outcome) *ranking {
	asked := m.spec.Clock.Rotation
	r := &ranking{
		contest: clock.Contest{Backend: b, Target: asked.GroupTarget, CPU: m.spec.Clock.Pairs.CPU, Log: m.log},
		referee: groups.Referee{Backend: b.Name, Options: m.spec.Verdict, JIT: b.Can.JIT != backend.NoJIT, Interpreted: b.Can.Interpreted},
		samples: cmp.Or(asked.GroupSamples, groupSamples),
	}
	for _, o := range variants {
		r.contest.Cases = append(r.contest.Cases, o.Now.Target.Case)
	}
	return r
}

func (r *ranking) run(ctx context.Context, variants, others []Outcome) error {
	if err := r.control(ctx); err != nil {
		return err
	}
	var cases []store.Case
	for _, o := range variants {
		cases = append(cases, o.Now.Case())
	}
	for _, g := range groups.Split(cases) {
		first := variants[g.Members[0]].Now.Target
		failed := slices.ContainsFunc(others, func(o Outcome) bool {
			t := o.Now.Target
			return o.Now.Err != nil && !o.Now.unsupported() && t.Backend == first.Backend && t.Group == first.Group
		})
		if err := r.group(ctx, g, variants, failed); err != nil {
			return err
		}
	}
	return nil
}

// control finds the noise floor.
func (r *ranking) control(ctx context.Context) error {
	timed, err := r.contest.Control(ctx, groups.ControlVariants, r.samples)
	if err != nil {
		return err
	}
	var control []groups.Timed
	for _, t := range timed {
		if t.Err != nil {
			return fmt.Errorf("the control group failed: %w", t.Err)
		}
		control = append(control, groups.Timed{ByProcess: t.Timing.Pairs})
	}
	r.referee.Floor = groups.NoiseFloor(control, r.referee.Options.Alpha)
	return nil
}

func (r *ranking) group(ctx context.Context, g *groups.Group, variants []Outcome, failed bool) error {
	var cases []suite.Case
	for _, i := range g.Members {
		cases = append(cases, variants[i].Now.Target.Case)
	}
	settings := cases[0]
	timed, empty, err := r.contest.Time(ctx, g.Name, cases, settings.Calls, cmp.Or(max(settings.Samples, 0), r.samples))
	if err != nil {
		return err
	}
	var ranked []groups.Timed
	// Calls with a reset are timed one by one, so the empty loop is no measure for them.
	measuresEmpty := empty.Err == nil
	for j, t := range timed {
		side := asVariant(variants[g.Members[j]].Now, t)
		r.timed = append(r.timed, Outcome{Now: side})
		if t.Err != nil {
			failed = failed || !side.unsupported()
			continue
		}
		ranked = append(ranked, groups.Timed{ID: g.IDs[j], K: t.Timing.K, ByProcess: t.Timing.Pairs})
		measuresEmpty = measuresEmpty && !t.Timing.Resets
	}
	if len(ranked) == 0 {
		return nil
	}
	var emptyTimes []float64
	if measuresEmpty {
		emptyTimes = empty.Timing.Samples
	}
	group, warnings := r.referee.Rank(g.Name, ranked, emptyTimes, failed)
	r.groups, r.warnings = append(r.groups, group), append(r.warnings, warnings...)
	return nil
}

// asVariant returns a side with the timing that it got in its group.
func asVariant(s Side, t clock.Timed) Side {
	s.Err = t.Err
	if t.Timing != nil {
		// In a run, only samples that were taken beside a baseline's are kept by process.
		s.Timing = new(*t.Timing)
		s.Timing.Pairs = nil
	}
	// Variants are rarely on two backends, and a ranking need not say so for each.
	if check := s.Checked.Check; check != nil && check.Status == store.Unchecked {
		s.Checked.Check = nil
	}
	return s
}

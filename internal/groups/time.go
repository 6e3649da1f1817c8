package groups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
	"github.com/attrib/attrib/worker"
)

// Options say how to time groups.
type Options struct {
	store.Options
	Samples int           // of each variant, unless its group says; 0 means 100
	Target  time.Duration // the least length of a sample; 0 means the default
	CPU     int
	// Progress, if it is not nil, hears of each group and each process.
	Progress interface {
		Begin(what string, steps int)
		Step()
	}
}

const (
	defaultSamples = 100
	// Short samples keep each round's variants close in time.
	defaultTarget = 2 * time.Millisecond
	// A JIT starts each sample in its interpreter.
	jitTarget       = 5 * time.Millisecond
	controlVariants = 3
	// emptyMargin is how near the empty call's time counts as no more than it.
	emptyMargin = 1.1
)

// Time runs, for each backend of the targets, a control group and then its
// groups. It adds their cases, rankings and warnings to run. A variant that
// fails becomes a case with an error. After any other error, run has the
// groups that were finished.
func Time(ctx context.Context, run *store.Run, targets []measure.Target, o Options) error {
	var timers []*timer
	byBackend := map[*measure.Backend]*timer{}
	for _, target := range targets {
		b := target.Backend
		if byBackend[b] == nil {
			t := &timer{Options: o, run: run, backend: b.Name, interpreted: b.Interpreted, jit: b.Version["jit"] != nil}
			started := 0
			t.start = func() (session, error) {
				started++
				return b.Start(ctx, t.variants, measure.Pinned(o.CPU, started))
			}
			byBackend[b], timers = t, append(timers, t)
		}
		byBackend[b].variants = append(byBackend[b].variants, target.Case)
	}
	for _, t := range timers {
		if err := t.all(ctx); err != nil {
			run.Incomplete = true
			return err
		}
	}
	return nil
}

// A timer times the groups of one backend.
type timer struct {
	Options
	backend          string
	interpreted, jit bool
	variants         []suite.Case
	start            func() (session, error)

	run   *store.Run
	floor float64
}

func (t *timer) all(ctx context.Context) error {
	if t.jit {
		t.Target = cmp.Or(t.Target, jitTarget)
	}
	t.Target, t.Samples = cmp.Or(t.Target, defaultTarget), cmp.Or(t.Samples, defaultSamples)
	if err := t.control(ctx); err != nil {
		return err
	}
	cases := make([]store.Case, len(t.variants))
	for i, v := range t.variants {
		cases[i] = store.Case{ID: v.ID, Backend: t.backend, Labels: v.Labels, Group: v.Group}
	}
	for _, g := range split(cases) {
		if err := t.group(ctx, g, cases); err != nil {
			return err
		}
	}
	return nil
}

func (t *timer) control(ctx context.Context) error {
	var entrants []*entrant
	for range controlVariants {
		entrants = append(entrants, &entrant{})
	}
	if err := t.sample(ctx, "control", entrants, 0, t.Samples); err != nil {
		return err
	}
	var control []*timings
	for _, e := range entrants {
		if e.err != nil {
			return fmt.Errorf("the control group failed: %w", e.err)
		}
		control = append(control, &e.timings)
	}
	t.floor = noiseFloor(rank(control), t.Alpha)
	return nil
}

func (t *timer) group(ctx context.Context, g *group, cases []store.Case) error {
	var entrants []*entrant
	for j, i := range g.members {
		entrants = append(entrants, &entrant{of: &t.variants[i], timings: timings{id: g.ids[j]}})
	}
	settings := t.variants[g.members[0]]
	empty := &entrant{follows: true}
	if err := t.sample(ctx, g.name, append(entrants, empty), settings.Calls, cmp.Or(max(settings.Samples, 0), t.Samples)); err != nil {
		return err
	}

	out := store.Group{Name: g.name, Backend: t.backend, NoiseFloor: new(t.floor)}
	var timed []*timings
	resets := false
	// A variant that failed its check is in the run already.
	failed := slices.ContainsFunc(t.run.Cases, func(c store.Case) bool {
		return c.Error != "" && c.Backend == t.backend && c.Group == settings.Group
	})
	for j, e := range entrants {
		c := cases[g.members[j]]
		switch {
		case errors.Is(e.err, worker.ErrUnsupported):
			continue
		case e.err != nil:
			c.Error, failed = e.err.Error(), true
		default:
			c.K, c.Samples, c.Bytes, c.Allocs = e.k, e.all(), e.perCall(e.last.Bytes), e.perCall(e.last.Allocs)
			timed, resets = append(timed, &e.timings), resets || e.last.Regions > 0
		}
		t.run.Cases = append(t.run.Cases, c)
	}
	if len(timed) == 0 {
		return nil
	}
	out.Variants = rank(timed)
	why := "there is only one variant"
	if len(timed) > 1 {
		why = objection(timed, out.Variants, t.floor, t.Options.Options)
	}
	// Calls with a reset are timed one by one, so the empty loop is no measure for them.
	if empty.err == nil && !resets {
		cost := stats.Median(empty.all())
		if t.flagRemoved(&out, cost) && why == "" {
			why = "the fastest may do no work"
		}
		if cost > *out.Variants[0].Median/20 {
			out.Notes = append(out.Notes, fmt.Sprintf("Times include the loop and the call itself: an empty call takes %.3g ns.", cost))
		}
	}
	if why == "" {
		out.Winner = out.Variants[0].ID
	} else {
		out.Notes = slices.Insert(out.Notes, 0, "No winner: "+why+".")
	}
	if note := unsteady(out.Variants); note != "" {
		out.Notes = append(out.Notes, note)
	}
	if failed {
		out.Notes = append(out.Notes, failedNote)
	}
	t.run.Groups = append(t.run.Groups, out)
	return nil
}

// flagRemoved warns of variants that cost no more than the empty call, and
// reports whether an optimiser may have removed the best.
func (t *timer) flagRemoved(g *store.Group, empty float64) bool {
	optimised := t.jit || !t.interpreted
	cause := "too little to tell from the loop"
	if t.jit {
		cause = "the JIT has probably removed the work"
	} else if optimised {
		cause = "the compiler has probably removed the work"
	}
	var ids []string
	for i := range g.Variants {
		if v := &g.Variants[i]; *v.Median <= empty*emptyMargin {
			v.Notes, ids = append(v.Notes, "no more than the empty call"), append(ids, v.ID)
		}
	}
	if ids != nil {
		t.run.Warnings = append(t.run.Warnings, fmt.Sprintf("%s (%s): costs no more than the empty call; %s",
			strings.Join(ids, ", "), g.Backend, cause))
	}
	return optimised && g.Variants[0].Notes != nil
}

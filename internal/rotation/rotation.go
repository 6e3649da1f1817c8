// Package rotation sets backends side by side. It checks that their results
// agree, and then times them case by case, in turns.
package rotation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/groups"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/store"
	"github.com/attrib/attrib/worker"
)

// A Log takes progress, and what should not wait for the end of the run.
type Log interface {
	Note(format string, args ...any)
	Begin(what string, steps int)
	Step()
}

// Options say what to measure, and how.
type Options struct {
	store.Options
	CheckOnly bool
	Strict    bool          // time nothing if a case disagrees or fails its check
	Once      bool          // each sample is one call in a fresh process
	Target    time.Duration // the least length of a sample
	Repeats   int
	CPU       int
	Groups    groups.Options
	Log       Log
}

// Defaults of the Options. A run with less is a quick one.
const (
	DefaultTarget  = 10 * time.Millisecond
	DefaultRepeats = 7
)

// An Entry is one case on one backend.
type Entry struct {
	measure.Target
	Baseline *measure.Target // the same at another commit, if it is to be compared
}

// A slot is one case on one worker, and what is known of it so far.
type slot struct {
	measure.Target
	out      store.Case
	baseline *slot
	arity    int
	slow     bool // its check took long enough to notice
	dropped  bool // the worker turned out to have no code for it
}

func newSlot(t measure.Target, name, side string) *slot {
	return &slot{Target: t, out: store.Case{ID: t.ID, Backend: name, Labels: t.Labels, Group: t.Group, Side: side}}
}

func (s *slot) name() string {
	if s.out.Side == store.Was {
		return s.out.Backend + " (baseline)"
	}
	return s.out.Backend
}

func (s *slot) live() bool { return s != nil && !s.dropped && s.out.Error == "" }

// A row is one case on every backend that has it. Baselines hang off their slots.
type row []*slot

func (r row) withBaselines() (all []*slot) {
	for _, s := range r {
		if all = append(all, s); s.baseline != nil {
			all = append(all, s.baseline)
		}
	}
	return all
}

type runner struct {
	Options
	ctx    context.Context
	run    *store.Run
	paired int // how many slots have a baseline
}

// Run measures the entries, and adds their cases to run. A case that fails gets
// an error, and the others go on. Then, or if ctx ends, run keeps what was
// measured and is marked incomplete.
func Run(ctx context.Context, run *store.Run, entries []Entry, o Options) error {
	r := &runner{Options: o, ctx: ctx, run: run}
	rows := r.arrange(entries)
	r.check(rows)
	var variants []*slot
	if o.Strict && slices.ContainsFunc(cases(rows), unsound) {
		o.CheckOnly = true
	}
	if !o.CheckOnly && ctx.Err() == nil {
		// A ranking has no place for a baseline, or for cold calls.
		if r.paired == 0 && !o.Once {
			rows, variants = takeVariants(rows)
		}
		r.time(rows)
	}
	run.Cases = append(run.Cases, cases(rows)...)
	err := r.rank(variants)
	if ctx.Err() != nil {
		run.Incomplete, err = true, nil
	}
	run.Incomplete = run.Incomplete || slices.ContainsFunc(run.Cases, func(c store.Case) bool { return c.Error != "" })
	return err
}

func unsound(c store.Case) bool {
	return c.Error != "" || c.Check != nil && c.Check.Status == store.Disagrees
}

func (r *runner) arrange(entries []Entry) (rows []row) {
	place := map[string]int{}
	for _, e := range entries {
		i, known := place[e.Key()]
		if !known {
			i, rows = len(rows), append(rows, nil)
			place[e.Key()] = i
		}
		s := newSlot(e.Target, e.Backend.Name, "")
		if e.Baseline != nil {
			s.baseline = newSlot(*e.Baseline, e.Backend.Name, store.Was)
			r.paired++
		}
		rows[i] = append(rows[i], s)
	}
	return rows
}

func cases(rows []row) (all []store.Case) {
	for _, row := range rows {
		for _, s := range row.withBaselines() {
			if !s.dropped && (s.out.Check != nil || s.out.Error != "") {
				all = append(all, s.out)
			}
		}
	}
	return all
}

func takeVariants(rows []row) (rest []row, variants []*slot) {
	for _, row := range rows {
		for _, s := range row {
			if s.Group != "" && s.live() {
				variants = append(variants, s)
			}
		}
		if row = slices.DeleteFunc(row, func(s *slot) bool { return s.Group != "" && s.live() }); len(row) > 0 {
			rest = append(rest, row)
		}
	}
	return rest, variants
}

func (r *runner) rank(variants []*slot) error {
	if len(variants) == 0 || r.ctx.Err() != nil {
		return nil
	}
	var targets []measure.Target
	checks := map[[2]string]*store.Check{}
	for _, s := range variants {
		targets, checks[[2]string{s.out.Backend, s.out.Key()}] = append(targets, s.Target), s.out.Check
	}
	from := len(r.run.Cases)
	err := groups.Time(r.ctx, r.run, targets, r.Groups)
	for i := from; i < len(r.run.Cases); i++ {
		// Variants are rarely on two backends, and a ranking need not say so for each.
		c := &r.run.Cases[i]
		if check := checks[[2]string{c.Backend, c.Key()}]; check != nil && check.Status != store.Unchecked {
			c.Check = check
		}
	}
	return err
}

// fail records why a slot cannot be measured, if err says that it cannot.
func (r *runner) fail(s *slot, err error) (failed bool) {
	switch {
	case err == nil:
		return false
	case r.ctx.Err() != nil:
	case errors.Is(err, worker.ErrUnsupported):
		s.dropped = true
	default:
		s.out.Error = err.Error()
		s.out.Samples, s.out.Pairs, s.out.K = nil, nil, 0
	}
	return true
}

func (r *runner) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.run.Warnings, warning) {
		r.run.Warnings = append(r.run.Warnings, warning)
	}
}

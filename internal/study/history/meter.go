package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/store"
)

// Keys that a history adds to the header of a commit's document.
const (
	ownHarnessKey = "own_harness" // Today's harness did not build there.
	replacedKey   = "replaced"    // the files that today's took the place of
)

// keptFunctions is how many of a case's costliest functions the store keeps.
const keptFunctions = 20

// answers holds, for each case, the document that has its figures or its comparison.
type answers map[backend.Name]*store.Run

// A meter measures cases at commits, unless the store has the answer.
type meter struct {
	project *pipeline.Project
	spec    pipeline.Spec
	limits  limits
	folder  *folder
	log     *commitLog

	// targets are the cases at the newest commit that builds. The other commits' are found from them.
	targets   []backend.Target
	terms     map[backend.Name]string
	rehearsed map[*backend.Backend]bool
	explained bool     // The user has been shown why a commit cannot be measured.
	warnings  []string // about comparisons
	failure   error    // the first that was not a commit's own fault
}

// ask looks some cases up in the store, and has measure answer for the rest.
func (m *meter) ask(ctx context.Context, commit checkout.Commit, questions map[backend.Name]string, measure func([]backend.Target) (*pipeline.Result, error)) (answers, error) {
	stored := map[string]*store.Run{}
	if !m.spec.Count.Fresh {
		stored = m.folder.answers(commit.Hash)
	}
	found := answers{}
	var open []backend.Target
	for _, t := range m.targets {
		question, asked := questions[t.Name()]
		if run := stored[question]; asked && run != nil {
			found[t.Name()] = run
		} else if asked {
			open = append(open, t)
		}
	}
	if len(open) == 0 {
		return found, context.Cause(ctx)
	}
	defer m.project.Retain(backend.Distinct(m.targets))
	result, err := measure(open)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	run, doubtful := result.Run, unsettled(result)
	run.Header["commit"], run.Header["dirty"] = commit.Hash, false
	for i := range run.Cases {
		c := &run.Cases[i]
		c.Functions = c.Functions[:min(len(c.Functions), keptFunctions)]
	}
	var settled []string
	for _, t := range open {
		found[t.Name()] = run
		if !doubtful[t.Name()] {
			settled = append(settled, questions[t.Name()])
		}
	}
	m.folder.keep(commit.Hash, settled, run)
	return found, nil
}

// unsettled returns the cases that are not to be stored. A worker may have failed
// by chance, and is cheap to try again. A build that fails is not.
func unsettled(result *pipeline.Result) map[backend.Name]bool {
	names := map[backend.Name]bool{}
	for _, c := range result.Run.Cases {
		if c.Error != "" && c.Error != pipeline.NoBuild && c.Error != pipeline.NoCase {
			names[nameOf(&c)] = true
		}
	}
	for _, o := range result.Outcomes {
		if untested(o) {
			names[o.Now.Target.Name()] = true
		}
	}
	return names
}

// untested reports whether a count moved, and could not be taken in other layouts.
func untested(o pipeline.Outcome) bool { return o.Layout != nil && o.Layout.Verdict == nil }

func nameOf(c *store.Case) backend.Name { return backend.Name{Backend: c.Backend, Key: c.Key()} }

// figures returns every case at a commit. One that cannot be measured there has an Error.
func (m *meter) figures(ctx context.Context, commit checkout.Commit) (answers, error) {
	m.log.subject = commit.Short()
	return m.ask(ctx, commit, m.terms, func(targets []backend.Target) (*pipeline.Result, error) {
		s, err := m.sideAt(ctx, commit, targets)
		if err != nil {
			return nil, err
		}
		var paired pipeline.Paired
		for _, t := range targets {
			if own, has := s.targets[t.Name()]; has {
				paired.Pairs = append(paired.Pairs, pipeline.Pair{Now: own})
			}
		}
		result, err := m.measure(ctx, pipeline.Spec{Count: m.spec.Count}, paired)
		if err != nil {
			return nil, err
		}
		run := result.Run
		run.Cases = append(run.Cases, s.missing...)
		if s.ownHarness {
			run.Header[ownHarnessKey] = true
		}
		if len(s.terms.Replaced) > 0 {
			run.Header[replacedKey] = format.Some(s.terms.Replaced, 10)
		}
		run.Notes = append(run.Notes, build.Terms{Shared: s.terms.Shared, Unseen: s.terms.Unseen}.Notes()...)
		return result, nil
	})
}

// compare sets some cases at one commit against an earlier one. A case has no
// comparison if the two commits choose different compilers for it.
func (m *meter) compare(ctx context.Context, was, now checkout.Commit, names []backend.Name) (answers, error) {
	m.log.subject = now.Short()
	questions := map[backend.Name]string{}
	for _, t := range m.targets {
		if slices.Contains(names, t.Name()) {
			// The limit decides how finely layout is told from change.
			questions[t.Name()] = cache.Key(m.terms[t.Name()], was.Hash, m.limits.onWork(t.ID).String())
		}
	}
	return m.ask(ctx, now, questions, func(targets []backend.Target) (*pipeline.Result, error) {
		before, err := m.sideAt(ctx, was, targets)
		if err != nil {
			return nil, err
		}
		after, err := m.sideAt(ctx, now, targets)
		if err != nil {
			return nil, err
		}
		if missing := slices.Concat(before.missing, after.missing); len(missing) > 0 {
			return nil, fmt.Errorf("%s and %s have figures, but cannot be compared, since one of them %s now.\nMend that, or measure them again with --fresh", was.Short(), now.Short(), missing[0].Error)
		}
		paired := pipeline.Paired{Other: pipeline.Other{Commit: &was, ID: was.Hash}}
		for _, t := range targets {
			pair := pipeline.Pair{Now: after.targets[t.Name()], Was: new(before.targets[t.Name()])}
			if pair.Now.Backend.Program.Compiler == pair.Was.Backend.Program.Compiler {
				paired.Pairs = append(paired.Pairs, pair)
			}
		}
		return m.measure(ctx, m.spec, paired)
	})
}

func (m *meter) measure(ctx context.Context, spec pipeline.Spec, paired pipeline.Paired) (*pipeline.Result, error) {
	if len(paired.Pairs) == 0 {
		return &pipeline.Result{Run: &store.Run{Saved: time.Now().UTC().Truncate(time.Second), Header: map[string]any{}}}, nil
	}
	for _, pair := range paired.Pairs {
		paired.All = append(paired.All, pair.Now)
	}
	result, err := m.project.Measure(ctx, spec, paired)
	if err != nil {
		return nil, err
	}
	// The history has one such note for all its commits.
	remembered := pipeline.RememberedNotes(result.Run.Cases)
	result.Run.Notes = slices.DeleteFunc(result.Run.Notes, func(note string) bool { return slices.Contains(remembered, note) })
	for _, o := range result.Outcomes {
		if pipeline.DiskFull(o.Now.Err) {
			return nil, fmt.Errorf("at %s, %w", m.log.subject, o.Now.Err)
		}
		if untested(o) && ctx.Err() == nil {
			m.warnings = append(m.warnings, fmt.Sprintf("%s at %s: %s", o.Now.Target.Key(), m.log.subject, strings.Join(o.Layout.Notes, "; ")))
		}
	}
	return result, nil
}

// A commitLog says which commit each phase of the progress is about.
type commitLog struct {
	backend.Log
	subject string
}

func (l *commitLog) Begin(what string, steps int) { l.Log.Begin(l.subject+": "+what, steps) }

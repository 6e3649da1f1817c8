package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	explained bool // The user has been shown why a commit cannot be measured.
}

// ask looks some cases up in the store, and has measure answer for the rest.
func (m *meter) ask(ctx context.Context, commit checkout.Commit, questions map[backend.Name]string, measure func([]backend.Target) (*store.Run, error)) (answers, error) {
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
	run, err := measure(open)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	run.Header["commit"], run.Header["dirty"] = commit.Hash, false
	// A worker may have failed by chance, and is cheap to try again. A build that fails is not.
	doubtful := map[backend.Name]bool{}
	for i := range run.Cases {
		c := &run.Cases[i]
		c.Functions = slices.Clone(c.Functions[:min(len(c.Functions), keptFunctions)])
		if c.Error != "" && c.Error != pipeline.NoBuild && c.Error != pipeline.NoCase {
			doubtful[nameOf(c)] = true
		}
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

func nameOf(c *store.Case) backend.Name { return backend.Name{Backend: c.Backend, Key: c.Key()} }

// figures returns every case at a commit. One that cannot be measured there has an Error.
func (m *meter) figures(ctx context.Context, commit checkout.Commit) (answers, error) {
	m.log.subject = commit.Short()
	return m.ask(ctx, commit, m.terms, func(targets []backend.Target) (*store.Run, error) {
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
		run, err := m.measure(ctx, pipeline.Spec{Count: m.spec.Count}, paired)
		if err != nil {
			return nil, err
		}
		run.Cases = append(run.Cases, s.missing...)
		if s.ownHarness {
			run.Header[ownHarnessKey] = true
		}
		if len(s.terms.Replaced) > 0 {
			run.Header[replacedKey] = format.Some(s.terms.Replaced, 10)
		}
		run.Notes = append(run.Notes, build.Terms{Shared: s.terms.Shared, Unseen: s.terms.Unseen}.Notes()...)
		return run, nil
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
	return m.ask(ctx, now, questions, func(targets []backend.Target) (*store.Run, error) {
		before, err := m.sideAt(ctx, was, targets)
		if err != nil {
			return nil, err
		}
		after, err := m.sideAt(ctx, now, targets)
		if err != nil {
			return nil, err
		}
		if missing := slices.Concat(before.missing, after.missing); len(missing) > 0 {
			return nil, fmt.Errorf("%s cannot be compared with %s, since one of them now %s.\nMeasure them again with --fresh", now.Short(), was.Short(), missing[0].Error)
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

func (m *meter) measure(ctx context.Context, spec pipeline.Spec, paired pipeline.Paired) (*store.Run, error) {
	if len(paired.Pairs) == 0 {
		return &store.Run{Saved: time.Now().UTC().Truncate(time.Second), Header: map[string]any{}}, nil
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
	return result.Run, nil
}

// A side is some cases at one commit, built and ready to run.
type side struct {
	targets    map[backend.Name]backend.Target
	missing    []store.Case // the others, with the reason as their Error
	terms      build.Terms
	ownHarness bool
}

func (m *meter) sideAt(ctx context.Context, commit checkout.Commit, targets []backend.Target) (*side, error) {
	s := &side{targets: map[backend.Name]backend.Target{}}
	for _, latest := range backend.Distinct(targets) {
		b, err := m.project.At(ctx, latest, commit)
		reason := pipeline.Unmeasurable(err)
		if ctx.Err() != nil || err != nil && reason == "" {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		if err != nil {
			m.explain(reason, err)
			b = &backend.Backend{}
		}
		var pairs []pipeline.Pair
		for _, t := range targetsOf(latest, targets) {
			if own, has := b.Find(t.Case); has {
				s.targets[t.Name()] = own
				pairs = append(pairs, pipeline.Pair{Now: own})
			} else {
				s.missing = append(s.missing, store.Case{ID: t.ID, Backend: latest.Name, Labels: t.Labels, Error: cmp.Or(reason, pipeline.NoCase)})
			}
		}
		if len(pairs) == 0 {
			continue
		}
		terms, err := m.vet(ctx, latest, pairs)
		if err != nil {
			return nil, fmt.Errorf("at %s, %w", commit.Short(), err)
		}
		s.terms = s.terms.Join(terms)
		s.ownHarness = s.ownHarness || b.Program.OwnHarness()
	}
	return s, nil
}

func targetsOf(b *backend.Backend, targets []backend.Target) []backend.Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t backend.Target) bool { return t.Backend != b })
}

// vet checks a commit's worker against the newest. One that ran an installed copy of
// the project would have a flat course, and only a side that differs can show that.
func (m *meter) vet(ctx context.Context, latest *backend.Backend, pairs []pipeline.Pair) (build.Terms, error) {
	if !m.rehearsed[latest] {
		m.rehearsed[latest] = true
		var own []pipeline.Pair
		for _, t := range targetsOf(latest, m.targets) {
			own = append(own, pipeline.Pair{Now: t})
		}
		if err := pipeline.Vet(ctx, own); err != nil {
			return build.Terms{}, err
		}
	}
	if err := pipeline.Vet(ctx, pairs); err != nil {
		return build.Terms{}, err
	}
	return build.Check(latest.Program, pairs[0].Now.Backend.Program)
}

// explain shows the whole error of the first commit that does not build or start. Most others fail alike.
func (m *meter) explain(reason string, err error) {
	if reason != pipeline.NoCase && !m.explained {
		m.explained = true
		m.log.Note("%v", err)
	}
}

// mostBroken is how many commits at the end of a range are tried, for one that names the cases.
const mostBroken = 10

// selectCases finds the cases at the newest commit at which all their backends work, or else most of them.
func (m *meter) selectCases(ctx context.Context, commits []checkout.Commit) (pipeline.Selected, error) {
	var best pipeline.Selected
	var failure error
	for _, commit := range slices.Backward(commits[max(0, len(commits)-mostBroken):]) {
		m.log.subject = commit.Short()
		selected, err := m.project.SelectAt(ctx, m.spec.Choice, commit)
		failure = cmp.Or(failure, err)
		if err == nil && (best.All == nil || len(selected.Failures) < len(best.Failures)) {
			best = selected
		}
		m.project.Retain(backend.Distinct(best.All))
		if pipeline.Unmeasurable(errors.Join(err, errors.Join(selected.Failures...))) == "" {
			break
		}
	}
	if best.All == nil || ctx.Err() != nil {
		return best, cmp.Or(context.Cause(ctx), failure)
	}
	m.targets = best.Targets
	var err error
	m.terms, err = m.project.Terms(ctx, m.targets, *m.spec.Count)
	return best, err
}

// A commitLog says which commit each phase of the progress is about.
type commitLog struct {
	backend.Log
	subject string
}

func (l *commitLog) Begin(what string, steps int) { l.Log.Begin(l.subject+": "+what, steps) }

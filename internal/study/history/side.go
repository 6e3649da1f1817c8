package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/store"
)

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
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		reason := pipeline.NoCase
		if err != nil {
			b, reason = &backend.Backend{}, m.gap(commit, err)
		}
		var pairs []pipeline.Pair
		for _, t := range targetsOf(latest, targets) {
			if own, has := b.Find(t.Case); has {
				s.targets[t.Name()] = own
				pairs = append(pairs, pipeline.Pair{Now: own})
			} else {
				s.missing = append(s.missing, store.Case{ID: t.ID, Backend: latest.Name, Labels: t.Labels, Error: reason})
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

// notHere is the reason for a gap that may not be the commit's own fault.
const notHere = "cannot be built here"

// gap returns the reason for which a commit has no worker. Only the first such
// error is shown whole, since most others are like it.
func (m *meter) gap(commit checkout.Commit, err error) string {
	reason := pipeline.Unmeasurable(err)
	switch {
	case reason == "":
		// The commit may be sound, as when the disk is full, so the history has no right to call itself whole.
		m.failure = cmp.Or(m.failure, fmt.Errorf("at %s, %w", commit.Short(), err))
		return notHere
	case reason != pipeline.NoCase && !m.explained:
		m.explained = true
		m.log.Note("%v", err)
	}
	return reason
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
		// A package may be newer than the whole range.
		selected.Failures = slices.DeleteFunc(selected.Failures, func(err error) bool { return pipeline.Unmeasurable(err) == pipeline.NoCase })
		if err == nil && (best.All == nil || len(selected.Failures) < len(best.Failures)) {
			best = selected
		}
		m.project.Retain(backend.Distinct(best.All))
		if pipeline.Unmeasurable(errors.Join(err, errors.Join(selected.Failures...))) == "" {
			break
		}
	}
	switch {
	case ctx.Err() != nil:
		return best, context.Cause(ctx)
	case best.All == nil && pipeline.Unmeasurable(failure) != "" && len(commits) > mostBroken:
		return best, fmt.Errorf("none of the last %d commits of the range can be measured, so the cases are not known: %w", mostBroken, failure)
	case best.All == nil:
		return best, failure
	}
	m.targets = best.Targets
	var err error
	m.terms, err = m.project.Terms(ctx, m.targets, *m.spec.Count)
	return best, err
}

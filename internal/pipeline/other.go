package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// An Other is the other side of a comparison, found but not yet built. The zero Other is none.
type Other struct {
	Commit *checkout.Commit
	Worker string
	Saved  *store.Run
	// ID names it in a run, and Name is what a commit was asked for as.
	ID, Name string
}

// Resolve returns the commit that rev names in the suite's repository.
func (p *Project) Resolve(ctx context.Context, rev string) (checkout.Commit, error) {
	switch {
	case p.Suite.Embedded:
		return checkout.Commit{}, errors.New("the embedded suite has no commits.\nRun in a project with an attrib.toml, or use --go PACKAGES")
	case p.Source.Worker != "":
		return checkout.Commit{}, errors.New("attrib cannot build a --worker at another commit.\nUse --baseline-worker PATH, or describe the build in attrib.toml")
	case p.Builder.NoRepo != nil:
		return checkout.Commit{}, p.Builder.NoRepo
	case p.Builder.Repo == nil:
		return checkout.Commit{}, fmt.Errorf("%s is not in a git repository, or git ignores it, so it has no commits.\nUse --baseline-worker PATH or --compare SAVED_RUN", p.Suite.Dir)
	}
	return p.Builder.Repo.Resolve(ctx, rev)
}

// FindOther finds the other side, and so its mistakes, before anything is built.
// The engine is nil if nothing will be counted.
func (p *Project) FindOther(ctx context.Context, against Against, engine Engine) (Other, error) {
	switch {
	case against.Commit != "":
		commit, err := p.Resolve(ctx, against.Commit)
		return Other{Commit: &commit, ID: commit.Hash, Name: against.Commit}, err
	case against.Worker != "":
		return Other{Worker: against.Worker, ID: against.Worker}, nil
	case against.Saved != "":
		saved, err := store.ReadFile(against.Saved)
		if err != nil {
			return Other{}, err
		}
		if engine != nil && saved.Engine != "" && saved.Engine != engine.Name() {
			return Other{}, fmt.Errorf("%s was counted by %s, and counts from different engines cannot be compared.\nAdd --engine %[2]s", against.Saved, saved.Engine)
		}
		return Other{Saved: saved, ID: against.Saved}, nil
	}
	return Other{}, nil
}

// A Pair is one case as it is now and, if there is a baseline that has it, as it was.
type Pair struct {
	Now backend.Target
	Was *backend.Target
}

// Paired is the cases of a run, each with its other side.
type Paired struct {
	Pairs []Pair
	Other Other            // A saved run in it holds only the chosen cases.
	Gone  []backend.Name   // chosen cases that only the baseline has
	All   []backend.Target // today's cases of all shards
	// Failures holds the errors of backends that could not be built or started on one side.
	Failures []error
	Known    []suite.Case // as in Selected
	Unserved []string     // as in Selected
}

// Pair sets the selected cases against the other side. Use the pairs' Now in
// place of the targets, since today's side may be built anew to match the baseline.
func (p *Project) Pair(ctx context.Context, choice Choice, selected Selected, other Other) (Paired, error) {
	paired := Paired{Other: other, All: selected.All, Failures: slices.Clone(selected.Failures), Known: selected.Known, Unserved: selected.Unserved}
	if other.Saved != nil {
		paired.Other.Saved = p.chosenOf(ctx, other.Saved, choice)
	}
	var subjects, references []backend.Target
	for _, t := range selected.Targets {
		if (other.Commit != nil || other.Worker != "") && (!choice.Everywhere || t.Backend.Name == selected.All[0].Backend.Name) {
			subjects = append(subjects, t)
		} else {
			references = append(references, t)
		}
	}
	backends := backend.Distinct(subjects)
	if other.Worker != "" && len(backends) > 1 {
		return Paired{}, errors.New("--baseline-worker stands for one worker, and the selection spans several.\nChoose one with --backend")
	}
	var failures []error
	for _, b := range backends {
		now, was, err := p.Sides(ctx, b, other)
		var pairs []Pair
		if err == nil {
			pairs = match(subjects, b, now, was)
			err = Vet(ctx, pairs)
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		paired.Pairs = append(paired.Pairs, pairs...)
		paired.Gone = append(paired.Gone, p.gone(choice, now, was)...)
	}
	if len(paired.Pairs) == 0 && len(failures) > 0 {
		return Paired{}, errors.Join(failures...)
	}
	paired.Failures = append(paired.Failures, failures...)
	for _, t := range references {
		paired.Pairs = append(paired.Pairs, Pair{Now: t})
	}
	return paired, nil
}

// match pairs the targets of backend b, which runs as now and ran as was.
func match(targets []backend.Target, b, now, was *backend.Backend) (pairs []Pair) {
	old := map[string]suite.Case{}
	for _, c := range was.Cases {
		old[c.Key()] = c
	}
	for _, t := range targets {
		if t.Backend != b {
			continue
		}
		pair := Pair{Now: backend.Target{Backend: now, Case: t.Case}}
		if c, has := old[t.Key()]; has {
			pair.Was = &backend.Target{Backend: was, Case: c}
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// gone names the chosen cases that the baseline has, and today's worker lacks.
func (p *Project) gone(choice Choice, now, was *backend.Backend) (names []backend.Name) {
	present := map[string]bool{}
	for _, c := range now.Cases {
		present[c.Key()] = true
	}
	selected, has := p.selection(choice).Filter(), p.parts[now].entry.Has()
	for _, c := range was.Cases {
		if !present[c.Key()] && has(c.ID) && selected(c) && choice.inShard(c) {
			names = append(names, backend.Name{Backend: now.Name, Key: c.Key()})
		}
	}
	return names
}

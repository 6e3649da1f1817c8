package differential

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/internal/suite"
)

// A Spec says what is compared with which commit.
type Spec struct {
	Source    pipeline.Source
	Choice    pipeline.Choice
	Reference string
	Only      []string // sections of the harness or, without one, areas
	// Workers compares the workers' results even if the suite has a harness.
	Workers bool
}

// Run compares the working tree's output with the reference's, and returns that commit too.
func Run(ctx context.Context, spec Spec, log backend.Log) (*Outcome, checkout.Commit, error) {
	p, err := pipeline.Open(ctx, withEmbeddedSource(spec.Source), log)
	if err != nil {
		return nil, checkout.Commit{}, err
	}
	defer p.Close()
	if spec.Source.Worker != "" || p.Builder.Repo == nil && p.Builder.NoRepo == nil && !p.Suite.Embedded {
		return nil, checkout.Commit{}, errors.New("differential builds a commit of the project.\nRun it on an attrib.toml that is in a git repository")
	}
	commit, err := p.Resolve(ctx, spec.Reference)
	if err != nil {
		return nil, commit, err
	}
	o := &Outcome{Reference: commit.Hash, Operations: []*Operation{}, First: []Difference{}}
	if p.Suite.Differential != nil && !spec.Workers {
		err = o.harnesses(ctx, p, commit, spec.Only)
	} else {
		err = o.workers(ctx, p, commit, spec)
	}
	if ctx.Err() != nil {
		o.Errors = append(o.Errors, "interrupted")
	}
	o.Incomplete = len(o.Errors) > 0
	return o, commit, err
}

// withEmbeddedSource names the embedded suite's folder if that suite is the one
// to run and this is attrib's own checkout, the one place where it has commits.
func withEmbeddedSource(s pipeline.Source) pipeline.Source {
	dir, err := os.Getwd()
	if err != nil || s.Dir != "" || s.Worker != "" || s.Query.Harness != "" || suite.Find(dir) != "" {
		return s
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if source := filepath.Join(dir, "examples", "bignum"); suite.Find(source) != "" {
			s.Dir = source
			break
		}
	}
	return s
}

// sectionsOf returns the sections to run. A harness that names none is run once, without one.
func sectionsOf(d *suite.Differential, only []string) ([]string, error) {
	for _, section := range only {
		if len(d.Sections) > 0 && !slices.Contains(d.Sections, section) {
			return nil, fmt.Errorf("there is no section %q; the harness has %s", section, strings.Join(d.Sections, ", "))
		}
	}
	switch {
	case len(only) > 0:
		return only, nil
	case len(d.Sections) > 0:
		return d.Sections, nil
	}
	return []string{""}, nil
}

func (o *Outcome) harnesses(ctx context.Context, p *pipeline.Project, commit checkout.Commit, only []string) error {
	const name = "differential"
	d := p.Suite.Differential
	sections, err := sectionsOf(d, only)
	if err != nil {
		return err
	}
	if len(d.Harness) == 0 {
		p.Log.Warn("[differential] names no harness files, so the reference is built with its own copy of them")
	}
	now, err := p.Builder.Snapshot(ctx, name, d.Recipe)
	if err != nil {
		return err
	}
	was, err := p.Builder.BuildAt(ctx, name, d.Recipe, commit)
	if err != nil {
		return err
	}
	o.Unit = "line"
	harness := func(name string, program *build.Program) Harness {
		l := program.Launch(false)
		return Harness{Name: name, Args: program.Observed(l.Args), Dir: l.Dir, Env: l.Env}
	}
	p.Log.Begin("comparing", len(sections))
	for _, section := range sections {
		o.Section(ctx, harness(commit.Short(), was), harness("the working tree", now), section, p.Source.Timeout)
		p.Log.Step()
	}
	terms, err := build.Check(now, was)
	if build.Identical(now, was) {
		o.Notes = append(o.Notes, "Both sides are the same program: no change reached the harness.")
	}
	o.Notes = append(o.Notes, terms.Notes()...)
	return err
}

func (o *Outcome) workers(ctx context.Context, p *pipeline.Project, commit checkout.Commit, spec Spec) error {
	choice := spec.Choice
	choice.Selection.Areas = slices.Concat(choice.Selection.Areas, spec.Only)
	choice.Everywhere = true
	selected, err := p.SelectBeside(ctx, choice)
	if err != nil {
		return err
	}
	// Here every backend is set against the commit, and not only the first.
	choice.Everywhere = false
	paired, err := p.Pair(ctx, choice, selected, pipeline.Other{Commit: &commit})
	if err != nil {
		return err
	}
	var fresh []string
	var both []backend.Target
	was, now := map[*backend.Backend][]backend.Target{}, map[*backend.Backend][]backend.Target{}
	for _, pair := range paired.Pairs {
		if pair.Was == nil {
			fresh = append(fresh, pair.Now.Key())
			continue
		}
		b := pair.Now.Backend
		both = append(both, pair.Now)
		was[b], now[b] = append(was[b], *pair.Was), append(now[b], pair.Now)
	}
	o.Unit = "result"
	p.Log.Begin("comparing", len(both))
	for _, b := range backend.Distinct(both) {
		o.results(ctx, was[b], now[b], p.Log.Step)
	}
	if len(fresh) > 0 {
		o.Notes = append(o.Notes, "not compared, since the reference lacks them: "+format.Some(fresh, 10))
	}
	for _, err := range paired.Failures {
		o.Errors = append(o.Errors, err.Error())
	}
	if o.Compared == 0 && len(o.Errors) == 0 && ctx.Err() == nil {
		o.Errors = append(o.Errors, "no case gives a result on both sides, so nothing was compared.\nGive the cases a result for check, or the suite a [differential] harness")
	}
	return nil
}

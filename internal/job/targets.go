package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/groups"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
)

// A Spread says on which backends a case is measured.
type Spread bool

// The spreads.
const (
	FirstBackend Spread = false // the first that has it, or each that was asked for by name
	AllBackends  Spread = true
)

// Targets builds the backends that the selection needs, and returns its cases,
// backend by backend. It returns at least one, or an error.
func (j *Job) Targets(ctx context.Context, spread Spread) ([]measure.Target, error) {
	rows, err := j.Rows(ctx)
	if err != nil {
		return nil, err
	}
	s := &search{Job: j, spread: spread || len(j.Backends) > 1, selected: j.Selection.Filter(), taken: map[string]string{}}
	for _, row := range rows {
		s.known = append(s.known, suite.Case{ID: row.ID, Row: row})
	}
	s.wanted = slices.DeleteFunc(slices.Clone(s.known), func(c suite.Case) bool { return !s.selected(c) })
	for _, backend := range j.Suite.Backends {
		if len(j.Backends) == 0 || slices.Contains(j.Backends, backend.Name) {
			if s.visit(ctx, backend); ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
		}
	}
	if len(s.targets) == 0 && len(j.Failures) > 0 {
		return nil, errors.Join(j.Failures...)
	}
	if err := j.Selection.Check(s.known); err != nil && len(j.Failures) == 0 {
		return nil, errors.Join(append(s.skipped, err)...)
	}
	if len(s.targets) == 0 {
		return nil, errors.Join(append(s.skipped, s.nothing())...)
	}
	for _, err := range s.skipped {
		if len(j.Backends) > 0 {
			j.Failures = append(j.Failures, err)
		} else {
			j.Log.Note("skipping %v", err)
		}
	}
	return s.targets, nil
}

type search struct {
	*Job
	spread   Spread
	selected func(suite.Case) bool
	known    []suite.Case      // all rows, and the named cases of the backends that were opened
	wanted   []suite.Case      // the selected rows
	taken    map[string]string // the backend that has claimed each case
	targets  []measure.Target
	skipped  []error
}

func (s *search) free(key, backend string) bool {
	owner, claimed := s.taken[key]
	return bool(s.spread) || !claimed || owner == backend
}

// complete reports whether the selection names its cases one by one, and all are found.
func (s *search) complete() bool {
	found := func(id string) bool {
		return slices.ContainsFunc(s.targets, func(t measure.Target) bool { return t.Key() == id && (t.Row != nil || !bool(s.spread)) })
	}
	return len(s.Selection.Cases) > 0 && !s.Selection.Partial && !slices.ContainsFunc(s.Selection.Cases, func(id string) bool { return !found(id) })
}

func (s *search) visit(ctx context.Context, backend suite.Backend) {
	has := func(string) bool { return true }
	if len(backend.Cases) > 0 {
		has = suite.Matcher(backend.Cases...)
	}
	p := part{Backend: backend}
	for _, c := range s.wanted {
		if has(c.ID) && s.free(c.ID, backend.Name) {
			p.rows = append(p.rows, c.Row)
		}
	}
	// Only its worker can tell whether a backend has named cases; the embedded ones have none.
	if len(p.rows) == 0 && (s.Suite.Embedded || s.complete()) {
		return
	}
	program, err := s.build(ctx, backend)
	var b *measure.Backend
	if err == nil {
		b, err = s.open(ctx, program, p)
	}
	if errors.Is(err, build.ErrMissingTools) {
		s.skipped = append(s.skipped, err)
		return
	}
	if err != nil {
		// Its cases must not quietly pass to the next backend, which is other code.
		for _, row := range p.rows {
			s.taken[row.ID] = backend.Name
		}
		if !s.Suite.HasCatalog() && !bool(s.spread) && !backend.Part {
			s.selected = func(suite.Case) bool { return false }
		}
		s.Failures = append(s.Failures, err)
		return
	}
	enabled := groups.Enabled(b.Cases)
	for _, c := range b.Cases {
		key := c.ID
		if c.Row == nil {
			if key = c.Key(); has(c.ID) {
				s.known = append(s.known, c)
			}
		}
		named := slices.Contains(s.Selection.Cases, c.ID) || c.Group != "" && slices.Contains(s.Selection.Cases, c.Group)
		if has(c.ID) && s.selected(c) && s.free(key, backend.Name) && (enabled(c) || named) {
			s.taken[key] = backend.Name
			s.targets = append(s.targets, measure.Target{Backend: b, Case: c})
		}
	}
}

func (s *search) nothing() error {
	switch {
	case len(s.known) == 0:
		return errors.New("the suite has no case to run")
	case !slices.ContainsFunc(s.known, s.selected):
		return errors.New("no case matches all of the selection together.\n`attrib list` shows them all")
	case len(s.Backends) > 0:
		return fmt.Errorf("backend %s has none of the selected cases.\n`attrib list --backend %[1]s` shows what it has", strings.Join(s.Backends, ", "))
	}
	return errors.New("no backend that can run here has the selected cases")
}

func (j *Job) open(ctx context.Context, program *build.Program, p part) (*measure.Backend, error) {
	b, err := measure.Open(ctx, program, p.rows, j.Suite.HasCatalog(), j.Timeout)
	if err == nil {
		j.parts[b] = p
	}
	return b, err
}

// Target returns the one case that id names, on the first backend that has it.
func (j *Job) Target(ctx context.Context, id string) (measure.Target, error) {
	if len(j.Backends) > 1 {
		return measure.Target{}, errors.New("one case is measured on one backend; give one --backend, or use attrib report")
	}
	j.Selection.Cases = []string{id}
	targets, err := j.Targets(ctx, FirstBackend)
	if err != nil {
		return measure.Target{}, err
	}
	// Of several matches, a whole name wins over a part of one.
	for _, whole := range []func(measure.Target) bool{
		func(measure.Target) bool { return true },
		func(t measure.Target) bool { return t.Key() == id },
		func(t measure.Target) bool {
			return strings.HasSuffix(t.ID, "."+id) || strings.HasSuffix(t.ID, ".Benchmark"+id)
		},
	} {
		if matches := slices.DeleteFunc(slices.Clone(targets), func(t measure.Target) bool { return !whole(t) }); len(matches) == 1 {
			return matches[0], nil
		}
	}
	var keys []string
	for _, t := range targets[:min(len(targets), 12)] {
		keys = append(keys, t.Key())
	}
	if len(targets) > len(keys) {
		keys = append(keys, "…")
	}
	return measure.Target{}, fmt.Errorf("%q matches %d cases. Choose one, or use attrib count --case:\n  %s", id, len(targets), strings.Join(keys, "\n  "))
}

// List returns the selected cases' keys, each once.
func (j *Job) List(ctx context.Context) (keys []string, err error) {
	if j.Suite.Embedded {
		return j.listEmbedded(ctx)
	}
	targets, err := j.Targets(ctx, FirstBackend)
	seen := map[string]bool{}
	for _, t := range targets {
		if key := t.Key(); !seen[key] {
			seen[key], keys = true, append(keys, key)
		}
	}
	return keys, err
}

// listEmbedded needs no build, since the embedded backends state their cases exactly.
func (j *Job) listEmbedded(ctx context.Context) (ids []string, err error) {
	rows, err := j.Rows(ctx)
	if err != nil {
		return nil, err
	}
	var patterns []string
	for _, b := range j.Suite.Backends {
		if len(j.Backends) == 0 || slices.Contains(j.Backends, b.Name) {
			patterns = append(patterns, b.Cases...)
		}
	}
	s := &search{Job: j, selected: j.Selection.Filter()}
	has := suite.Matcher(patterns...)
	for _, row := range rows {
		c := suite.Case{ID: row.ID, Row: row}
		if s.known = append(s.known, c); has(c.ID) && s.selected(c) {
			ids = append(ids, c.ID)
		}
	}
	if err := j.Selection.Check(s.known); err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return nil, s.nothing()
	}
	return ids, nil
}

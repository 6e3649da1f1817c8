package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/judge/groups"
	"github.com/attrib/attrib/internal/suite"
)

// A search goes through a suite's backends in order, and gives each selected
// case to those that are to measure it.
type search struct {
	project   *Project
	choice    Choice
	selection suite.Selection
	selected  func(suite.Case) bool
	spread    bool // A case goes to every backend that has it.

	known    []suite.Case      // all rows, and the named cases of the backends that were opened
	wanted   []suite.Case      // the selected rows
	taken    map[string]string // the backend that has claimed each case
	targets  []backend.Target
	skipped  []error // of backends whose tools are missing
	failures []error
	opened   int // backends that have named their cases
}

func (p *Project) newSearch(ctx context.Context, choice Choice) (*search, error) {
	if err := p.checkNames(choice); err != nil {
		return nil, err
	}
	rows, err := p.Rows(ctx)
	if err != nil {
		return nil, err
	}
	selection := p.selection(choice)
	s := &search{
		project: p, choice: choice, selection: selection, selected: selection.Filter(),
		spread: choice.Everywhere || len(choice.Backends) > 1, taken: map[string]string{},
	}
	for _, row := range rows {
		c := suite.Case{ID: row.ID, Row: row}
		s.known = append(s.known, c)
		if s.selected(c) {
			s.wanted = append(s.wanted, c)
		}
	}
	return s, nil
}

func (s *search) free(key, backend string) bool {
	owner, claimed := s.taken[key]
	return s.spread || !claimed || owner == backend
}

// complete reports whether the selection names its cases one by one, and all are found.
func (s *search) complete() bool {
	missing := func(id string) bool {
		return !slices.ContainsFunc(s.targets, func(t backend.Target) bool { return t.Key() == id && (t.Row != nil || !s.spread) })
	}
	return len(s.selection.Cases) > 0 && !s.selection.Partial && !slices.ContainsFunc(s.selection.Cases, missing)
}

func (s *search) visit(ctx context.Context, entry suite.Backend, buildOne func(suite.Backend) (*build.Program, error)) {
	has := entry.Has()
	from := part{entry: entry}
	for _, c := range s.wanted {
		if has(c.ID) && s.free(c.ID, entry.Name) {
			from.rows = append(from.rows, c.Row)
		}
	}
	// Only its worker can tell whether a backend has named cases; the embedded ones have none.
	if len(from.rows) == 0 && (s.project.Suite.Embedded || s.complete()) {
		return
	}
	program, err := buildOne(entry)
	var b *backend.Backend
	if err == nil {
		b, err = s.project.open(ctx, program, from)
		err = asNoStart(err)
	}
	switch {
	case errors.Is(err, build.ErrMissingTools):
		s.skipped = append(s.skipped, err)
	case err != nil:
		s.fail(from, err)
	default:
		s.opened++
		s.claim(b, has)
	}
}

// fail keeps a broken backend's cases from passing quietly to the next backend, which is other code.
func (s *search) fail(from part, err error) {
	for _, row := range from.rows {
		s.taken[row.ID] = from.entry.Name
	}
	if !s.project.Suite.HasCatalog() && !s.spread && !from.entry.Part {
		s.selected = func(suite.Case) bool { return false }
	}
	s.failures = append(s.failures, err)
}

// claim gives an open backend the selected cases that are still free.
func (s *search) claim(b *backend.Backend, has func(id string) bool) {
	enabled := groups.Enabled(b.Cases)
	for _, c := range b.Cases {
		if !has(c.ID) {
			continue
		}
		key := c.ID
		if c.Row == nil {
			key = c.Key()
			s.known = append(s.known, c)
		}
		named := slices.Contains(s.selection.Cases, c.ID) || c.Group != "" && slices.Contains(s.selection.Cases, c.Group)
		if s.selected(c) && s.free(key, b.Name) && (enabled(c) || named) {
			s.taken[key] = b.Name
			s.targets = append(s.targets, backend.Target{Backend: b, Case: c})
		}
	}
}

// finish returns what was found, or says why that is nothing.
func (s *search) finish() (Selected, error) {
	if len(s.targets) == 0 && len(s.failures) > 0 {
		return Selected{}, errors.Join(s.failures...)
	}
	if err := s.selection.Check(s.known); err != nil && len(s.failures) == 0 {
		return Selected{}, errors.Join(append(s.skipped, err)...)
	}
	if len(s.targets) == 0 {
		return Selected{}, errors.Join(append(s.skipped, s.nothing())...)
	}
	found := Selected{All: s.targets, Failures: s.failures, Unserved: s.unserved()}
	if s.opened == len(s.project.Suite.Backends) {
		found.Known = s.known
	}
	for _, err := range s.skipped {
		if len(s.choice.Backends) > 0 {
			found.Failures = append(found.Failures, err)
		} else {
			s.project.Log.Note("skipping %v", err)
		}
	}
	return found, nil
}

// unserved returns the selected rows that no backend has. Where the user chose
// backends, or one failed, the gaps have another cause.
func (s *search) unserved() (ids []string) {
	if len(s.choice.Backends) > 0 || len(s.failures) > 0 {
		return nil
	}
	for _, c := range s.wanted {
		if _, claimed := s.taken[c.ID]; !claimed && s.choice.inShard(c) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

func (s *search) nothing() error {
	switch {
	case len(s.known) == 0:
		return errors.New("the suite has no case to run")
	case !slices.ContainsFunc(s.known, s.selected):
		return errors.New("no case matches all of the selection together.\n`attrib list` shows them all")
	case len(s.choice.Backends) > 0:
		return fmt.Errorf("backend %s has none of the selected cases.\n`attrib list --backend %[1]s` shows what it has", strings.Join(s.choice.Backends, ", "))
	}
	return errors.New("no backend that can run here has the selected cases")
}

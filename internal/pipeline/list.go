package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/attrib/attrib/internal/backend"
)

// List returns the keys of the chosen cases, each once. If only some backends
// fail, it returns the others' keys beside the error.
func List(ctx context.Context, source Source, choice Choice, log backend.Log) ([]string, error) {
	p, err := Open(ctx, source, log)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if p.Suite.Embedded {
		return p.listEmbedded(ctx, choice)
	}
	selected, err := p.Select(ctx, choice)
	if err != nil {
		return nil, err
	}
	var keys []string
	seen := map[string]bool{}
	for _, t := range selected.Targets {
		if key := t.Key(); !seen[key] {
			seen[key] = true
			keys = append(keys, key)
		}
	}
	return keys, errors.Join(selected.Failures...)
}

// listEmbedded needs no build, since the embedded backends state their cases exactly.
func (p *Project) listEmbedded(ctx context.Context, choice Choice) ([]string, error) {
	s, err := p.newSearch(ctx, choice)
	if err != nil {
		return nil, err
	}
	if err := s.selection.Check(s.known); err != nil {
		return nil, err
	}
	var tests []func(string) bool
	for _, entry := range p.Suite.Backends {
		if choice.wants(entry.Name) {
			tests = append(tests, entry.Has())
		}
	}
	var ids []string
	for _, c := range s.wanted {
		if slices.ContainsFunc(tests, func(has func(string) bool) bool { return has(c.ID) }) {
			ids = append(ids, c.ID)
		}
	}
	if len(ids) == 0 {
		return nil, s.nothing()
	}
	return ids, nil
}

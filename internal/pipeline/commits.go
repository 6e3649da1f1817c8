package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"syscall"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// This file serves the studies that measure many commits.

// The reasons for which a commit has no figure for a case.
const (
	NoBuild = "does not build"
	NoStart = "does not start"
	NoCase  = "lacks the case"
)

// Unmeasurable returns the reason, if an error of At or SelectAt is the commit's own
// fault. It is "" for an error that any commit would meet, such as a full disk.
func Unmeasurable(err error) string {
	switch {
	case DiskFull(err):
		return ""
	case errors.Is(err, suite.ErrNoCases):
		return NoCase
	case errors.Is(err, build.ErrFailed):
		return NoBuild
	case errors.Is(err, ErrNoStart):
		return NoStart
	}
	return ""
}

// DiskFull reports whether an error comes from a lack of room.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, count.ErrDiskFull)
}

// A noStartError is ErrNoStart in the words of its cause.
type noStartError struct{ error }

func (e noStartError) Unwrap() []error { return []error{e.error, ErrNoStart} }

func asNoStart(err error) error {
	if err == nil {
		return nil
	}
	return noStartError{err}
}

// Retain frees the trees and the memory of all backends but the given ones, which alone may still be used.
func (p *Project) Retain(backends []*backend.Backend) {
	var programs []*build.Program
	for _, b := range backends {
		programs = append(programs, b.Program)
	}
	p.Builder.Retain(programs)
	maps.DeleteFunc(p.parts, func(b *backend.Backend, _ part) bool { return !slices.Contains(backends, b) })
	clear(p.profiles)
	p.symbols = symbols.Cache{}
}

// Terms returns for each target a hash of all that its figures depend on, apart from the commit and the machine.
func (p *Project) Terms(ctx context.Context, targets []backend.Target, counting Counting) (map[backend.Name]string, error) {
	engine, err := p.Engine(ctx, &counting)
	if err != nil {
		return nil, err
	}
	facts, _ := engine.Describe(false)
	// Another version of the tool is a change of the machine, which a history marks.
	delete(facts, "valgrind")
	settings, err := json.Marshal([]any{engine.Name(), facts, counting.Window, counting.Options.Valgrind.CacheSim, p.Source.Query.Tags, p.Suite.Go})
	if err != nil {
		return nil, err
	}
	harnesses := map[*backend.Backend]string{}
	for _, b := range backend.Distinct(targets) {
		if harnesses[b], err = p.Builder.HarnessKey(ctx, p.parts[b].entry); err != nil {
			return nil, err
		}
	}
	terms := map[backend.Name]string{}
	for _, t := range targets {
		calls, _ := p.Suite.CallsOf(t.ID)
		own, err := json.Marshal([]any{t.Name(), t.Row, calls})
		if err != nil {
			return nil, err
		}
		terms[t.Name()] = cache.Key(string(settings), harnesses[t.Backend], string(own))
	}
	return terms, nil
}

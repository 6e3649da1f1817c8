// Package harness lists the ways in which cases arrive. Each is a package below
// this one, and the pipeline knows none of them by name.
//
// To add one, write a type that implements [Harness], and put it in [all]. If it
// can also make a suite without an attrib.toml, give it the method of [Finder].
package harness

import (
	"context"
	"fmt"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/memory"
	"github.com/attrib/attrib/internal/harness/cargobench"
	"github.com/attrib/attrib/internal/harness/catch2"
	"github.com/attrib/attrib/internal/harness/command"
	"github.com/attrib/attrib/internal/harness/criterion"
	"github.com/attrib/attrib/internal/harness/divan"
	"github.com/attrib/attrib/internal/harness/gobench"
	"github.com/attrib/attrib/internal/harness/googlebench"
	"github.com/attrib/attrib/internal/harness/kit"
	"github.com/attrib/attrib/internal/harness/plain"
	"github.com/attrib/attrib/internal/harness/pytest"
	"github.com/attrib/attrib/internal/suite"
)

// A Harness opens and counts one kind of program.
type Harness interface {
	Name() string
	// Recognises reports whether a built program is of this kind.
	Recognises(ctx context.Context, c *backend.Candidate) (bool, error)
	// Open returns a program that it recognised as a backend, with its cases.
	Open(ctx context.Context, c *backend.Candidate) (*backend.Backend, error)
	// Strategy returns a new way to count the backend's cases in one process.
	Strategy(b *backend.Backend) count.Strategy
}

// A Finder is a harness that makes a suite from what a project has already.
type Finder interface {
	Suite(ctx context.Context, q suite.Query) (*suite.Suite, error)
}

// A Cutter is a harness that can tell its calls from its other work in a native
// run. The cases of any other have no figures of memory, unless Go's runtime gives them.
type Cutter interface {
	Cut(b *backend.Backend) memory.Cut
}

// all holds the harnesses in the order in which they are asked. The last takes any program.
var all = []Harness{
	command.Harness{},
	pytest.Harness{},
	// These read the program's file. The later ones start it, which would run a framework's benchmarks.
	googlebench.Harness,
	catch2.Harness,
	criterion.Harness,
	divan.Harness,
	cargobench.Harness{},
	gobench.Harness{},
	kit.Harness{},
	plain.Harness{},
}

func named(name string) Harness {
	for _, h := range all {
		if h.Name() == name {
			return h
		}
	}
	return nil
}

// Find returns the suite that a query asks a harness for.
func Find(ctx context.Context, q suite.Query) (*suite.Suite, error) {
	finder, ok := named(q.Harness).(Finder)
	if !ok {
		return nil, fmt.Errorf("no harness named %q makes a suite by itself", q.Harness)
	}
	return finder.Suite(ctx, q)
}

// Open has the first harness that recognises a program open it.
func Open(ctx context.Context, c *backend.Candidate) (*backend.Backend, error) {
	defer c.Close()
	for _, h := range all {
		recognised, err := h.Recognises(ctx, c)
		if err != nil {
			return nil, err
		}
		if !recognised {
			continue
		}
		b, err := h.Open(ctx, c)
		if err != nil {
			return nil, err
		}
		b.Harness = h.Name()
		return b, nil
	}
	return nil, fmt.Errorf("no harness recognises worker %q", c.Program.Name)
}

// Strategy returns a new way to count the cases of a backend that Open returned.
func Strategy(b *backend.Backend) count.Strategy { return named(b.Harness).Strategy(b) }

// Cut returns the way to find the calls of a backend that Open returned, or nil if its harness has none.
func Cut(b *backend.Backend) memory.Cut {
	if cutter, ok := named(b.Harness).(Cutter); ok {
		return cutter.Cut(b)
	}
	return nil
}

package pipeline

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/memory"
	"github.com/attrib/attrib/internal/engine/remember"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/harness"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// A Project is an open suite, with the builder of its backends.
type Project struct {
	Suite   *suite.Suite
	Builder *build.Builder
	Log     backend.Log
	Source  Source

	rows     []*suite.Row              // memo of Rows
	parts    map[*backend.Backend]part // what each open backend was made from
	valgrind *valgrind.Tool            // memo of Callgrind
	memory   *memory.Engine            // memo of memoryEngine
	symbols  symbols.Cache
	profiles map[*calltree.Tree]*pprof.Profile // memo of Profile
	texts    map[commitFile]string             // memo of measuredText
}

// A part is a backend's entry in the suite, and the rows that its worker is shown.
type part struct {
	entry suite.Backend
	rows  []*suite.Row
}

// Open finds the suite. It builds nothing yet. The caller closes the project.
func Open(ctx context.Context, source Source, log backend.Log) (*Project, error) {
	s, err := findSuite(ctx, source, log)
	if err != nil {
		return nil, err
	}
	for i := range s.Backends {
		s.Backends[i].Recipe = withEnv(s.Backends[i].Recipe, source.Env)
		s.Backends[i], err = harness.Complete(s.Backends[i])
		if err != nil {
			return nil, err
		}
	}
	if s.Differential != nil {
		s.Differential.Recipe = withEnv(s.Differential.Recipe, source.Env)
	}
	builder, err := build.New(ctx, s, log)
	if err != nil {
		return nil, err
	}
	return &Project{
		Suite: s, Builder: builder, Log: log, Source: source,
		parts: map[*backend.Backend]part{}, profiles: map[*calltree.Tree]*pprof.Profile{},
	}, nil
}

func findSuite(ctx context.Context, source Source, log backend.Log) (*suite.Suite, error) {
	switch {
	case source.Dir != "":
		return loadSuite(ctx, source.Dir, source.Query.Tags)
	case source.Worker != "":
		return suite.ForWorker(source.Worker, source.Catalog)
	case source.Query.Harness != "":
		return harness.Find(ctx, source.Query)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if path := suite.Find(dir); path != "" {
		return loadSuite(ctx, path, source.Query.Tags)
	}
	log.Note("no attrib.toml here or above, so using the embedded suite of big-number cases")
	return build.Embedded()
}

// loadSuite reads an attrib.toml, and adds the benchmarks that its table [go] names.
func loadSuite(ctx context.Context, path, tags string) (*suite.Suite, error) {
	s, err := suite.Load(path)
	if err != nil || s.Go == nil {
		return s, err
	}
	found, err := harness.Find(ctx, suite.Query{Harness: "go", Tags: tags, File: s})
	if err != nil {
		return nil, err
	}
	s.Backends, s.LongIDs = append(s.Backends, found.Backends...), found.LongIDs
	return s, nil
}

// withEnv returns a recipe that also has these variables.
func withEnv(r suite.Recipe, entries []string) suite.Recipe {
	env := map[string]string{}
	maps.Copy(env, r.Env)
	for _, entry := range entries {
		if name, value, set := strings.Cut(entry, "="); set {
			env[name] = value
		} else {
			r.PassEnv = append(slices.Clip(r.PassEnv), name)
		}
	}
	r.Env = env
	return r
}

// Close removes the project's checkouts.
func (p *Project) Close() { p.Builder.Close() }

// Rows returns the suite's whole catalog.
func (p *Project) Rows(ctx context.Context) (rows []*suite.Row, err error) {
	if p.rows == nil {
		p.rows, err = p.Suite.Rows(ctx)
	}
	return p.rows, err
}

// Callgrind returns the engine that counts by simulation. It remembers nothing.
func (p *Project) Callgrind(ctx context.Context) (Engine, error) { return p.callgrind(ctx) }

func (p *Project) callgrind(ctx context.Context) (engine count.Engine, err error) {
	if p.valgrind == nil {
		p.valgrind, err = valgrind.Find(ctx, p.valgrindOptions()...)
	}
	return count.Engine{Tool: p.valgrind, Strategy: harness.Strategy}, err
}

func (p *Project) valgrindOptions() []string {
	return slices.Concat(p.Suite.Valgrind, p.Source.Valgrind)
}

// Engine returns the engine that makes a run's counts.
func (p *Project) Engine(ctx context.Context, c *Counting) (Engine, error) {
	switch {
	case c == nil:
		return nil, nil
	case c.Engine != nil:
		return c.Engine, nil
	}
	engine, err := p.callgrind(ctx)
	return remember.Counts{Engine: engine, Fresh: c.Fresh}, err
}

// open has a harness open a program that was built from a part.
func (p *Project) open(ctx context.Context, program *build.Program, from part) (*backend.Backend, error) {
	b, err := harness.Open(ctx, &backend.Candidate{Program: program, Rows: from.rows, Catalog: p.Suite.HasCatalog(), Timeout: p.Source.Timeout, Entry: from.entry})
	if err == nil {
		p.parts[b] = from
	}
	return b, err
}

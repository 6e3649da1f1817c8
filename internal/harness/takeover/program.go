package takeover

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
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/symbols"
	"github.com/attrib/attrib/worker"
)

// A Program is one build of a benchmark program.
type Program struct {
	Path  string
	Args  []string      // those that the suite gives it
	Entry suite.Backend // what the suite says of it

	framework  *Framework
	backend    *backend.Backend
	library    string
	benchmarks []Benchmark
	symbols    symbols.Cache
}

func newProgram(ctx context.Context, f *Framework, c *backend.Candidate) (*Program, error) {
	if c.Catalog {
		return nil, errors.New("they serve no catalog.\nGive them a suite of their own")
	}
	p := &Program{Path: c.Program.Args[0], Args: c.Program.Args[1:], Entry: c.Entry, framework: f, backend: c.Backend()}
	if err := checkPreloadable(p.Path); err != nil {
		return nil, err
	}
	p.backend.Spawn, p.backend.Adapted = p.spawn, true
	var err error
	p.library, err = library(ctx, f)
	return p, err
}

// A sharer is a tool that builds several programs for one backend, whose ids may collide.
type sharer interface {
	Distinct(benchmarks []Benchmark) []Benchmark
}

// list returns the program's benchmarks.
func (p *Program) list(ctx context.Context) ([]Benchmark, error) {
	if p.framework.Identify != nil && !p.Symbols().HasDWARF() {
		return nil, errors.New("the program has no line tables, by which attrib finds the timer.\nUse --cargo, or build it with CARGO_PROFILE_BENCH_DEBUG=limited")
	}
	benchmarks, err := p.framework.List(ctx, p)
	if tool, shares := p.Entry.Tool.(sharer); shares {
		benchmarks = tool.Distinct(benchmarks)
	}
	return benchmarks, err
}

// Symbols returns the program's symbols and line tables.
func (p *Program) Symbols() *symbols.Object { return p.symbols.Open(p.Path) }

// functionsOf returns the functions at some return addresses, with those that were inlined.
func (p *Program) functionsOf(stack []uint64) (functions []string) {
	for _, address := range stack {
		for _, frame := range p.Symbols().Resolve(address - 1) {
			functions = append(functions, strings.TrimLeft(frame.Function, "<"))
		}
	}
	return functions
}

// spawn starts the program with the library, after any that are preloaded already.
func (p *Program) spawn(ctx context.Context, config worker.Config) (backend.Process, error) {
	env := build.EnvMap(slices.Concat(p.framework.Env, config.Env))
	env["LD_PRELOAD"] = strings.TrimPrefix(env["LD_PRELOAD"]+":"+p.library, ":")
	env["ATTRIB_TAKE_OVER"] = p.backend.Program.Launch(false).Args[0]
	config.Env = build.EnvList(env)
	server, err := worker.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	return &process{ctx: ctx, program: p, server: server, host: server.Pid()}, nil
}

// An Outcome is what came of a program's run to its end.
type Outcome struct {
	Output string // its standard output
	Seen   int    // the benchmarks that the hook came to
	Exited int    // its exit status
	Signal int    // the signal that killed it, or 0
}

// Run runs the program to its end. The options must be such that its hook takes over no benchmark.
func (p *Program) Run(ctx context.Context, options [3]int64, args ...string) (Outcome, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return Outcome{}, err
	}
	defer os.RemoveAll(dir)
	s, err := p.backend.Start(ctx, nil, backend.Placement{})
	if err != nil {
		return Outcome{}, err
	}
	defer s.Close()
	file := filepath.Join(dir, "output")
	if err := s.Ask("output "+file, "", nil); err != nil {
		return Outcome{}, err
	}
	if err := p.checkLibraries(s); err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	if err := s.Ask(runCommand(0, 0, Benchmark{Args: args, Options: options}), "exited", &outcome); err != nil {
		return Outcome{}, err
	}
	output, err := os.ReadFile(file)
	outcome.Output = string(output)
	return outcome, err
}

// checkLibraries refuses a side that has loaded a shared library of the other's.
func (p *Program) checkLibraries(s *backend.Session) error {
	image, err := proc.Inspect(s.Pid())
	if err != nil {
		return nil
	}
	return p.backend.Program.CheckMapped(image.Mapped)
}

// Lines runs the program as Run does, and returns the lines that it printed if it succeeded.
func (p *Program) Lines(ctx context.Context, options [3]int64, args ...string) ([]string, error) {
	outcome, err := p.Run(ctx, options, args...)
	if err != nil {
		return nil, err
	}
	if outcome.Exited != 0 || outcome.Signal != 0 {
		return nil, p.Failed(outcome, args)
	}
	return strings.FieldsFunc(outcome.Output, func(r rune) bool { return r == '\n' || r == '\r' }), nil
}

// Failed returns the error for a run to the end that went wrong.
func (p *Program) Failed(outcome Outcome, args []string) error {
	how := fmt.Sprintf("exited with status %d", outcome.Exited)
	if outcome.Signal != 0 {
		how = fmt.Sprintf("died of signal %d", outcome.Signal)
	}
	return fmt.Errorf("the program %s.\nTo see why, run: %s", how, p.byHand(args))
}

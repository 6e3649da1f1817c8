// Package takeover measures the benchmarks of a C++ or Rust framework in the
// user's own binary. It holds what those harnesses share.
//
// A library is preloaded into the program (c/serve.c, and a part from the
// framework's package). It lets the program start as usual, gets control at the
// wanted benchmark, and makes runs of exactly n iterations, of which it times or
// counts only the stretches that the framework would time. A process (process.go)
// turns that into the worker protocol, so the engines see an ordinary worker.
package takeover

import (
	"context"
	"fmt"
	"regexp"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/memory"
	"github.com/attrib/attrib/internal/suite"
)

// A Framework says how one framework's programs are known, listed and driven.
type Framework struct {
	Name  string // as the key framework of attrib.toml has it
	Title string // for messages
	// Marks are texts, of which the symbols or constants of each of its programs hold one.
	Marks []string
	// Hook is its part of the library, in C.
	Hook string
	// Env is added to the program's environment.
	Env []string
	// Chatter matches what it prints at every start, which would hide a failure's cause. It may be nil.
	Chatter *regexp.Regexp
	// Seeded says that its programs seed their hashes anew in each process.
	Seeded bool

	// Defines reports whether the text of a C++ file defines benchmarks. It is nil for other languages.
	Defines func(text []byte) bool
	// List returns a program's benchmarks.
	List func(ctx context.Context, p *Program) ([]Benchmark, error)
	// Explain says what a word of the hook's means, with which it gave up a run. It is nil if the hook never does.
	Explain func(ctx context.Context, p *Program, b Benchmark, fault string) Fault
	// Identify answers a hook that asks who reads the clock. It takes the functions of a stack,
	// innermost first, with those that were inlined. It is nil if the hook does not ask.
	Identify func(functions []string) int
	// Sized returns a benchmark whose arguments ask for n iterations, for a framework
	// that starts again for each run. It is nil if the hook sets their number.
	Sized func(b Benchmark, n int) Benchmark

	// Root is a function under which every run is made, for sampled profiles.
	Root string
	// Own returns the part of a counted stack, leaf first, that is the benchmark's.
	// It returns nil for the stack of another thread.
	Own func(stack []string) []string
	// IsTimer reports whether a function belongs to the framework's timer. measuredClock
	// says that the benchmark reads the clock too, perhaps through the same functions.
	IsTimer func(function string, measuredClock bool) bool
}

// A Benchmark is one case, and the way to run it.
type Benchmark struct {
	ID      string
	Labels  map[string]string
	Args    []string // select it, after the program's own arguments
	Options [3]int64 // for the framework's hook
	Plain   []string // select it for a run without attrib
	Notes   []string // about its counts
	// Finite says that the program must start again after a few iterations, so long runs are out of reach.
	Finite bool
	// LeftOut is the reason why it cannot be measured, if there is one.
	LeftOut string
}

// A Fault is why a benchmark has no run.
type Fault struct {
	Reason  string
	Skipped bool // It is left out, and has not failed.
}

// A Harness is a framework's entry in the list of harnesses.
type Harness struct{ Framework *Framework }

// Name returns the framework's.
func (h Harness) Name() string { return h.Framework.Name }

// Describe returns the framework.
func (h Harness) Describe() *Framework { return h.Framework }

// Recognises reads the program's file, unless the suite names its framework.
func (h Harness) Recognises(_ context.Context, c *backend.Candidate) (bool, error) {
	if named := c.Entry.Framework; named != "" {
		return named == h.Framework.Name, nil
	}
	if c.Catalog || c.Program.Go || c.Program.Script {
		return false, nil
	}
	// A worker may use a framework's helpers, and is still a worker.
	return Holds(c.Program.Args[0], h.Framework.Marks...) && !Holds(c.Program.Args[0], kitMarks...), nil
}

// kitMarks are in every worker that has the C or the Rust kit.
var kitMarks = []string{`"attrib":1`, "attrib_loop"}

// Open has the program list its benchmarks.
func (h Harness) Open(ctx context.Context, c *backend.Candidate) (*backend.Backend, error) {
	f := h.Framework
	p, err := newProgram(ctx, f, c)
	if err != nil {
		return nil, fmt.Errorf("cannot measure %s's benchmarks in backend %q: %w", f.Title, c.Program.Name, err)
	}
	p.benchmarks, err = p.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s's benchmarks in backend %q: %w", f.Title, c.Program.Name, err)
	}
	b := p.backend
	b.Facts = map[string]any{"framework": f.Name}
	// Each case has a process of its own, so to fork is only to leave the last one.
	b.Can = backend.Capabilities{Kit: true, Fork: true, Seeded: f.Seeded}
	b.Loop = backend.Loop{Root: f.Root, Fewest: 1, Prepares: true, StartAllocates: true}
	b.Cases, b.Given = nil, p.benchmarks
	for i, benchmark := range p.benchmarks {
		b.Cases = append(b.Cases, suite.Case{ID: benchmark.ID, Labels: benchmark.Labels, Named: i})
	}
	return b, nil
}

// Strategy takes a shorter run from a longer one.
func (h Harness) Strategy(*backend.Backend) count.Strategy { return strategy{h.Framework} }

// Cut takes the allocations of the stretches that the framework would time.
func (Harness) Cut(*backend.Backend) memory.Cut { return memory.Marked }

// Numbered gives benchmarks that repeat an earlier one's id the suffixes #2, #3 and so on.
func Numbered(benchmarks []Benchmark) []Benchmark {
	var numbered []Benchmark
	taken := map[string]bool{}
	for _, b := range benchmarks {
		name := b.ID
		for n := 2; taken[b.ID]; n++ {
			b.ID = fmt.Sprintf("%s #%d", name, n)
		}
		taken[b.ID] = true
		numbered = append(numbered, b)
	}
	return numbered
}

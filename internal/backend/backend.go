// Package backend runs built workers. A [Candidate] is a program that a harness
// may open, a [Backend] is one that has said what it can do, and a [Session] is
// one process of it. The engines measure through sessions.
package backend

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/suite"
)

// A Backend is a built worker, with what it has said about itself.
type Backend struct {
	Name    string
	Program *build.Program
	Harness string         // the name of the harness that opened it
	Facts   map[string]any // its answer to version, for a run's header; nil if it has none
	Can     Capabilities
	Loop    Loop
	Runtime Runtime
	Cases   []suite.Case // those that it supports, among the rows that it was shown
	// Spawn starts its processes. A harness whose programs do not speak the
	// protocol sets one that speaks it for them.
	Spawn Spawner
	// Adapted says that its program takes no commands when it is started by hand.
	Adapted bool
	// Given holds whatever else decides what Spawn's processes do, as data that JSON can hold.
	// A remembered count is used only while it is the same.
	Given any

	timeout    time.Duration
	catalog    bool          // It takes a catalog as its last argument.
	resolved   *build.Launch // what a launcher script ends up running
	catalogArg string        // stands for the catalog in resolved

	callsOnce sync.Once
	callsErr  error // why it seems to have no calls command
}

// Capabilities are what a worker announces in its answer to version.
type Capabilities struct {
	Kit         bool   // It has a kit's commands, such as list and calls empty.
	More        bool   // It can make more calls without a new set-up.
	Fork        bool   // It can serve from a child of itself.
	Interpreted bool   // Its loop is slow enough to matter.
	Instruments bool   // It turns Callgrind's instrumentation on before its first calls.
	Seeded      bool   // Its hashes are seeded anew in each process.
	Benchmarks  bool   // Its cases hold their own loops.
	Marks       string // the function in which it marks its calls for Callgrind
	Cut         string // a function that it calls around its loop, in place of the clock
	Language    string
	JIT         JIT
}

// A JIT says whether a worker's runtime compiles code as it runs.
type JIT int

// The states of a JIT.
const (
	NoJIT JIT = iota
	JITOff
	JITOn
)

// capabilitiesOf reads a worker's answer to version. A plain worker's is any
// object, so its keys mean nothing, apart from those on its runtime.
func capabilitiesOf(facts map[string]any) Capabilities {
	text := func(key string) string {
		value, _ := facts[key].(string)
		return value
	}
	var can Capabilities
	if facts["attrib"] != nil {
		can = Capabilities{
			Kit: true, More: facts["more"] == true, Fork: facts["fork"] == true, Seeded: facts["seeded"] == true,
			Benchmarks: facts["benchmarks"] == true, Marks: text("marks"), Cut: text("cut"), Language: text("language"),
			Instruments: facts["instruments"] == true,
		}
	}
	can.Interpreted = facts["interpreted"] == true
	switch {
	case strings.HasPrefix(text("jit"), "on"):
		can.JIT = JITOn
	case facts["jit"] != nil:
		can.JIT = JITOff
	}
	return can
}

// A Loop says how a worker makes its calls, for the engines that watch it from outside.
type Loop struct {
	// Root is the function under which the calls run.
	Root string
	// OnlyCalls says that nothing but the calls runs under Root.
	OnlyCalls bool
	// Fewest is the smallest number of calls that is made as larger ones are.
	Fewest int
	// Prepares says that each command runs the case's set-up again.
	Prepares bool
	// StartAllocates says that a case's first command makes hundreds of allocations, in the language's usual way.
	StartAllocates bool
	// TimesSetUp says that a set-up may be inside the time that the worker reports.
	TimesSetUp bool
	// LeastSample is how long a sample must take to stand for a long run.
	LeastSample time.Duration
	// Whole says that a call is a run of whole processes, all of which are counted, and its result is what they print.
	Whole bool
}

// A Runtime is the language runtime in a worker, where that shapes its counts.
type Runtime int

// The runtimes.
const (
	NativeRuntime Runtime = iota
	GoRuntime
)

// A Target is one case on one backend.
type Target struct {
	Backend *Backend
	suite.Case
}

// A Name tells a case from all others on its side of a run.
type Name struct{ Backend, Key string }

// Name returns the target's name.
func (t Target) Name() Name { return Name{t.Backend.Name, t.Key()} }

// Find returns the backend's case with the same id and labels as c.
func (b *Backend) Find(c suite.Case) (Target, bool) {
	for _, own := range b.Cases {
		if own.ID == c.ID && own.Key() == c.Key() {
			return Target{b, own}, true
		}
	}
	return Target{}, false
}

// Distinct returns the backends of some targets, each once, in order.
func Distinct(targets []Target) []*Backend {
	var backends []*Backend
	for _, t := range targets {
		if !slices.Contains(backends, t.Backend) {
			backends = append(backends, t.Backend)
		}
	}
	return backends
}

// A Log takes progress and warnings.
type Log = build.Log

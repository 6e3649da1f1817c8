package attrib

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/attrib/attrib/internal/harness"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/terminal"
	"github.com/attrib/attrib/store"
)

// A Request says what to measure. Each field means what the flag of attrib count
// with a like name does, and its zero value is that flag's default. Relative
// paths and Go's patterns start at the working directory.
type Request struct {
	// At most one of these six names the benchmarks. With none, the nearest attrib.toml does.
	Suite   string   // the folder of an attrib.toml
	Worker  string   // a worker or benchmark program that is already built
	Go      []string // Go packages, such as "./..."
	Cargo   bool     // the Cargo package or workspace in the working directory
	Pytest  []string // paths of pytest-benchmark tests
	Command []string // a program and its arguments

	Cases    []string // globs over ids; none selects all
	Backends []string
	Env      []string // NAME=value, or NAME to pass a variable on

	// At most one of these two names the other side of a comparison.
	Baseline string // a commit
	Compare  string // the file of a saved run

	// Limits outrank those of the suite's attrib.toml. They need another side.
	Limits Limits

	Calls   int  // how many calls are counted
	NoClock bool // Cases that moved are not timed.
	Fresh   bool // No remembered count is used.

	Timeout time.Duration // of each command to a worker
	OutDir  string        // for the profiles of the cases that moved
	Log     io.Writer     // gets progress and notes; nil drops them
}

// Count measures what a request names. Each case is counted in isolation, so the run can be saved and compared later.
//
// The error is for a run that could not be made at all, as when a build fails.
// A case that fails has its own error in the run, and the verdict is then
// [NotDone]. So it is if ctx ends, when the run holds what was measured until then.
func Count(ctx context.Context, r Request) (*store.Run, Verdict, error) {
	spec, err := r.spec()
	if err != nil {
		return nil, Verdict{Status: NotDone}, err
	}
	if r.Log == nil {
		r.Log = io.Discard
	}
	log := terminal.NewLog(r.Log)
	defer log.End()
	result, err := pipeline.Run(ctx, spec, log)
	if err != nil {
		return nil, Verdict{Status: NotDone}, err
	}
	return result.Run, verdictOf(result.Verdict), nil
}

func (r Request) spec() (pipeline.Spec, error) {
	spec := pipeline.UsualSpec()
	source := &spec.Source
	source.Dir, source.Worker, source.Env = r.Suite, r.Worker, r.Env
	spec.Choice.Selection.Cases, spec.Choice.Backends = r.Cases, r.Backends
	spec.Against = pipeline.Against{Commit: r.Baseline, Saved: r.Compare}
	spec.Count.Window.Calls, spec.Count.Fresh = r.Calls, r.Fresh
	spec.Count.Options.Isolate = true
	if r.NoClock {
		spec.Clock.Cases = pipeline.NoCases
	}
	if r.Timeout > 0 {
		source.Timeout = r.Timeout
	}
	if r.OutDir != "" {
		spec.OutDir = r.OutDir
	}
	asked := harness.Asked{Go: r.Go, Cargo: r.Cargo, Pytest: r.Pytest, Command: r.Command}
	var oneWay bool
	*source, oneWay = source.Asking(asked.Queries())
	if !oneWay {
		return spec, errors.New("a request's Suite, Worker, Go, Cargo, Pytest and Command each name the benchmarks; set one")
	}
	if err := r.check(); err != nil {
		return spec, err
	}
	var err error
	spec.Gate, err = r.Limits.rules()
	return spec, err
}

func (r Request) check() error {
	compared := r.Baseline != "" || r.Compare != ""
	switch {
	case r.Baseline != "" && r.Compare != "":
		return errors.New("a request names both Baseline and Compare; set one")
	case r.Calls < 0 || r.Calls > suite.MostCalls:
		return errors.New("the request's Calls is out of range")
	case !compared && (len(r.Limits.Rise) > 0 || r.Limits.FailSlower || r.Limits.Strict):
		return errors.New("limits need something to compare with; set Baseline or Compare")
	case r.Limits.FailSlower && r.NoClock:
		return errors.New("the limit FailSlower needs the clock; leave out NoClock")
	}
	return nil
}

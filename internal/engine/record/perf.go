package record

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
	"github.com/attrib/attrib/perfctr"
)

// DefaultFrequency is a prime, so that samples do not keep step with a timer.
const DefaultFrequency = 997

// Perf samples a command on the real processor, so many times in a second of CPU time.
func Perf(ctx context.Context, c Command, frequency, depth int) (*Result, error) {
	tool, err := sampling.Find(ctx)
	if err != nil {
		return nil, err
	}
	o := sampling.Options{Frequency: frequency, FramePointers: c.IsGo()}
	if o.Event, err = sampling.Event(perfctr.CoresLike(proc.AllowedCPUs()[0])); err != nil {
		return nil, err
	}
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "perf.data")
	// perf ends as its command did.
	state, err := c.run(ctx, append(tool.Args(o, file), "--quiet", "--"), nil)
	if err != nil {
		return nil, err
	}
	r := &Result{}
	if ctx.Err() != nil {
		r.Failure = fmt.Errorf("%s was stopped: %w", c.Args[0], context.Cause(ctx))
	} else if state.ExitCode() > 0 {
		r.Failure = fmt.Errorf("%s exited with status %d", c.Args[0], state.ExitCode())
	} else if !state.Success() {
		r.Failure = fmt.Errorf("%s died (%v)", c.Args[0], state)
	}
	recording, err := tool.Read(context.WithoutCancel(ctx), file, o)
	if err != nil {
		return nil, errors.Join(r.Failure, err)
	}
	if recording.Samples() == 0 {
		return nil, errors.Join(r.Failure, fmt.Errorf("no sample was taken: %s spent too little time in user mode.\nRaise --frequency, or use --engine callgrind", c.Args[0]))
	}
	r.Profile = recording.Profile(calltree.Options{Symbols: &symbols.Cache{}, Path: relative(), Addresses: true}, depth)
	r.Processes, r.Warnings, r.Sampled = recording.Processes, recording.Warnings(), recording.Describe()
	r.Warnings = append(r.Warnings, recording.PythonNotes()...)
	r.Warnings = append(r.Warnings, staleSources(r.Profile)...)
	return r, nil
}

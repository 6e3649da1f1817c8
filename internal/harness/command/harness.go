// Package command is the harness of whole commands: those of [backend.commands],
// and one that follows -- on the command line. One call is one run.
//
// A command speaks no protocol, so a second process of attrib does that for it
// (runner.go). That runner is placed as any worker is, and the programs that it
// starts inherit its CPUs, its addresses and its environment. It reads a shell
// line itself (shell.go), so no shell's start is in a count or a time. For a
// count it stays outside Valgrind, and starts each program under it (count.go).
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/memory"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// Harness is the package's entry in the list of harnesses.
type Harness struct{}

// Name returns "command".
func (Harness) Name() string { return "command" }

// Recognises takes a backend that has commands.
func (Harness) Recognises(_ context.Context, c *backend.Candidate) (bool, error) {
	return len(c.Entry.Commands) > 0, nil
}

// Open makes a case of each command. It runs none.
func (Harness) Open(_ context.Context, c *backend.Candidate) (*backend.Backend, error) {
	// A command takes no catalog, even in a suite that has one for other backends.
	b := (&backend.Candidate{Program: c.Program, Timeout: c.Timeout}).Backend()
	b.Can = backend.Capabilities{Kit: true, More: true}
	b.Loop = backend.Loop{Root: "main", Fewest: 1, Whole: true}
	// What Go's runtime does is part of a whole program's cost.
	b.Runtime = backend.NativeRuntime
	for i, command := range c.Entry.Commands {
		b.Cases = append(b.Cases, suite.Case{ID: command.ID, Named: i})
	}
	b.Given = []any{c.Entry.Commands, os.Getenv("PATH")}
	b.Spawn = func(ctx context.Context, config worker.Config) (backend.Process, error) {
		w, err := spawn(ctx, config, c.Entry)
		return runnerProcess{w, c.Program}, err
	}
	return b, nil
}

// Strategy counts whole families of processes.
func (Harness) Strategy(*backend.Backend) count.Strategy { return &families{} }

// Cut takes all that the measured programs allocate.
func (Harness) Cut(*backend.Backend) memory.Cut { return memory.Whole }

// spawn starts a runner in the place of the program, which is the last of
// config's arguments. Valgrind moves inside the runner, and any other wrapper stays around it.
func spawn(ctx context.Context, config worker.Config, entry suite.Backend) (*worker.Worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	program := config.Args[len(config.Args)-1]
	p := plan{Commands: entry.Commands, Path: os.Getenv("PATH")}
	config.Args, p.Valgrind = withRunner(config.Args, self)
	env := build.EnvMap(config.Env)
	env["ATTRIB_OUT"] = program
	if out := env["ATTRIB_OUT_DIR"]; out != "" {
		env["ATTRIB_OUT"] = filepath.Join(out, "worker")
	}
	// A command that is itself a kit's worker must not take Callgrind's counters over.
	delete(env, "ATTRIB_MARK")
	// Only the measured programs have their allocations watched, and not the runner or a reset.
	p.Ledger = env[memory.LedgerVariable]
	delete(env, memory.LedgerVariable)
	// Workers bind their symbols early, to keep that out of their calls. Here it would only add to them.
	if _, own := entry.Env["LD_BIND_NOW"]; !own && !slices.Contains(entry.PassEnv, "LD_BIND_NOW") {
		delete(env, "LD_BIND_NOW")
	}
	config.Env = build.EnvList(env)
	w, err := worker.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := w.Ask(p.command(), "planned", nil); err != nil {
		if failure, ok := errors.AsType[*worker.Error](err); ok {
			failure.Command = "plan" // The rest would fill a screen.
		}
		w.Kill()
		return nil, err
	}
	return w, nil
}

// withRunner returns a command line that starts a runner in the place of its
// last argument, and the part of it that started Valgrind, if any did.
func withRunner(args []string, self string) (runner, valgrind []string) {
	last := len(args) - 1
	first := last
	if at := slices.Index(args, "--tool=callgrind"); at > 0 {
		first = at - 1
	}
	runner = slices.Concat(args[:first], []string{self, runnerArg})
	// The launcher that observes files takes a program's path, and then its arguments with its name.
	if first > 0 && args[first-1] == args[first] {
		runner[first-1] = self
	}
	return runner, args[first:last]
}

// A runnerProcess words its failures as those of a command, since the user wrote no worker.
type runnerProcess struct {
	*worker.Worker
	program *build.Program
}

// running lets one command run at a time. The engines measure repeats and sides
// at once, and two runs could write the same file or take the same port.
var running sync.Mutex

func (r runnerProcess) Ask(command, key string, answer any) error {
	running.Lock()
	defer running.Unlock()
	var raw json.RawMessage
	if err := r.Worker.Ask(command, key, &raw); err != nil {
		return err
	}
	var outcome struct{ Failed *Failure }
	if err := json.Unmarshal(raw, &outcome); err != nil {
		return err
	}
	switch {
	case outcome.Failed != nil && outcome.Failed.Unseen != "":
		return errors.New(outcome.Failed.Unseen)
	case outcome.Failed != nil:
		return fmt.Errorf("%w%s", outcome.Failed, r.advice())
	case answer == nil:
		return nil
	}
	return json.Unmarshal(raw, answer)
}

// advice names what a side's tree may lack. It starts with a line break, or is "".
func (r runnerProcess) advice() string {
	if advice := r.program.Advice(); advice != "" || r.program.Commit == "" {
		return advice
	}
	return "\nIf it reads a file that is newer than that commit, list the file under data in its [[backend]]"
}

func (r runnerProcess) Probe(command, key string, answer any) error {
	return r.Ask(command, key, answer)
}

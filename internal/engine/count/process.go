package count

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/internal/trace/symbols"
	"github.com/attrib/attrib/worker"
)

// A Process counts cases, one after another, in one worker under Callgrind. If
// the worker ends, the next case starts another.
type Process struct {
	Backend *backend.Backend
	Options Options
	Session *backend.Session // nil until it is needed, and after it has ended

	ctx      context.Context
	tool     *valgrind.Tool
	strategy Strategy
	cases    []suite.Case
	dumps    dumpFolder
	symbols  symbols.Cache
	used     bool // A case has run in this worker.
	turn     turn
	retrying bool // The worker serves one case only, with another strategy than the usual one.
	// known returns the tree of another process's reading of the case at hand, if that has this total.
	known func(calls int, instructions int64) *calltree.Tree

	// After a fork, Valgrind clears the records of 500 threads. Allowing few
	// saves a third of a fork's page faults. It lasts until a case dies, perhaps of it.
	fewThreads bool
	threads    int // the room for threads otherwise; 0 until the worker has needed more than usual

	unseen    bool // Its workers are not observed, since they need vgdb.
	disturbed bool // as in Count

	examined bool     // A worker has been searched for unnamed.
	unnamed  []string // warnings of the objects whose names Valgrind cannot read
}

func (p *Process) forks() bool { return p.Backend.Can.Fork && !p.Options.Together }

// count takes one reading of a case over a window.
func (p *Process) count(c suite.Case, w Window) (*Reading, error) {
	r, err := p.attemptWithRetries(c, w)
	p.noteFailure(err)
	if failure, ok := errors.AsType[*worker.Error](err); ok {
		if advice := valgrind.Advice(failure.Signal, failure.Output); advice != "" {
			return nil, fmt.Errorf("worker %q %s under Valgrind. %s", failure.Worker, failure.Cause, advice)
		}
	}
	if err != nil {
		return nil, err
	}
	r.totals = r.Tree.Total()
	if Instructions(r.Tree) <= 0 {
		return nil, fmt.Errorf("worker %q executed no more instructions for more calls, so there is nothing to count.\n"+
			"The calls may have been optimised away, or be made by another process, or `calls i n` ignores n", p.Backend.Name)
	}
	review(r)
	r.Warnings = append(r.Warnings, p.unnamed...)
	return r, nil
}

// noteFailure notes a failure that the machine's load or memory may have caused.
func (p *Process) noteFailure(err error) {
	if failure, ok := errors.AsType[*worker.Error](err); ok && (failure.TimedOut || failure.Signal == "SIGKILL") {
		p.disturbed = true
	}
}

// attemptWithRetries gives up the economies that may be why a case failed.
func (p *Process) attemptWithRetries(c suite.Case, w Window) (*Reading, error) {
	r, err := p.attemptWithRoom(c, w)
	retry, asked := errors.AsType[*retryError](err)
	if asked && retry.with == nil || ended(err) && p.fewThreads {
		p.stop()
		p.Options.Coarse, p.Options.Flat, p.fewThreads = false, false, false
		r, err = p.attemptWithRoom(c, w)
		retry, asked = errors.AsType[*retryError](err)
	}
	if !asked || retry.with == nil {
		return r, err
	}
	usual := p.strategy
	p.stop()
	p.strategy, p.retrying = retry.with, true
	p.Options.Coarse, p.Options.Flat = false, false
	r, err = p.attemptWithRoom(c, w)
	p.stop()
	p.strategy, p.retrying = usual, false
	return r, err
}

// attemptWithRoom starts over with room for more threads if the worker runs out of the usual room.
func (p *Process) attemptWithRoom(c suite.Case, w Window) (*Reading, error) {
	r, err := p.attempt(c, w)
	if errors.Is(err, errObserved) {
		p.stop()
		p.unseen = true
		r, err = p.attempt(c, w)
	}
	failure, ok := errors.AsType[*worker.Error](err)
	if !ok || p.fewThreads || p.threads != 0 || !valgrind.NeedsManyThreads(failure.Output) {
		return r, err
	}
	p.stop()
	p.threads = valgrind.ManyThreads
	return p.attempt(c, w)
}

// ended reports whether an error is the end of a worker, or of its forked child.
func ended(err error) bool {
	failure, ok := errors.AsType[*worker.Error](err)
	return ok && failure.Ended
}

func (p *Process) attempt(c suite.Case, w Window) (*Reading, error) {
	if err := p.ready(); err != nil {
		return nil, err
	}
	r := &Reading{Doubtful: p.Backend.Can.Seeded, isolated: !p.used, coarse: p.Options.Coarse || p.Options.Flat}
	var err error
	if p.forks() {
		err = p.inChild(func() error { return p.measure(c, w, r) })
	} else {
		p.used = true
		err = p.measure(c, w, r)
	}
	// Only once a case has run is it sure that the worker has loaded its libraries.
	if err == nil && !p.examined {
		p.examined, p.unnamed = true, p.tool.ProcessWarnings(p.Session.Pid())
	}
	spoilt := err != nil && p.strategy.Traits(p.Backend).Fragile && !p.forks() && !errors.Is(err, worker.ErrUnsupported)
	if !p.Session.Alive() || spoilt || p.exhausted() {
		p.stop()
	}
	return r, err
}

// inChild has a forked child of the worker serve the commands of work.
func (p *Process) inChild(work func() error) error {
	var child struct{ Forked int }
	if err := p.Session.Ask("fork", "forked", &child); err != nil {
		return err
	}
	p.dumps.pid = child.Forked
	err := work()
	if p.Session.Alive() && !ended(err) && p.Session.Ask("quit", "exited", nil) != nil {
		p.Session.Close()
	}
	p.dumps.pid = p.Session.Pid()
	p.dumps.clear()
	return err
}

// ready starts a worker, unless one is running.
func (p *Process) ready() error {
	if p.Session != nil {
		return nil
	}
	p.unseen = p.unseen || p.strategy.Traits(p.Backend).Vgdb
	at := backend.Placement{
		Padding: p.Options.Padding, PathPadding: p.Options.PathPadding, FixedAddresses: p.Options.AddressShift == 0,
		Counting: true, Observed: p.Options.Observed && !p.unseen, Wrap: p.underValgrind,
	}
	session, err := p.Backend.Start(p.ctx, p.cases, at)
	if err != nil {
		return err
	}
	p.Session, p.used = session, false
	p.dumps.pid = session.Pid()
	if err := p.strategy.Start(p); err != nil {
		p.stop()
		return err
	}
	return nil
}

func (p *Process) underValgrind(l build.Launch, scratch string) build.Launch {
	if p.Options.Launch != nil {
		l = p.Options.Launch(p.Backend, l)
	}
	p.dumps = dumpFolder{dir: filepath.Join(scratch, "dumps")}
	_ = os.Mkdir(p.dumps.dir, 0o700)
	options := p.Options.Valgrind
	options.Depth = p.depth()
	if p.strategy.Traits(p.Backend).Flat {
		options.Depth = 1
	}
	options.Threads = p.threads
	if p.fewThreads {
		options.Threads = valgrind.FewThreads
	}
	args := p.tool.Args(options, filepath.Join(p.dumps.dir, "%p"))
	if p.Options.Coarse {
		args = append(args, "--dump-instr=no", "--dump-line=no")
	}
	if p.Options.AddressShift > 0 {
		// Valgrind lays out a process itself, from 64 MiB up, whatever the kernel would do.
		args = append(args, fmt.Sprintf("--aspace-minaddr=%#x", 64<<20+p.Options.AddressShift*os.Getpagesize()))
	}
	args = append(args, runtimeArgs(p.Backend)...)
	args = append(args, p.strategy.Args(p.Backend, scratch)...)

	env := slices.Concat(l.Env, p.tool.Env(), p.Options.Env)
	if p.Backend.Can.Kit {
		env = append(env, "ATTRIB_MARK=1")
	}
	if p.Options.Names {
		args, env = append(args, perfmap.CallgrindArgs()...), append(env, perfmap.Ask())
	}
	env = append(env, runtimeEnv(p.Backend, env)...)
	return build.Launch{Args: append(args, l.Args...), Env: build.EnvList(build.EnvMap(env)), Dir: l.Dir}
}

// stop kills the worker, since an orderly exit would only write a dump that nobody reads.
func (p *Process) stop() {
	if p.Session != nil {
		p.Session.Kill()
		p.Session = nil
	}
}

// Discard throws away the dumps that have not been read.
func (p *Process) Discard() { p.dumps.clear() }

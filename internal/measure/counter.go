package measure

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/worker"
)

// A counter counts cases, one after another, in one worker under Callgrind.
type counter struct {
	ctx     context.Context
	tool    *valgrind.Tool
	opts    CountOptions
	backend *Backend
	cases   []suite.Case
	// known returns the tree of another process's reading of the case at hand, if that has this total.
	known func(calls int, instructions int64) *calltree.Tree

	session *Session // nil until it is needed, and after it has ended
	dumps   dumpFolder
	used    bool           // a case has run in this process
	fixed   *calltree.Tree // what one measured region costs beyond its calls
	empty   int64          // the instructions of a call that does nothing, loop included
	root    string         // the function that holds a marked loop
	edges   []int64        // what a timed stretch was seen to cost beyond its calls

	// fewThreads saves a third of the page faults of a fork, after which Valgrind
	// clears the records of 500 threads. It lasts until a case dies, perhaps of it.
	fewThreads bool
	// noTriggers is set once dumping at each write and clock reading has proved too much.
	noTriggers bool
}

func (c *counter) forks() bool { return c.backend.fork && !c.opts.Together }

func (b *Backend) marked() bool { return b.marks != "" && b.more }

// count takes one reading of a case, over n calls or as many as suit it.
func (c *counter) count(of suite.Case, n int) (*reading, error) {
	r, err := c.attempt(of, n)
	failure, failed := errors.AsType[*worker.Error](err)
	if errors.Is(err, errTooCoarse) || failed && failure.Ended && c.fewThreads {
		c.stop()
		c.opts.Coarse, c.fewThreads = false, false
		r, err = c.attempt(of, n)
	}
	if errors.Is(err, errFlood) {
		c.stop()
		c.noTriggers, c.opts.Coarse = true, false
		r, err = c.attempt(of, n)
		c.stop()
		c.noTriggers = false
	}
	if err != nil {
		if failure, ok := errors.AsType[*worker.Error](err); ok {
			if advice := valgrind.Advice(failure.Signal, failure.Output); advice != "" {
				return nil, fmt.Errorf("worker %q %s under Valgrind. %s", failure.Worker, failure.Cause, advice)
			}
		}
		return nil, err
	}
	if r.totals = r.tree.Total(); len(r.totals) == 0 || r.totals[0] <= 0 {
		return nil, fmt.Errorf("worker %q executed no more instructions for more calls, so there is nothing to count.\n"+
			"The calls may have been optimised away, or be made by another process, or `calls i n` ignores n", c.backend.Name)
	}
	c.review(r)
	return r, nil
}

func (c *counter) attempt(of suite.Case, n int) (r *reading, err error) {
	if c.session == nil {
		if err := c.start(); err != nil {
			c.stop()
			return nil, err
		}
	}
	defer func() {
		// An exception that leaves the marked loop leaves collection on.
		unsure := err != nil && c.backend.marked() && !c.forks() && !errors.Is(err, worker.ErrUnsupported)
		if c.session.worker == nil || unsure || c.exhausted() {
			c.stop()
		}
	}()
	r = &reading{isolated: !c.used, coarse: c.opts.Coarse, doubtful: c.backend.Kit && c.backend.Version["seeded"] == true}
	if c.forks() {
		var child struct{ Forked int }
		if err := c.session.Ask("fork", "forked", &child); err != nil {
			return nil, err
		}
		c.dumps.pid = child.Forked
		defer func() { c.join(err) }()
	} else {
		c.used = true
	}
	if c.backend.marked() && c.backend.Benchmarks {
		return r, c.countBenchmark(of, n, r)
	}
	if c.backend.marked() {
		return r, c.countMarked(of, n, r)
	}
	return r, c.countSubtracted(of, n, r)
}

// join ends the forked child, unless the case's failure was its end.
func (c *counter) join(caseErr error) {
	if failure, ok := errors.AsType[*worker.Error](caseErr); c.session.worker != nil && (!ok || !failure.Ended) {
		if c.session.Ask("quit", "exited", nil) != nil {
			c.session.Close()
		}
	}
	c.dumps.pid = c.session.Pid()
	c.dumps.clear()
}

func (c *counter) start() (err error) {
	at := Placement{Padding: c.opts.Padding, PathPadding: c.opts.PathPadding, FixedAddresses: c.opts.AddressShift == 0, Wrap: c.underValgrind}
	if c.session, err = c.backend.start(c.ctx, c.cases, at, true); err != nil {
		return err
	}
	c.dumps.pid, c.used, c.fixed, c.edges = c.session.Pid(), false, nil, nil
	if !c.backend.marked() {
		return c.startSubtracted()
	}
	// Starting instrumentation discards all translated code, so children that
	// each did so would be slow. But then set-up is slow, and the simulated
	// caches and branch predictor carry the parent's history.
	if c.forks() && len(c.cases) > 1 && !c.opts.CacheSim {
		if err := c.session.Ask("instrument", "", nil); err != nil {
			return err
		}
		return c.findFixedCost()
	}
	return nil
}

func (c *counter) underValgrind(l build.Launch, scratch string) build.Launch {
	c.dumps = dumpFolder{dir: filepath.Join(scratch, "dumps")}
	_ = os.Mkdir(c.dumps.dir, 0o700)
	args := c.tool.Args(c.callgrindOptions(), filepath.Join(c.dumps.dir, "%p"))
	if c.fewThreads {
		args = append(args, "--max-threads=16")
	}
	if c.opts.Coarse {
		args = append(args, "--dump-instr=no", "--dump-line=no")
	}
	env := slices.Concat(l.Env, c.tool.Env(), c.opts.Env)
	if c.opts.AddressShift > 0 {
		// Valgrind lays out a process itself, from 64 MiB up, whatever the kernel would do.
		args = append(args, fmt.Sprintf("--aspace-minaddr=%#x", 64<<20+c.opts.AddressShift*os.Getpagesize()))
	}
	if c.backend.Kit {
		env = append(env, "ATTRIB_MARK=1")
	}
	if c.backend.Go {
		env = append(env, gotool.CountEnv(env)...)
	}
	if c.backend.marked() {
		args = append(args, "--instr-atstart=no", "--vgdb=no")
	} else {
		args = append(args, c.subtractionArgs(scratch)...)
	}
	return build.Launch{Args: append(args, l.Args...), Env: build.EnvList(build.EnvMap(env)), Dir: l.Dir}
}

func (c *counter) stop() {
	if c.session != nil {
		// An orderly exit would only write a dump that nobody reads.
		if c.session.worker != nil {
			c.session.worker.Kill()
		}
		c.session.Close()
		c.session = nil
	}
}

var spawners = []string{"fork", "_Fork", "vfork", "posix_spawn", "posix_spawnp", "__spawni", "syscall.forkExec"}

// review adds what a user must know to read the count.
func (c *counter) review(r *reading) {
	var elsewhere int64
	spawns := false
	for _, context := range r.tree.Contexts {
		if context.Stack[len(context.Stack)-1] == calltree.OtherThreads {
			elsewhere += context.Total(0)
		}
		name, _, _ := strings.Cut(context.Stack[0], "@")
		spawns = spawns || slices.Contains(spawners, name)
	}
	if elsewhere != 0 {
		r.doubtful = true
		r.note(fmt.Sprintf("%.1f%% of the count is work on other threads", 100*float64(elsewhere)/float64(r.totals[0])))
	}
	if spawns {
		r.warnings = append(r.warnings, "the call starts other processes, and their instructions are not counted; `attrib record` counts a whole process tree")
	}
	if c.empty > 0 && r.totals[0] <= c.empty*int64(r.calls) {
		r.warnings = append(r.warnings, "the call costs no more than an empty one, so it has probably been optimised away; pass its result to the kit's keep")
	}
}

// compareCosts warns if calls made in another way cost more or less than the counted ones.
func (r *reading) compareCosts(other, tolerance float64, how string) {
	counted := float64(r.tree.Total()[0]) / float64(r.calls)
	if difference := other - counted; max(difference, -difference) > tolerance*counted+2 && len(r.warnings) == 0 {
		r.warnings = append(r.warnings, fmt.Sprintf("the cost per call depends on n: %.0f instructions over the %d counted calls, but %.0f %s.\n"+
			"If the call changes its input, give the case a reset", counted, r.calls, other, how))
	}
}

const (
	// Allocators make the cost of a run of calls vary by less than this.
	runTolerance = 0.01
	// The call after a set-up finds other blocks free than later ones do.
	firstTolerance = 0.10
	// Two runs of calls take other paths through the allocator, which moves this much between functions.
	negativeTolerance = 0.05
)

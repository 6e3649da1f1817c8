package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/internal/suite"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/host/machine"
	"github.com/attrib/attrib/internal/host/proc"
)

// maxDepth keeps a context's name within what Callgrind and the reader take.
const maxDepth = 5000

// measureFlags say how cases are counted and timed.
type measureFlags struct {
	counting pipeline.Counting
	pairs    clock.Plan
	engine   engineFlags
	noClock  bool
	verdict  verdictFlags
}

// addCounting registers the flags of counts.
func (m *measureFlags) addCounting(cmd *cobra.Command, source *pipeline.Source) {
	c := &m.counting.Options
	c.Valgrind.Depth = valgrind.DefaultDepth
	addPositive(cmd, &m.counting.Window.Calls, "calls", suite.MostCalls, "count over this many calls (default: 20 if they stand for a long run, or else a long run)")
	addPositive(cmd, &c.Valgrind.Depth, "depth", maxDepth, "how many callers a stack keeps")
	addJobs(cmd, &c.Jobs)
	cmd.Flags().BoolVar(&c.Valgrind.CacheSim, "cache-sim", false, "simulate caches and branch prediction too")
	cmd.Flags().BoolVar(&c.Isolate, "isolate", false, "count each case in a process that no other case has run in")
	cmd.Flags().BoolVar(&m.counting.Fresh, "fresh", false, "take every count again, even one that is remembered (or set ATTRIB_FRESH=1)")
	addValgrindOption(cmd, &source.Valgrind)
	m.engine.add(cmd)
}

// addJobs registers --jobs. The default is one for each allowed CPU.
func addJobs(cmd *cobra.Command, jobs *int) {
	*jobs = len(proc.AllowedCPUs())
	addPositive(cmd, jobs, "jobs", 4096, "how many workers count at once")
}

// addClock registers the flags of the clock.
func (m *measureFlags) addClock(cmd *cobra.Command) {
	t := &m.pairs
	addPositive(cmd, &t.Pairs, "pairs", 10_000, "time in this many fresh processes for each side (default: 8, or up to 48 if they are noisy)")
	addPositive(cmd, &t.Rounds, "rounds", 1_000_000, "samples in each process (default: 20, or fewer if they are slow)")
	addCPU(cmd, &t.CPU)
	cmd.Flags().BoolVar(&m.noClock, "no-clock", false, "count only")
	m.verdict.add(cmd)
}

// counted returns a spec that counts its cases, and times those in the given
// scope unless the flags say otherwise. It fails if perf is asked for and cannot count.
func (m *measureFlags) counted(spec pipeline.Spec, timed pipeline.Scope) (pipeline.Spec, error) {
	spec.Count, spec.Verdict = new(m.counting), m.verdict.options
	spec.Count.Fresh = spec.Count.Fresh || os.Getenv("ATTRIB_FRESH") == "1"
	spec.Clock = pipeline.Timing{Cases: timed, Pairs: m.pairs}
	if m.noClock {
		spec.Clock.Cases = pipeline.NoCases
	}
	return m.engine.apply(spec)
}

// scope returns all cases if a flag asks for that, and else those that moved.
func scope(all bool) pipeline.Scope {
	if all {
		return pipeline.AllCases
	}
	return pipeline.MovedCases
}

// otherSideFlags say what the cases are compared with.
type otherSideFlags struct {
	against pipeline.Against
}

func (o *otherSideFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.against.Commit, "baseline", "", "compare with this `commit`, built with today's harness")
	f.StringVar(&o.against.Worker, "baseline-worker", "", "compare with the worker at this `path`, already built")
	f.StringVar(&o.against.Saved, "compare", "", "compare with the run saved in this `file`")
	cmd.MarkFlagsMutuallyExclusive("baseline", "baseline-worker", "compare")
}

// checkGate refuses a gate that has nothing to compare, and so could only pass.
func (o *otherSideFlags) checkGate(g gateFlags, noClock bool) error {
	switch {
	case (g.rules.Limited() || g.rules.FailSlower) && !o.against.Given():
		return errors.New("--limit and --fail-slower need something to compare with.\nAdd --baseline COMMIT, --baseline-worker PATH or --compare SAVED_RUN")
	case g.rules.Strict && !o.against.Given():
		return errors.New("--strict needs something to compare with.\nAdd --baseline COMMIT, --baseline-worker PATH or --compare SAVED_RUN")
	case g.rules.FailSlower && noClock:
		return errors.New("--fail-slower needs the clock; leave out --no-clock")
	}
	return nil
}

// addCPU registers --cpu.
func addCPU(cmd *cobra.Command, cpu *int) {
	allowed := proc.AllowedCPUs()
	*cpu = machine.ReadCores().ClockCPU(allowed)
	cmd.Flags().Func("cpu", "pin timed workers to this `CPU` (default: the last performance core that is allowed)", func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || !slices.Contains(allowed, n) {
			return fmt.Errorf("the CPUs allowed here are %v", allowed)
		}
		*cpu = n
		return nil
	})
}

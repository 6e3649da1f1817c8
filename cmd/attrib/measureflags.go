package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/store"
)

// maxDepth keeps a context's name within what Callgrind and the reader take.
const maxDepth = 5000

const maxCalls = 1_000_000_000

// measureFlags say how cases are counted and timed.
type measureFlags struct {
	plan    job.Plan
	engine  engineFlags
	noClock bool
	verdict verdictFlags
}

// addCounting registers the flags of counts.
func (m *measureFlags) addCounting(cmd *cobra.Command) {
	c := &m.plan.Counting
	c.Depth = valgrind.DefaultDepth
	addPositive(cmd, &m.plan.Calls, "calls", maxCalls, "count over this many calls (default: 20, or fewer if they are very costly)")
	addPositive(cmd, &c.Depth, "depth", maxDepth, "how many callers a stack keeps")
	addJobs(cmd, &c.Jobs)
	cmd.Flags().BoolVar(&c.CacheSim, "cache-sim", false, "simulate caches and branch prediction too")
	cmd.Flags().BoolVar(&c.Isolate, "isolate", false, "count each case in a process that no other case has run in")
	m.engine.add(cmd)
}

// addJobs registers --jobs. The default is one for each allowed CPU.
func addJobs(cmd *cobra.Command, jobs *int) {
	*jobs = len(proc.AllowedCPUs())
	addPositive(cmd, jobs, "jobs", 4096, "how many workers count at once")
}

// addClock registers the flags of the clock.
func (m *measureFlags) addClock(cmd *cobra.Command) {
	t := &m.plan.Timing
	addPositive(cmd, &t.Pairs, "pairs", 10_000, "time in this many fresh processes for each side (default: 8, or up to 48 if they are noisy)")
	addPositive(cmd, &t.Rounds, "rounds", 1_000_000, "samples in each process (default: 20, or fewer if they are slow)")
	addCPU(cmd, &t.CPU)
	cmd.Flags().BoolVar(&m.noClock, "no-clock", false, "count only")
	m.verdict.add(cmd)
}

// settle returns the plan, with the clock and profiles for these cases unless
// the flags say otherwise. It fails early if the engine is missing.
func (m *measureFlags) settle(ctx context.Context, j *job.Job, clock, profiles job.Scope, outDir string) (plan job.Plan, err error) {
	plan = m.plan
	plan.Clock, plan.Profiles, plan.OutDir, plan.Verdict = clock, profiles, outDir, m.verdict.Options
	if m.noClock {
		plan.Clock = job.NoCases
	}
	err = m.engine.open(ctx, j, &plan)
	return plan, err
}

// otherSideFlags say what the cases are compared with.
type otherSideFlags struct {
	commit, worker, saved string
}

func (o *otherSideFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.commit, "baseline", "", "compare with this `commit`, built with today's harness")
	f.StringVar(&o.worker, "baseline-worker", "", "compare with the worker at this `path`, already built")
	f.StringVar(&o.saved, "compare", "", "compare with the run saved in this `file`")
	cmd.MarkFlagsMutuallyExclusive("baseline", "baseline-worker", "compare")
}

func (o *otherSideFlags) given() bool { return o.commit+o.worker+o.saved != "" }

// checkGate refuses a gate that has nothing to compare, and so could only pass.
func (o *otherSideFlags) checkGate(g gateFlags, noClock bool) error {
	switch {
	case (g.limit != "" || g.failSlower) && !o.given():
		return errors.New("--limit and --fail-slower need something to compare with.\nAdd --baseline COMMIT, --baseline-worker PATH or --compare SAVED_RUN")
	case g.failSlower && noClock:
		return errors.New("--fail-slower needs the clock; leave out --no-clock")
	}
	return nil
}

// pairer finds the other side's mistakes before anything is built. It returns
// the function that pairs targets with that side, and completes the plan.
func (o *otherSideFlags) pairer(ctx context.Context, j *job.Job, plan *job.Plan, part shard.Shard) (func([]measure.Target) ([]job.Pair, error), error) {
	alone := func(targets []measure.Target) ([]job.Pair, error) { return job.Alone(targets), nil }
	switch {
	case o.commit != "":
		commit, err := j.Resolve(ctx, o.commit)
		plan.Baseline, plan.BaselineName = commit.Hash, o.commit
		return func(targets []measure.Target) ([]job.Pair, error) { return j.Against(ctx, targets, commit) }, err
	case o.worker != "":
		plan.Baseline = o.worker
		return func(targets []measure.Target) ([]job.Pair, error) { return j.AgainstWorker(ctx, targets, o.worker) }, nil
	case o.saved != "":
		saved, err := store.ReadFile(o.saved)
		if err != nil {
			return nil, err
		}
		if plan.Engine != nil && saved.Engine != "" && saved.Engine != plan.Engine.Name() {
			return nil, fmt.Errorf("%s was counted by %s, and counts from different engines cannot be compared.\nAdd --engine %[2]s", o.saved, saved.Engine)
		}
		plan.Baseline = o.saved
		return func(targets []measure.Target) ([]job.Pair, error) {
			plan.Saved = j.Selected(ctx, saved, part)
			return alone(targets)
		}, nil
	}
	return alone, nil
}

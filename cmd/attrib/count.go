package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/suite/shard"
)

func init() { commands = append(commands, newCountCommand) }

type countFlags struct {
	suite    suiteFlags
	measure  measureFlags
	other    otherSideFlags
	gate     gateFlags
	output   outputFlags
	shard    shard.Shard
	clockAll bool
	profiles bool
}

func newCountCommand(a *app) *cobra.Command {
	f := &countFlags{}
	cmd := &cobra.Command{
		Use:   "count",
		Short: "Count many cases, compare them with another build, and gate on the result",
		Long: `Counts every selected case. With a baseline or a saved run it lists the cases
that moved, with their lines and functions, and times those to see whether the
clock agrees. A case that fails is reported, and the others go on.`,
		Example: `  attrib count --area integer --bits 1024
  attrib count --baseline origin/main --limit 1%
  attrib count --save before.json
  attrib count --compare before.json
  attrib count --go ./... --baseline HEAD --format markdown`,
		Args:    cobra.NoArgs,
		PreRunE: needLinux,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(f.output.check(), f.other.checkGate(f.gate, f.measure.noClock)); err != nil {
				return err
			}
			j, err := f.suite.open(cmd, a)
			if err != nil {
				return err
			}
			defer j.Close()
			return f.run(cmd, a, j)
		},
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	f.measure.addCounting(cmd)
	f.measure.addClock(cmd)
	f.other.add(cmd)
	f.gate.add(cmd)
	f.output.add(cmd)
	cmd.Flags().Var(&f.shard, "shard", "measure only this part of the cases; attrib merge joins the parts")
	cmd.Flags().BoolVar(&f.clockAll, "clock-all", false, "time every case, not only those that moved")
	cmd.Flags().BoolVar(&f.profiles, "profiles", false, "write a profile of every case, not only of those that moved")
	cmd.MarkFlagsMutuallyExclusive("clock-all", "no-clock")
	return cmd
}

func (f *countFlags) run(cmd *cobra.Command, a *app, j *job.Job) error {
	ctx := cmd.Context()
	limits, err := f.gate.gate(j.Suite.Limits())
	if err != nil {
		return err
	}
	scope := map[bool]job.Scope{false: job.MovedCases, true: job.AllCases}
	plan, err := f.measure.settle(ctx, j, scope[f.clockAll], scope[f.profiles], f.output.dir)
	if err != nil {
		return err
	}
	// A count that is kept must not depend on which other cases were selected.
	plan.Counting.Isolate = plan.Counting.Isolate || f.output.save != "" || f.shard.String() != ""
	plan.Counting.Coarse = !f.profiles
	pair, err := f.other.pairer(ctx, j, &plan, f.shard)
	if err != nil {
		return err
	}
	all, err := j.Targets(ctx, job.FirstBackend)
	if err != nil {
		return err
	}
	targets, selection := job.InShard(all, f.shard)
	pairs, err := pair(targets)
	if err != nil {
		return err
	}
	run, _, err := j.Measure(ctx, pairs, plan)
	if err != nil {
		return err
	}
	if run.Shard, run.Selection = f.shard.String(), selection; run.Shard != "" {
		// Shards are merged only if their headers agree, whichever backends each happened to get.
		whole := j.NewRun(ctx, all)
		run.Header, run.Backends = whole.Header, whole.Backends
	}
	verdict := limits.Apply(run)
	err = f.output.write(a, run, func() {
		a.out.Run(run)
		a.out.Groups(run)
		suggestStalls(cmd, a, run)
	})
	return errors.Join(err, context.Cause(ctx), a.conclude(verdict))
}

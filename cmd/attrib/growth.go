package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/internal/study/growth"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/store"
)

func init() { commands = append(commands, newGrowthCommand) }

type growthFlags struct {
	suite   suiteFlags
	measure measureFlags
	other   otherSideFlags
	output  outputFlags
	by      string
}

func newGrowthCommand(a *app) *cobra.Command {
	f := &growthFlags{}
	cmd := &cobra.Command{
		Use:   "growth AREA.OP",
		Short: "How an operation's count grows with its size",
		Long: `Counts one operation at each of its sizes, and fits count ≈ c × size^exponent.
It shows the exponent between neighbouring sizes, and which function takes over
where. With a baseline it says whether the exponent changed.

The size is the number at the end of an id, or a numeric label.`,
		Example: `  attrib growth integer.mul --backend gmp
  attrib growth list.sort --by n --baseline main
  attrib growth Sort --go ./sort`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("growth takes one operation: an id without its size, such as: attrib growth integer.mul\n`attrib list` shows the ids")
			}
			return nil
		},
		PreRunE: needLinux,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.output.check(); err != nil {
				return err
			}
			j, err := f.suite.open(cmd, a)
			if err != nil {
				return err
			}
			defer j.Close()
			return f.run(cmd.Context(), a, j, args[0])
		},
	}
	f.suite.add(cmd)
	f.measure.addCounting(cmd)
	f.other.add(cmd)
	f.output.addDocument(cmd)
	cmd.Flags().StringSliceVar(&f.suite.Selection.Bits, "bits", nil, "use only this `size`: the last part of an id")
	cmd.Flags().StringVar(&f.by, "by", "", "the `label` that holds the size (default: the one that varies)")
	return cmd
}

func (f *growthFlags) run(ctx context.Context, a *app, j *job.Job, operation string) error {
	plan, err := f.measure.settle(ctx, j, job.NoCases, job.NoCases, f.output.dir)
	if err != nil {
		return err
	}
	pair, err := f.other.pairer(ctx, j, &plan, shard.Shard{})
	if err != nil {
		return err
	}
	targets, sizes, err := j.Sizes(ctx, operation, f.by)
	if err != nil {
		return err
	}
	if len(sizes.Left) > 0 {
		a.log.Note("left out, for lack of a size above 0 or of a second size: %s", format.Some(sizes.Left, 5))
	}
	pairs, err := pair(targets)
	if err != nil {
		return err
	}
	run, series, err := j.Grow(ctx, pairs, sizes, plan)
	if err != nil {
		return err
	}
	answer := struct {
		Series []*growth.Series `json:"series"`
	}{append([]*growth.Series{}, series...)}
	baseline := format.Against(&store.Run{Baseline: plan.Baseline, BaselineName: plan.BaselineName})
	err = f.output.writeDocument(a, run, answer, func() { a.out.Growth(run, series, baseline) })

	verdict := new(gate.Gate).Apply(run)
	for _, s := range series {
		if f.other.given() && s.Was == nil {
			verdict.Outcome = gate.NotDone
			verdict.Reasons = append(verdict.Reasons, s.Name+" was not compared, since "+baseline+" has no count at some of its sizes")
		}
	}
	return errors.Join(err, context.Cause(ctx), a.conclude(verdict))
}

package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/attrib/attrib/internal/pipeline"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/study/growth"
)

func init() { commands = append(commands, newGrowthCommand) }

type growthFlags struct {
	suite   suiteFlags
	measure measureFlags
	other   otherSideFlags
	output  outputFlags
	by      string
	metric  string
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
  attrib growth list.sort --metric peak
  attrib growth Sort --go ./sort`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("growth takes one operation: an id without its size, such as: attrib growth integer.mul\n`attrib list` shows the ids")
			}
			return nil
		},
		PreRunE: needLinux,
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args[0]) },
	}
	f.suite.add(cmd)
	f.measure.addCounting(cmd, &f.suite.source)
	f.other.add(cmd)
	f.output.addForAnswer(cmd)
	cmd.Flags().StringSliceVar(&f.suite.choice.Selection.Bits, "bits", nil, "use only this `size`: the last part of an id")
	cmd.Flags().StringVar(&f.by, "by", "", "the `label` that holds the size (default: the one that varies)")
	cmd.Flags().StringVar(&f.metric, "metric", "", "fit this `figure` in place of instructions, such as allocs, bytes or peak")
	return cmd
}

func (f *growthFlags) spec(cmd *cobra.Command) (pipeline.Spec, error) {
	spec, err := f.suite.spec(cmd)
	if err := cmp.Or(f.output.check(), err); err != nil {
		return spec, err
	}
	spec.Against = f.other.against
	return f.measure.counted(spec, pipeline.NoCases)
}

func (f *growthFlags) run(cmd *cobra.Command, a *app, operation string) error {
	spec, err := f.spec(cmd)
	if err != nil {
		return err
	}
	result, err := growth.Run(cmd.Context(), spec, operation, f.by, f.metric, a.log)
	if err != nil {
		return err
	}
	answer := struct {
		Series []*growth.Series `json:"series"`
	}{append([]*growth.Series{}, result.Series...)}
	err = f.output.write(a, result.Run, answer, func() { a.out.Growth(result.Run, result.Series, format.Against(result.Run)) })
	return errors.Join(err, context.Cause(cmd.Context()), a.conclude(result.Verdict))
}

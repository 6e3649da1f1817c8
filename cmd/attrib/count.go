package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/attrib/attrib/internal/pipeline"

	"github.com/spf13/cobra"
)

func init() { commands = append(commands, newCountCommand) }

type countFlags struct {
	suite    suiteFlags
	measure  measureFlags
	other    otherSideFlags
	gate     gateFlags
	output   outputFlags
	clockAll bool
	profiles bool
}

func newCountCommand(a *app) *cobra.Command {
	f := &countFlags{}
	cmd := &cobra.Command{
		Use:   "count [-- COMMAND…]",
		Short: "Count many cases, compare them with another build, and gate on the result",
		Long: `Counts every selected case. With a baseline or a saved run it lists the cases
that moved, with their lines and functions, and times those to see whether the
clock agrees. A case that fails is reported, and the others go on.`,
		Example: `  attrib count --area integer --bits 1024
  attrib count --baseline origin/main --limit 1%
  attrib count --save before.json
  attrib count --compare before.json
  attrib count --go ./... --baseline HEAD --format markdown
  attrib count --pytest tests --baseline HEAD
  attrib count --save before.json -- ./app input.txt`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() == 0 && len(args) > 0 {
				return nil
			}
			if cmd.ArgsLenAtDash() == 0 {
				return errors.New("no command follows --.\nFor example: attrib count -- ./app input.txt")
			}
			return cobra.NoArgs(cmd, args)
		},
		PreRunE: needLinux,
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args) },
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	f.measure.addCounting(cmd, &f.suite.source)
	f.measure.addClock(cmd)
	f.other.add(cmd)
	f.gate.add(cmd)
	f.output.add(cmd)
	cmd.Flags().Var(&f.suite.choice.Shard, "shard", "measure only this part of the cases; attrib merge joins the parts")
	cmd.Flags().BoolVar(&f.clockAll, "clock-all", false, "time every case, not only those that moved")
	cmd.Flags().BoolVar(&f.profiles, "profiles", false, "write a profile of every case, not only of those that moved")
	cmd.MarkFlagsMutuallyExclusive("clock-all", "no-clock")
	return cmd
}

func (f *countFlags) spec(cmd *cobra.Command) (pipeline.Spec, error) {
	spec, err := f.suite.spec(cmd)
	if err := cmp.Or(errors.Join(f.output.check(), f.other.checkGate(f.gate, f.measure.noClock)), err); err != nil {
		return spec, err
	}
	spec.Against, spec.Gate = f.other.against, f.gate.rules
	spec.Functions = !spec.Against.Given()
	spec.Profiles, spec.OutDir = scope(f.profiles), f.output.dir
	spec, err = f.measure.counted(spec, scope(f.clockAll))
	opts := &spec.Count.Options
	// A count that is kept must not depend on which other cases were selected.
	opts.Isolate = opts.Isolate || f.output.save != "" || spec.Choice.Shard.String() != ""
	opts.Flat = !f.profiles
	// Which edits the calls ran is told from their addresses.
	opts.Coarse = !f.profiles && f.other.against.Commit == "" && f.other.against.Saved == ""
	return spec, err
}

func (f *countFlags) run(cmd *cobra.Command, a *app, args []string) error {
	f.suite.takeCommand(cmd, a, args)
	spec, err := f.spec(cmd)
	if err != nil {
		return err
	}
	result, err := pipeline.Run(cmd.Context(), spec, a.log)
	if err != nil {
		return err
	}
	err = f.output.write(a, result.Run, nil, func() {
		a.out.Run(result.Run)
		a.out.Groups(result.Run)
		suggestStalls(cmd, a, result.Run)
	})
	return errors.Join(err, context.Cause(cmd.Context()), a.conclude(result.Verdict))
}

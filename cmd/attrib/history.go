package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/internal/study/history"
)

func init() { commands = append(commands, newHistoryCommand) }

type historyFlags struct {
	suite   suiteFlags
	measure measureFlags
	gate    gateFlags
	output  outputFlags
	plan    history.Plan
}

func newHistoryCommand(a *app) *cobra.Command {
	f := &historyFlags{measure: measureFlags{noClock: true}}
	cmd := &cobra.Command{
		Use:   "history FIRST..LAST",
		Short: "Follow cases over a range of commits, and name the commits that moved them",
		Long: `Counts the selected cases at each first-parent commit of a range, both ends
included, with today's harness. It prints each case's course, the steps (commits
at which a figure rose or fell past its limit), and slow creep. A commit that
does not build is a gap.

It exits 0 whatever it finds, and 2 if some part could not be done.`,
		Example: `  attrib history v1.2.0..HEAD
  attrib history HEAD~50.. --go ./... --limit 2%
  attrib history v1.0.0..main --step tags --metric allocs
  attrib history v1.2.0..main --store ../results`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("history takes one range of commits, such as: attrib history v1.2.0..HEAD\nSelect cases with --case")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           needLinux,
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args[0]) },
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	f.measure.addCounting(cmd, &f.suite.source)
	f.output.add(cmd)
	f.gate.addLimit(cmd, "the `amount` by which a figure may move without being a step: 1%, a number of instructions, or METRIC=AMOUNT; repeatable (default: the case's in [limits], else 1%)")
	flags := cmd.Flags()
	flags.Var(&f.plan.Stride, "step", "measure only every Nth commit, or the tagged ones, and bisect each move between those")
	flags.StringSliceVar(&f.plan.Metrics, "metric", nil, "follow only this `figure`, such as instructions, allocs, bytes or peak (default: those four)")
	flags.StringVar(&f.plan.Store, "store", "", "keep each commit's results in this `folder`, and use those that are there")
	flags.Var(&f.suite.choice.Shard, "shard", "follow only this part of the cases; attrib merge joins the parts")
	// A history never times, and a script that shares its flags with count may say so.
	flags.Bool("no-clock", false, "count only")
	_ = flags.MarkHidden("no-clock")
	_ = cmd.MarkFlagDirname("store")
	return cmd
}

func (f *historyFlags) spec(cmd *cobra.Command) (pipeline.Spec, error) {
	spec, err := f.suite.spec(cmd)
	if err := cmp.Or(f.output.check(), err); err != nil {
		return spec, err
	}
	if cmd.Flags().Changed("store") && f.plan.Store == "" {
		return spec, errors.New("--store is empty")
	}
	spec.Gate = f.gate.rules
	spec.Profiles, spec.OutDir = pipeline.MovedCases, f.output.dir
	return f.measure.counted(spec, pipeline.NoCases)
}

func (f *historyFlags) run(cmd *cobra.Command, a *app, commits string) error {
	spec, err := f.spec(cmd)
	if err != nil {
		return err
	}
	f.plan.Range = commits
	run, err := history.Run(cmd.Context(), spec, f.plan, a.log)
	if run == nil {
		return err
	}
	if run.Incomplete {
		err = errors.Join(err, errIncomplete)
	}
	return errors.Join(f.output.write(a, run, nil, func() { a.out.Run(run) }), err)
}

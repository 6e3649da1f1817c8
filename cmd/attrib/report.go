package main

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/spf13/cobra"
)

func init() { commands = append(commands, newReportCommand) }

const quickTarget = 2 * time.Millisecond

type reportFlags struct {
	suite                        suiteFlags
	other                        otherSideFlags
	gate                         gateFlags
	output                       outputFlags
	verdict                      verdictFlags
	cpu, repeats                 int
	targetMs                     float64
	quick, once, checkOnly, list bool
	publish                      string
}

func newReportCommand(a *app) *cobra.Command {
	f := &reportFlags{}
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Check that every backend agrees, then time them side by side",
		Long: `Has each backend compute each case, and compares the results. Then it times the
backends in turns on one CPU, and ranks the variants of each group. It writes
report.md, report.html, report.json and cases.tsv to the output folder.

It exits 1 if backends disagree. A case that fails is reported, the others go
on, and it exits 2.`,
		Example: `  attrib report --check-only
  attrib report --area integer --quick
  attrib report --baseline main
  attrib report --publish docs/benchmarks`,
		Args:    cobra.NoArgs,
		PreRunE: needLinux,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.run(cmd, a) },
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	f.other.add(cmd)
	f.output.add(cmd)
	f.verdict.add(cmd)
	f.gate.addFailSlower(cmd)
	addCPU(cmd, &f.cpu)
	f.repeats = clock.DefaultRepeats
	addPositive(cmd, &f.repeats, "repeats", 1_000_000, "samples of each case")
	flags := cmd.Flags()
	flags.Float64Var(&f.targetMs, "target-ms", float64(clock.DefaultTarget.Milliseconds()), "the least length of a sample, in `milliseconds`")
	flags.BoolVar(&f.quick, "quick", false, "take samples of 2 ms")
	flags.BoolVar(&f.once, "once", false, "time single cold calls, each in a fresh process")
	flags.BoolVar(&f.checkOnly, "check-only", false, "compare the results, and time nothing")
	flags.BoolVar(&f.list, "list", false, "print the selected cases' ids, and run nothing")
	flags.Bool("line-tables", false, "does nothing: workers are always built with line tables")
	flags.StringVar(&f.publish, "publish", "", "write summary.md, report.md and report.json of a whole run to this `folder`")
	flags.Var(&f.suite.choice.Shard, "shard", "measure only this part of the cases; attrib merge joins the parts")
	_ = cmd.MarkFlagDirname("publish")
	cmd.MarkFlagsMutuallyExclusive("shard", "publish")
	cmd.MarkFlagsMutuallyExclusive("shard", "list")
	cmd.MarkFlagsMutuallyExclusive("check-only", "compare")
	cmd.MarkFlagsMutuallyExclusive("check-only", "fail-slower")
	cmd.MarkFlagsMutuallyExclusive("list", "publish")
	return cmd
}

// rotation returns how the flags have the backends timed.
func (f *reportFlags) rotation(given func(flag string) bool) *pipeline.Rotation {
	r := &pipeline.Rotation{Target: time.Duration(f.targetMs * 1e6), Repeats: f.repeats, Once: f.once}
	if f.quick && !given("target-ms") {
		r.Target = quickTarget
	}
	// Groups keep defaults of their own, unless a flag is given.
	if f.quick || given("target-ms") {
		r.GroupTarget = r.Target
	}
	if given("repeats") {
		r.GroupSamples = f.repeats
	} else {
		r.Comparable = f.output.save != "" || f.other.against.Saved != ""
	}
	return r
}

// check finds mistakes in the flags before anything is built.
func (f *reportFlags) check(given func(flag string) bool) error {
	if !(f.targetMs >= 0.001 && f.targetMs <= 60_000) {
		return errors.New("--target-ms must be from 0.001 to 60000")
	}
	if f.gate.rules.FailSlower && !f.other.against.Given() {
		return errors.New("--fail-slower needs something to compare with.\nAdd --baseline COMMIT, --baseline-worker PATH or --compare SAVED_RUN")
	}
	if given("publish") {
		return f.checkPublish(given)
	}
	return nil
}

func (f *reportFlags) spec(cmd *cobra.Command) (pipeline.Spec, error) {
	spec, err := f.suite.spec(cmd)
	spec.Choice.Everywhere, spec.Check = true, pipeline.CheckBackends
	spec.Against, spec.Gate, spec.Verdict = f.other.against, f.gate.rules, f.verdict.options
	spec.CatalogCopy = filepath.Join(f.output.dir, catalogName)
	if !f.checkOnly {
		spec.Clock = pipeline.Timing{Cases: pipeline.AllCases, Pairs: clock.Plan{CPU: f.cpu}, Rotation: f.rotation(cmd.Flags().Changed)}
	}
	if f.publish != "" {
		// Minutes of timing would be spent on a run that is then refused.
		spec.Choice.Whole, spec.Check = true, pipeline.RequireAgreement
	}
	return spec, err
}

func (f *reportFlags) run(cmd *cobra.Command, a *app) error {
	if err := errors.Join(f.output.check(), f.check(cmd.Flags().Changed)); err != nil {
		return err
	}
	if f.list {
		return listCases(cmd, a, &f.suite)
	}
	spec, err := f.spec(cmd)
	if err != nil {
		return err
	}
	if err := files.MakeOutDir(f.output.dir); err != nil {
		return err
	}
	result, err := pipeline.Run(cmd.Context(), spec, a.log)
	if err != nil {
		return err
	}
	err = f.write(a, result)
	return errors.Join(result.Err, err, context.Cause(cmd.Context()), a.conclude(result.Verdict))
}

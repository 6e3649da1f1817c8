package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/groups"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/rotation"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/store"
)

func init() { commands = append(commands, newReportCommand) }

const quickTarget = 2 * time.Millisecond

type reportFlags struct {
	suite      suiteFlags
	other      otherSideFlags
	gate       gateFlags
	output     outputFlags
	verdict    verdictFlags
	options    rotation.Options
	targetMs   float64
	quick      bool
	list       bool
	ownRepeats bool // --repeats is given
	publish    string
	shard      shard.Shard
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(f.output.check(), f.settle(cmd)); err != nil {
				return err
			}
			j, err := f.suite.open(cmd, a)
			if err != nil {
				return err
			}
			defer j.Close()
			if f.list {
				return listCases(cmd.Context(), a, j)
			}
			return f.run(cmd.Context(), a, j)
		},
	}
	f.suite.add(cmd)
	f.suite.addSelection(cmd)
	f.other.add(cmd)
	f.output.add(cmd)
	f.verdict.add(cmd)
	f.gate.addFailSlower(cmd)
	addCPU(cmd, &f.options.CPU)
	f.options.Repeats = rotation.DefaultRepeats
	addPositive(cmd, &f.options.Repeats, "repeats", 1_000_000, "samples of each case")
	flags := cmd.Flags()
	flags.Float64Var(&f.targetMs, "target-ms", float64(rotation.DefaultTarget.Milliseconds()), "the least length of a sample, in `milliseconds`")
	flags.BoolVar(&f.quick, "quick", false, "take samples of 2 ms")
	flags.BoolVar(&f.options.Once, "once", false, "time single cold calls, each in a fresh process")
	flags.BoolVar(&f.options.CheckOnly, "check-only", false, "compare the results, and time nothing")
	flags.BoolVar(&f.list, "list", false, "print the selected cases' ids, and run nothing")
	flags.Bool("line-tables", false, "does nothing: workers are always built with line tables")
	flags.StringVar(&f.publish, "publish", "", "write summary.md, report.md and report.json of a whole run to this `folder`")
	flags.Var(&f.shard, "shard", "measure only this part of the cases; attrib merge joins the parts")
	_ = cmd.MarkFlagDirname("publish")
	cmd.MarkFlagsMutuallyExclusive("shard", "publish")
	cmd.MarkFlagsMutuallyExclusive("shard", "list")
	cmd.MarkFlagsMutuallyExclusive("check-only", "compare")
	cmd.MarkFlagsMutuallyExclusive("check-only", "fail-slower")
	cmd.MarkFlagsMutuallyExclusive("list", "publish")
	return cmd
}

// settle turns the flags into options, and finds mistakes before anything is built.
func (f *reportFlags) settle(cmd *cobra.Command) error {
	given, o := cmd.Flags().Changed, &f.options
	if !(f.targetMs >= 0.001 && f.targetMs <= 60_000) {
		return errors.New("--target-ms must be from 0.001 to 60000")
	}
	if o.Target = time.Duration(f.targetMs * 1e6); f.quick && !given("target-ms") {
		o.Target = quickTarget
	}
	o.Options = f.verdict.Options
	// Groups have defaults of their own.
	o.Groups = groups.Options{Options: o.Options, CPU: o.CPU}
	if f.ownRepeats = given("repeats"); f.ownRepeats {
		o.Groups.Samples = o.Repeats
	}
	if f.quick || given("target-ms") {
		o.Groups.Target = o.Target
	}
	if f.gate.failSlower && !f.other.given() {
		return errors.New("--fail-slower needs something to compare with.\nAdd --baseline COMMIT, --baseline-worker PATH or --compare SAVED_RUN")
	}
	if given("publish") {
		// Minutes of timing would be spent on a run that is then refused.
		o.Strict = true
		return f.checkPublish(given)
	}
	return nil
}

func (f *reportFlags) run(ctx context.Context, a *app, j *job.Job) error {
	var plan job.Plan
	pair, err := f.other.pairer(ctx, j, &plan, f.shard)
	if err != nil {
		return err
	}
	if err := f.checkFolders(j.Suite); err != nil {
		return err
	}
	targets, err := j.Targets(ctx, job.AllBackends)
	if err != nil {
		return err
	}
	if err := f.checkBackends(j, targets); err != nil {
		return err
	}
	all := targets
	// Two runs of a few samples each could get no verdict on any of many cases.
	if o := &f.options; !f.ownRepeats && !o.CheckOnly && (f.output.save != "" || plan.Saved != nil) {
		if needed := stats.SamplesNeeded(len(all), o.Alpha); needed > o.Repeats {
			o.Repeats = needed
			a.log.Note("taking %d samples of each case, so that comparing runs of this size can give a verdict", needed)
		}
	}
	targets, selection := job.InShard(all, f.shard)
	// Only the subject has a baseline. The references are other people's code.
	subject := slices.DeleteFunc(slices.Clone(targets), func(t measure.Target) bool { return t.Backend.Name != all[0].Backend.Name })
	pairs, err := pair(subject)
	if err != nil {
		return err
	}
	rows, err := j.Rows(ctx)
	if err != nil {
		return err
	}
	run := j.NewRun(ctx, all)
	run.Shard, run.Selection = f.shard.String(), selection
	f.options.Log, f.options.Groups.Progress = a.log, a.log
	measureErr := rotation.Run(ctx, run, entries(pairs, targets, all[0].Backend.Name, rows), f.options)
	if len(run.Cases) == 0 && len(targets) > 0 {
		return cmp.Or(context.Cause(ctx), measureErr, errors.New("no backend has code for the selected cases"))
	}
	run.Notes = append(run.Notes, suiteNotes(j.Suite, run)...)
	switch {
	case f.options.CheckOnly:
	case plan.Saved != nil:
		run = store.Compare(plan.Saved, run, f.verdict.Options)
	case f.other.given():
		run = store.CompareSides(run, f.verdict.Options)
	}
	run.Baseline, run.BaselineName = plan.Baseline, plan.BaselineName
	limits, err := f.gate.gate(nil)
	if err != nil {
		return err
	}
	verdict := limits.Apply(run)
	err = f.write(ctx, a, j, run, targets)
	return errors.Join(measureErr, err, context.Cause(ctx), a.conclude(verdict))
}

// entries joins the subject's pairs with the references, in the catalog's order.
func entries(pairs []job.Pair, targets []measure.Target, subject string, rows []*suite.Row) (all []rotation.Entry) {
	for _, pair := range pairs {
		all = append(all, rotation.Entry{Target: pair.Now, Baseline: pair.Was})
	}
	for _, t := range targets {
		if t.Backend.Name != subject {
			all = append(all, rotation.Entry{Target: t})
		}
	}
	place := map[*suite.Row]int{nil: len(rows)}
	for i, row := range rows {
		place[row] = i
	}
	slices.SortStableFunc(all, func(a, b rotation.Entry) int { return place[a.Row] - place[b.Row] })
	return all
}

// suiteNotes returns the suite's notes on the cases of a run, each once.
func suiteNotes(s *suite.Suite, run *store.Run) (notes []string) {
	patterns := map[string][]string{}
	for pattern, text := range s.Notes {
		matches := suite.Matcher(pattern)
		if slices.ContainsFunc(run.Cases, func(c store.Case) bool { return matches(c.ID) }) {
			patterns[text] = append(patterns[text], pattern)
		}
	}
	for text, list := range patterns {
		slices.Sort(list)
		notes = append(notes, fmt.Sprintf("%s: %s", format.Some(list, len(list)), text))
	}
	slices.Sort(notes)
	return notes
}

package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/internal/terminal"
	"github.com/attrib/attrib/internal/trace/profiles"
)

func init() { commands = append(commands, newCaseCommand) }

type caseFlags struct {
	suite   suiteFlags
	measure measureFlags
	sample  sampleFlags
	other   otherSideFlags
	gate    gateFlags
	output  outputFlags
}

func newCaseCommand(a *app) *cobra.Command {
	f := &caseFlags{output: outputFlags{noPage: true}}
	cmd := &cobra.Command{
		Use:   "case ID",
		Short: "One case in depth: count, functions, lines, profile and clock",
		Long: `Builds the worker, checks the case, counts its instructions per call under
Callgrind, times it natively, and writes a pprof profile. With a baseline it
says which lines changed the count, and whether the clock agrees.

With --engine perf it counts and samples on the real processor instead.
--stalls names the functions that take more time than their instructions explain.`,
		Example: `  attrib case integer.gcd.1024
  attrib case integer.gcd.1024 --backend gmp --cache-sim
  attrib case parse.small --baseline HEAD
  attrib case parse.small --engine perf --events cycles,branch-misses
  attrib case parse.small --stalls
  attrib case Quote --go ./strconv
  attrib case integer.add.64 --worker ./worker --catalog cases.tsv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("case takes one case's id, such as: attrib case integer.gcd.1024\n`attrib list` shows the ids")
			}
			return nil
		},
		ValidArgsFunction: f.suite.completeCases,
		PreRunE:           needLinux,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(f.output.check(), f.other.checkGate(f.gate, f.measure.noClock)); err != nil {
				return err
			}
			j, err := f.suite.open(cmd, a)
			if err != nil {
				return err
			}
			defer j.Close()
			return f.run(cmd, a, j, args[0])
		},
	}
	f.suite.add(cmd)
	f.measure.addCounting(cmd)
	f.measure.addClock(cmd)
	f.sample.add(cmd)
	f.other.add(cmd)
	f.gate.add(cmd)
	f.output.add(cmd)
	return cmd
}

func (f *caseFlags) run(cmd *cobra.Command, a *app, j *job.Job, id string) error {
	ctx := cmd.Context()
	limits, err := f.gate.gate(j.Suite.Limits())
	if err != nil {
		return err
	}
	plan, err := f.measure.settle(ctx, j, job.AllCases, job.AllCases, f.output.dir)
	if err != nil {
		return err
	}
	if err := f.sample.settle(ctx, j, &plan); err != nil {
		return err
	}
	plan.Counting.Examine = true
	pair, err := f.other.pairer(ctx, j, &plan, shard.Shard{})
	if err != nil {
		return err
	}
	target, err := j.Target(ctx, id)
	if err != nil {
		return err
	}
	pairs, err := pair([]measure.Target{target})
	if err != nil {
		return err
	}
	result, err := checkSides(ctx, a, pairs[0])
	if err != nil {
		return err
	}
	run, outcomes, err := j.Measure(ctx, pairs, plan)
	if err != nil {
		return err
	}
	now := outcomes[0].Now
	if !now.Counted() && !f.output.json {
		return errors.Join(now.Err, context.Cause(ctx))
	}
	verdict := limits.Apply(run)
	err = f.output.write(a, run, func() {
		detail := terminal.CaseDetail{Repeats: now.Repeats, Result: result, CallCounts: now.CallCounts()}
		if p := j.Profile(now); p != nil {
			detail.Summary = profiles.Summarize(p, now.Backend.Root())
		} else if now.Sampled != nil {
			detail.Summary, detail.SampledCalls = now.Sampled.Summary, now.Sampled.Calls
		}
		a.out.Case(run, detail)
		if !plan.Stalls {
			suggestStalls(cmd, a, run)
		} else if a.out.Stalls(run); now.Sampled != nil && now.Sampled.Path != now.ProfilePath {
			a.out.Blank()
			a.out.Line("%s", format.Command("attrib", "view", now.Sampled.Path))
		}
	})
	return errors.Join(err, context.Cause(ctx), a.conclude(verdict))
}

// checkSides runs each side once, and returns today's result.
func checkSides(ctx context.Context, a *app, pair job.Pair) (string, error) {
	now, err := job.Check(ctx, pair.Now)
	if err != nil || now == nil {
		return "", err
	}
	if pair.Was != nil {
		was, _ := job.Check(ctx, *pair.Was)
		x, errX := agree.Parse(was)
		y, errY := agree.Parse(now)
		if errX == nil && errY == nil {
			if d := agree.Compare(x, y).Difference; d != nil {
				before, after := agree.Excerpts(d.A, d.B)
				a.log.Warn("the two sides give different results, so they may not do the same work:\n  was %s\n  now %s", before, after)
			}
		}
	}
	return string(now), nil
}

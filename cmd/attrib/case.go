package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/attrib/attrib/internal/pipeline"

	"github.com/spf13/cobra"
)

func init() { commands = append(commands, newCaseCommand) }

type caseFlags struct {
	suite   suiteFlags
	measure measureFlags
	sample  sampleFlags
	other   otherSideFlags
	gate    gateFlags
	output  outputFlags
	memory  bool
	asm     bool
}

func newCaseCommand(a *app) *cobra.Command {
	f := &caseFlags{output: outputFlags{noPage: true}}
	cmd := &cobra.Command{
		Use:   "case {ID | -- COMMAND…}",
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
  attrib case parse.small --memory
  attrib case parse.small --asm --baseline HEAD
  attrib case Quote --go ./strconv
  attrib case test_parse --pytest tests
  attrib case -- ./app input.txt
  attrib case integer.add.64 --worker ./worker --catalog cases.tsv`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() == 0 && len(args) > 0 {
				return nil
			}
			if len(args) != 1 || args[0] == "" {
				return errors.New("case takes one case's id, such as: attrib case integer.gcd.1024\n`attrib list` shows the ids. For a whole command: attrib case -- COMMAND…")
			}
			return nil
		},
		ValidArgsFunction: f.suite.completeCases,
		PreRunE:           needLinux,
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args) },
	}
	f.suite.add(cmd)
	f.measure.addCounting(cmd, &f.suite.source)
	f.measure.addClock(cmd)
	f.sample.add(cmd)
	f.other.add(cmd)
	f.gate.add(cmd)
	f.output.add(cmd)
	cmd.Flags().BoolVar(&f.memory, "memory", false, "list the lines that allocate, and write a heap profile")
	cmd.Flags().BoolVar(&f.asm, "asm", false, "list the hot functions' instructions; with a baseline, both sides'")
	cmd.MarkFlagsMutuallyExclusive("asm", "json")
	return cmd
}

func (f *caseFlags) spec(cmd *cobra.Command, id string) (pipeline.Spec, error) {
	spec, err := f.suite.spec(cmd)
	if err := cmp.Or(errors.Join(f.output.check(), f.other.checkGate(f.gate, f.measure.noClock)), err); err != nil {
		return spec, err
	}
	spec.Choice.One, spec.Check = id, pipeline.CheckSides
	spec.Against, spec.Gate = f.other.against, f.gate.rules
	spec.Heap, spec.Assembly = f.memory, f.asm
	spec.Profiles, spec.OutDir = pipeline.AllCases, f.output.dir
	spec, err = f.measure.counted(spec, pipeline.AllCases)
	if err != nil {
		return spec, err
	}
	spec.Count.Options.Examine = true
	return f.sample.apply(spec)
}

func (f *caseFlags) run(cmd *cobra.Command, a *app, args []string) error {
	ctx := cmd.Context()
	id := args[0]
	if f.suite.takeCommand(cmd, a, args) {
		id = "*"
	}
	spec, err := f.spec(cmd, id)
	if err != nil {
		return err
	}
	result, err := pipeline.Run(ctx, spec, a.log)
	if err != nil {
		return err
	}
	outcome := result.Outcomes[0]
	if !outcome.Now.Counted() && !f.output.json {
		return errors.Join(outcome.Now.Err, context.Cause(ctx))
	}
	err = f.output.write(a, result.Run, nil, func() {
		a.out.Case(result.Run, result.Detail)
		if spec.Sampling.Stalls {
			a.out.Stalls(result.Run, outcome)
		} else {
			suggestStalls(cmd, a, result.Run)
		}
	})
	return errors.Join(err, context.Cause(ctx), a.conclude(result.Verdict))
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/judge/gate"
	"github.com/attrib/attrib/store"
)

// verdictFlags say when the clock's verdict is faster or slower.
type verdictFlags struct{ options store.Options }

func (v *verdictFlags) add(cmd *cobra.Command) {
	v.options = store.DefaultOptions()
	cmd.Flags().Var(&fractionValue{&v.options.Alpha, true}, "alpha", "the accepted chance of any false verdict in the run")
	cmd.Flags().Var(&fractionValue{&v.options.Threshold, false}, "threshold", "the least change that the clock calls faster or slower")
}

// gateFlags say what fails a comparison.
type gateFlags struct{ rules gate.Rules }

func (g *gateFlags) add(cmd *cobra.Command) {
	g.addLimit(cmd, "exit 1 if a count rises by more than this `amount`: 1%, or a number of instructions. METRIC=AMOUNT limits another figure, as in allocs=0, bytes=5% or peak=10%; repeatable")
	g.addFailSlower(cmd)
	cmd.Flags().BoolVar(&g.rules.Strict, "strict", false, "exit 2 if a case is inconclusive, or if no counted call ran an edit")
}

func (g *gateFlags) addFailSlower(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.rules.FailSlower, "fail-slower", false, "exit 1 if the clock's verdict on a case is slower")
}

func (g *gateFlags) addLimit(cmd *cobra.Command, usage string) {
	cmd.Flags().Func("limit", usage, func(text string) error {
		rules, err := g.rules.WithLimit(text)
		g.rules = rules
		return err
	})
}

// conclude prints why a run did not pass, and returns the error for its exit status.
func (a *app) conclude(result gate.Result) error {
	for _, reason := range result.Reasons {
		a.log.Note("%s", reason)
	}
	switch result.Outcome {
	case gate.Finding:
		return errFinding
	case gate.NotDone:
		return errIncomplete
	}
	return nil
}

// gateAndWrite ends a command that has no suite, and so no [limits].
func (a *app) gateAndWrite(run *store.Run, rules gate.Rules, output *outputFlags, print func(*store.Run)) error {
	g, err := gate.New(nil, rules)
	if err != nil {
		return err
	}
	run, verdict := g.Apply(run)
	if err := output.write(a, run, nil, func() { print(run) }); err != nil {
		return err
	}
	return a.conclude(verdict)
}

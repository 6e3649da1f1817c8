package main

import (
	"github.com/spf13/cobra"

	"github.com/attrib/attrib"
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
type gateFlags struct {
	rules gate.Rules
	rise  []string // each --limit, as it was typed
}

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
		g.rules, g.rise = rules, append(g.rise, text)
		return err
	})
}

// conclude prints why a run did not pass, and returns the error for its exit status.
func (a *app) conclude(result gate.Result) error {
	return a.exitFor(attrib.Verdict{Status: attrib.Status(result.Outcome), Reasons: result.Reasons})
}

func (a *app) exitFor(verdict attrib.Verdict) error {
	for _, reason := range verdict.Reasons {
		a.log.Note("%s", reason)
	}
	switch verdict.Status {
	case attrib.Fail:
		return errFinding
	case attrib.NotDone:
		return errIncomplete
	}
	return nil
}

// gateAndWrite ends a command that has no suite, and so no [limits].
func (a *app) gateAndWrite(run *store.Run, g gateFlags, output *outputFlags, print func(*store.Run)) error {
	limits := attrib.Limits{Rise: g.rise, FailSlower: g.rules.FailSlower, Strict: g.rules.Strict}
	run, verdict, err := limits.Apply(run)
	if err != nil {
		return err
	}
	if err := output.write(a, run, nil, func() { print(run) }); err != nil {
		return err
	}
	return a.exitFor(verdict)
}

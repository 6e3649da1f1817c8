package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/perfctr"
)

// engineFlags say what makes the counts.
type engineFlags struct {
	name   string
	events []string
	flags  *pflag.FlagSet // all of the command's
}

// addName registers --engine alone.
func (e *engineFlags) addName(cmd *cobra.Command) {
	e.flags = cmd.Flags()
	cmd.Flags().StringVar(&e.name, "engine", "callgrind", "`callgrind|perf`: simulate, or measure on the real processor")
	_ = cmd.RegisterFlagCompletionFunc("engine", cobra.FixedCompletions([]string{"callgrind", "perf"}, cobra.ShellCompDirectiveNoFileComp))
}

func (e *engineFlags) add(cmd *cobra.Command) {
	e.addName(cmd)
	cmd.Flags().StringSliceVar(&e.events, "events", nil, "the `events` that --engine perf counts: "+strings.Join(perfctr.Events(), ", ")+" (default: all that the machine has)")
	_ = cmd.RegisterFlagCompletionFunc("events", cobra.FixedCompletions(perfctr.Events(), cobra.ShellCompDirectiveNoFileComp))
}

func (e *engineFlags) perf() bool { return e.name == "perf" }

// check refuses flags that the engine would ignore.
func (e *engineFlags) check() error {
	switch {
	case e.name != "callgrind" && !e.perf():
		return fmt.Errorf("--engine %q is not known.\nChoose callgrind or perf", e.name)
	case e.perf() && e.flags.Changed("cache-sim"):
		return errors.New("--cache-sim is Callgrind's simulation, and --engine perf measures the real processor.\nLeave out one of them")
	case !e.perf() && e.flags.Changed("events"):
		return errors.New("--events names what perf counts.\nAdd --engine perf; Callgrind's other events come with --cache-sim")
	case e.flags.Changed("events") && len(e.events) == 0:
		return errors.New("--events is empty.\nChoose from " + strings.Join(perfctr.Events(), ", "))
	}
	return nil
}

// open gives the plan its engine.
func (e *engineFlags) open(ctx context.Context, j *job.Job, plan *job.Plan) (err error) {
	if err := e.check(); err != nil {
		return err
	}
	if !e.perf() {
		plan.Engine, err = j.Callgrind(ctx)
		return err
	}
	// A command without the clock has no --cpu.
	if allowed := proc.AllowedCPUs(); !slices.Contains(allowed, plan.Timing.CPU) {
		plan.Timing.CPU = allowed[len(allowed)-1]
	}
	for i, event := range e.events {
		e.events[i] = strings.TrimSpace(event)
	}
	engine, err := job.NewPerf(plan.Timing.CPU, e.events)
	if err != nil {
		return err
	}
	if plan.Engine = engine; engine.Counts("instructions") {
		return nil
	}
	if e.flags.Changed("limit") {
		cause := "--events leaves them out"
		if engine.Cores.Check("instructions") != nil {
			cause = "this machine has no hardware counter (PMU) for them"
		}
		advice := "Use --engine callgrind"
		if e.flags.Lookup("fail-slower") != nil {
			advice += ", or gate on the clock with --fail-slower"
		}
		return fmt.Errorf("--limit is a limit on instructions, and %s.\n%s", cause, advice)
	}
	// The other events are too noisy, or too narrow, to choose which cases get the clock.
	if plan.Clock == job.MovedCases {
		plan.Clock = job.AllCases
	}
	return nil
}

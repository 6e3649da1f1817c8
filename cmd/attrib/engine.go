package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/attrib/attrib/internal/engine/perf"
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/attrib/attrib/internal/host/machine"
	"github.com/attrib/attrib/internal/host/proc"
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
	case e.perf() && e.flags.Changed("valgrind-option") && !e.flags.Changed("stalls"):
		return errors.New("--engine perf does not run Valgrind.\nLeave out --valgrind-option")
	case !e.perf() && e.flags.Changed("events"):
		return errors.New("--events names what perf counts.\nAdd --engine perf; Callgrind's other events come with --cache-sim")
	case e.flags.Changed("events") && len(e.events) == 0:
		return errors.New("--events is empty.\nChoose from " + strings.Join(perfctr.Events(), ", "))
	}
	return nil
}

// apply returns a spec that counts with the chosen engine.
func (e *engineFlags) apply(spec pipeline.Spec) (pipeline.Spec, error) {
	if err := e.check(); err != nil || !e.perf() {
		return spec, err
	}
	// A command without the clock has no --cpu.
	if e.flags.Lookup("cpu") == nil {
		spec.Clock.Pairs.CPU = machine.ReadCores().ClockCPU(proc.AllowedCPUs())
	}
	var events []string
	for _, event := range e.events {
		events = append(events, strings.TrimSpace(event))
	}
	engine, err := perf.New(spec.Clock.Pairs.CPU, events)
	if err != nil {
		return spec, err
	}
	spec.Count.Engine = engine
	spec.Sampling.Profile = spec.Profiles == pipeline.AllCases
	if engine.CountsWork() {
		return spec, nil
	}
	if e.flags.Changed("limit") {
		return spec, e.noInstructions(engine)
	}
	// The other events are too noisy, or too narrow, to choose which cases get the clock.
	if spec.Clock.Cases == pipeline.MovedCases {
		spec.Clock.Cases = pipeline.AllCases
	}
	return spec, nil
}

// noInstructions is the error for a limit that the engine cannot serve.
func (e *engineFlags) noInstructions(engine *perf.Engine) error {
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

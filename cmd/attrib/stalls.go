package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/job"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/perfctr"
	"github.com/attrib/attrib/store"
)

// sampleFlags say whether and how long one case is sampled.
type sampleFlags struct {
	stalls bool
	length time.Duration
	given  func(flag string) bool
}

const (
	minSampleTime = 10 * time.Millisecond
	maxSampleTime = 5 * time.Minute
)

func (s *sampleFlags) add(cmd *cobra.Command) {
	s.given = cmd.Flags().Changed
	cmd.Flags().BoolVar(&s.stalls, "stalls", false, "set each function's share of sampled time beside its share of instructions")
	cmd.Flags().DurationVar(&s.length, "sample-time", measure.DefaultSampleTime, "how long --stalls and --engine perf sample the calls")
}

// settle completes the plan. It fails early if --stalls lacks one of its two tools.
func (s *sampleFlags) settle(ctx context.Context, j *job.Job, plan *job.Plan) error {
	if s.length < minSampleTime || s.length > maxSampleTime {
		return fmt.Errorf("--sample-time must be from %v to %v", minSampleTime, maxSampleTime)
	}
	if s.given("sample-time") && !s.stalls && plan.Engine.Name() != "perf" {
		return errors.New("--sample-time is how long perf samples.\nAdd --stalls or --engine perf")
	}
	if plan.Stalls, plan.SampleTime = s.stalls, s.length; !s.stalls {
		return nil
	}
	_, valgrindErr := j.Valgrind(ctx)
	if errors.Is(valgrindErr, valgrind.ErrMissing) {
		valgrindErr = errors.New("--stalls needs Valgrind for the instructions, and it is not on the PATH.\nInstall it: sudo apt-get install valgrind")
	}
	_, perfErr := sampling.Find(ctx)
	_, eventErr := sampling.Event(perfctr.CoresLike(plan.Timing.CPU))
	return errors.Join(valgrindErr, perfErr, eventErr)
}

// suggestStalls prints the command that looks into each case on which count
// and clock disagree, with the flags by which cmd found its suite and baseline.
func suggestStalls(cmd *cobra.Command, a *app, run *store.Run) {
	var flags []string
	for _, name := range []string{"suite", "worker", "catalog", "go", "tags", "env", "baseline", "baseline-worker"} {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			flags = append(flags, "--"+name, value)
		}
	}
	a.out.SuggestStalls(run, flags, cmd.Flags().Changed("backend"))
}

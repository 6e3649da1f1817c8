package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/attrib/attrib/internal/engine/perf"
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
	cmd.Flags().DurationVar(&s.length, "sample-time", perf.DefaultSampleTime, "how long --stalls and --engine perf sample the calls")
}

// apply returns a spec that samples as the flags say.
func (s *sampleFlags) apply(spec pipeline.Spec) (pipeline.Spec, error) {
	if s.length < minSampleTime || s.length > maxSampleTime {
		return spec, fmt.Errorf("--sample-time must be from %v to %v", minSampleTime, maxSampleTime)
	}
	if s.given("sample-time") && !s.stalls && !spec.Sampling.Profile {
		return spec, errors.New("--sample-time is how long perf samples.\nAdd --stalls or --engine perf")
	}
	spec.Sampling.Stalls, spec.Sampling.Length = s.stalls, s.length
	return spec, nil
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

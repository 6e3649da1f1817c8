package clock

import (
	"fmt"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
)

// A Pace is how much work makes one sample.
type Pace struct {
	K      int           // calls; 0 for a worker that runs its own timing loop
	Target time.Duration // how long the calls should take
	Wall   time.Duration // how long a sample takes in all, with any preparation
}

// A Sample is one timing, per call.
type Sample struct {
	Nanos   float64
	K       int
	Amounts map[string]float64
	Units   map[string]float64
	Resets  bool
}

func sampleOf(answer backend.Answer, k int) Sample {
	return Sample{Nanos: answer.Elapsed / float64(k), K: k, Amounts: answer.Amounts(k), Units: answer.Units, Resets: answer.Regions > 0}
}

// Take times one sample of a case.
func Take(s *backend.Session, c suite.Case, pace Pace) (Sample, error) {
	if pace.K > 0 {
		answer, err := s.More(c, pace.K)
		return sampleOf(answer, pace.K), err
	}
	samples, err := ownLoop(s, "time "+s.Index(c), pace.Target, 1)
	if err != nil {
		return Sample{}, err
	}
	return samples[0], nil
}

// taking returns the contender that takes samples of a case at a pace.
func taking(s *backend.Session, c suite.Case, pace Pace) contender {
	return func() (Sample, error) { return Take(s, c, pace) }
}

// ownLoop has the worker take samples itself. what is "time i" or "empty arity".
func ownLoop(s *backend.Session, what string, target time.Duration, repeats int) ([]Sample, error) {
	var answer struct {
		Number  float64
		Samples []float64
	}
	command := fmt.Sprintf("%s %d %d", what, target.Nanoseconds(), repeats)
	if err := s.Ask(command, "samples", &answer); err != nil {
		return nil, err
	}
	if answer.Number < 1 || len(answer.Samples) == 0 || slices.Min(answer.Samples) < 0 {
		return nil, fmt.Errorf("worker %q answered `%s` with no calls, no samples or a negative time", s.Backend().Name, command)
	}
	var samples []Sample
	for _, total := range answer.Samples {
		samples = append(samples, Sample{Nanos: total / answer.Number, K: int(answer.Number)})
	}
	return samples, nil
}

// shareK gives all paces the smallest number of calls among them.
func shareK(paces []Pace) []Pace {
	k := MaxK
	for _, pace := range paces {
		if pace.K > 0 {
			k = min(k, pace.K)
		}
	}
	shared := slices.Clone(paces)
	for i := range shared {
		shared[i].K = min(shared[i].K, k)
	}
	return shared
}

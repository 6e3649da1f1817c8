package clock

import (
	"context"
	"fmt"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/stats"
)

// nearEmpty is how many empty calls a call must take for the subtraction to be trusted.
const nearEmpty = 4

// emptyCall returns the time of a call that does nothing, in the loop that times
// the worker's cases. It returns nil for a compiled worker, whose loop costs
// next to nothing, and for one that cannot time such a call.
func emptyCall(s *backend.Session, arity int, target time.Duration, repeats int) (*float64, error) {
	var timing Timing
	b := s.Backend()
	switch {
	case b.Can.Kit && b.Can.Interpreted:
		samples, err := emptyOfKit(s, target, repeats)
		if err != nil {
			return nil, err
		}
		timing.add(samples)
	case !b.Can.Kit && (b.Can.Interpreted || b.CallsErr(s.Context()) != nil):
		// Any failure means that the command is absent.
		_ = s.Probe(func() error {
			samples, err := ownLoop(s, fmt.Sprint("empty ", arity), target, repeats)
			timing.add(samples)
			return err
		})
	}
	if len(timing.Samples) == 0 {
		return nil, context.Cause(s.Context())
	}
	return new(stats.Median(timing.Samples)), nil
}

func emptyOfKit(s *backend.Session, target time.Duration, repeats int) (samples []Sample, err error) {
	for k := 1; len(samples) < repeats; {
		answer, err := s.MoreEmpty(k)
		if err != nil {
			return nil, err
		}
		if len(samples) == 0 && answer.Elapsed < float64(target) && k < MaxK {
			k = nextK(k, answer.Elapsed, float64(target))
		} else {
			samples = append(samples, sampleOf(answer, k))
		}
	}
	return samples, nil
}

// Less returns the timing with an empty call's time, if there is one, taken from each sample.
func (t Timing) Less(empty *float64) Timing {
	if empty == nil {
		return t
	}
	subtract := func(times []float64) (rest []float64) {
		for _, nanos := range times {
			rest = append(rest, max(0, nanos-*empty))
		}
		return rest
	}
	net := t
	net.Empty, net.NearEmpty = empty, stats.Median(t.Samples) < nearEmpty**empty
	net.Samples, net.Pairs = subtract(t.Samples), nil
	for _, times := range t.Pairs {
		net.Pairs = append(net.Pairs, subtract(times))
	}
	return net
}

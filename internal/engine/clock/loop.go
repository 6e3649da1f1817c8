// Package clock times cases natively, by the workers' own clocks.
//
// There is one timing loop, takeTurns, in which the contenders take short
// samples in turn, so that all meet the same noise. Three designs use it:
//
//   - [Pairs] times the sides of one case in many fresh processes, for a verdict.
//     [InLayouts] does so in several builds whose functions lie in other places.
//   - [Rotate] times many cases on several backends, in long-lived processes,
//     and watches the machine for drift.
//   - A [Contest] times the variants of a group within each of several processes.
package clock

import (
	"math/rand/v2"
	"slices"
)

// A Timing is the samples of one case on one side, in ns per call.
type Timing struct {
	K       int                  // calls in each sample
	Samples []float64            // in the order taken
	Pairs   [][]float64          // by process, if the samples were taken beside another side's or variant's
	Layouts []int                // the code layout of each of Pairs, if that was varied
	Amounts map[string]float64   // what the worker measured besides time, per call
	Units   map[string][]float64 // what the benchmark reported about itself, for each sample

	Once      bool      // Each sample is one cold call in a fresh process.
	Identical bool      // The other side is the same program.
	Resets    bool      // The case has a reset, so each call was timed by itself.
	Empty     *float64  // an empty call's time, which has been subtracted
	NearEmpty bool      // The call takes too little longer than Empty for the rest to be precise.
	AllCPUs   []float64 // samples that were taken without pinning
	Notes     []string
}

// A Timed is a timing, or the reason why there is none. After an interruption it has neither.
type Timed struct {
	Timing *Timing
	Err    error
}

// add enters one process's samples.
func (t *Timing) add(samples []Sample) {
	var times []float64
	for _, s := range samples {
		times = append(times, s.Nanos)
		t.K, t.Amounts, t.Resets = s.K, s.Amounts, s.Resets
		for unit, value := range s.Units {
			if t.Units == nil {
				t.Units = map[string][]float64{}
			}
			t.Units[unit] = append(t.Units[unit], value)
		}
	}
	t.Samples = append(t.Samples, times...)
	t.Pairs = append(t.Pairs, times)
}

// A contender takes one sample whenever it is called.
type contender func() (Sample, error)

// An order returns the order of n contenders in a round.
type order func(round, n int) []int

// alternating reverses the order in each round, from round first on, so that no
// side always goes first.
func alternating(first int) order {
	return func(round, n int) []int {
		places := make([]int, n)
		for i := range places {
			places[i] = i
		}
		if (first+round)%2 == 1 {
			slices.Reverse(places)
		}
		return places
	}
}

// shuffled gives each round a new order, so that no contender always follows the same one.
func shuffled(random *rand.Rand) order {
	return func(_, n int) []int { return random.Perm(n) }
}

// takeTurns has each contender take one sample in each round, and returns the
// samples by contender. If one fails, it returns that one's index and error.
func takeTurns(contenders []contender, rounds int, order order) (samples [][]Sample, failed int, err error) {
	samples = make([][]Sample, len(contenders))
	for round := range rounds {
		for _, i := range order(round, len(contenders)) {
			sample, err := contenders[i]()
			if err != nil {
				return nil, i, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	return samples, 0, nil
}

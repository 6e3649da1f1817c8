package clock

import (
	"errors"
	"math"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
)

// MaxK bounds the search for a worker whose clock never advances.
const MaxK = 1_000_000_000

// nextK returns the next number of calls to try, among 1, 2, 5, 10, 20…, after
// k of them took elapsed. It skips steps that would clearly fall short.
func nextK(k int, elapsed, target float64) int {
	step := func(k int) int {
		leading := k
		for leading >= 10 {
			leading /= 10
		}
		if leading == 2 {
			return k / 2 * 5
		}
		return k * 2
	}
	// A short sample is mostly the clock's own cost, so it is trusted for a hundredfold at most.
	reach := float64(k) * math.Min(100, target/math.Max(elapsed, 1))
	for k = step(k); float64(step(k)) <= reach; {
		k = step(k)
	}
	return min(k, MaxK)
}

// Calibrate warms a case up, and finds how many calls take at least target.
func Calibrate(s *backend.Session, c suite.Case, target time.Duration) (Pace, error) {
	pace, _, err := calibrate(s, c, target, true)
	return pace, err
}

// calibrate also returns its last sample. Unless it is careful, it believes the first one that is long enough.
func calibrate(s *backend.Session, c suite.Case, target time.Duration, careful bool) (pace Pace, last Sample, err error) {
	pace.Target, err = drowningSetUp(s, c, target)
	if err != nil {
		return pace, last, err
	}
	target = pace.Target
	timed := func() (elapsed float64, err error) {
		start := time.Now()
		last, err = Take(s, c, pace)
		pace.Wall = time.Since(start)
		return last.Nanos * float64(pace.K), err
	}
	if callsErr := s.Backend().CallsErr(s.Context()); callsErr != nil {
		if _, err := timed(); err != nil {
			return pace, last, errors.Join(callsErr, err)
		}
		return pace, last, nil
	}
	pace.K = 1
	elapsed, err := timed()
	// The first call pays for cold caches, which only a very slow one can ignore.
	warm := s.Backend().Loop.TimesSetUp && !careful
	if err == nil && elapsed < 1e9 && !warm {
		elapsed, err = timed()
	}
	preparation := pace.Wall
	confirmed := false
	for err == nil && pace.K < MaxK {
		short := elapsed < float64(target)
		// Resets are not on the worker's clock, but they are on the user's.
		tedious := pace.Wall-preparation > 20*target+20*time.Millisecond
		if short && tedious || !short && (confirmed || !careful || elapsed > 100e6) {
			break
		}
		if short {
			pace.K = nextK(pace.K, elapsed, float64(target))
		}
		// One slow sample may have been an interruption, so it takes two in a row.
		confirmed = !short
		elapsed, err = timed()
	}
	return pace, last, err
}

// drowningSetUp returns how long a sample must take for any set-up inside the
// worker's timer to shrink to 2% of it.
func drowningSetUp(s *backend.Session, c suite.Case, target time.Duration) (time.Duration, error) {
	loop := s.Backend().Loop
	if !loop.TimesSetUp {
		return max(target, loop.LeastSample), nil
	}
	// These are the least times of one call, and of two.
	least := [2]float64{math.Inf(1), math.Inf(1)}
	for i := range 4 {
		answer, err := s.More(c, 1+i%2)
		if err != nil || answer.Elapsed > float64(time.Second) {
			return target, err
		}
		// A set-up takes no longer than the whole run.
		if usual := max(target, loop.LeastSample); 50*answer.Elapsed <= float64(usual) {
			return usual, nil
		}
		least[i%2] = min(least[i%2], answer.Elapsed)
	}
	setUp := time.Duration(2*least[0] - least[1])
	return max(target, loop.LeastSample, min(50*setUp, time.Second)), nil
}

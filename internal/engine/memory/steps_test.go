package memory

import (
	"math/rand/v2"
	"testing"
)

// call returns the tally of a call that allocates and frees so many bytes, in this order.
func call(changes ...int64) (t tally) {
	for _, by := range changes {
		step := tally{net: by, high: max(by, 0), low: min(by, 0)}
		if by > 0 {
			step.allocs, step.bytes = 1, by
		}
		t = t.then(step)
	}
	return t
}

// peakInSteps divides the calls as goOn does, and returns their peak and the commands that it took.
func peakInSteps(calls []tally) (highest int64, commands int) {
	steps := firstSteps(len(calls), false)
	for {
		var r reading
		var made []timed
		rest := calls
		for _, n := range steps {
			step := timed{calls: n}
			for _, c := range rest[:n] {
				step.tally = step.then(c)
			}
			rest, made = rest[n:], append(made, step)
			r.add([]timed{step})
		}
		commands += len(steps)
		finer := finerSteps(made, r.first, r.highest.high)
		if len(finer) == len(steps) {
			return r.highest.high, commands
		}
		steps = finer
	}
}

func TestStepsFindThePeakOfTheHighestCall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		calls := make([]tally, 1+random.IntN(200))
		var want int64
		for i := range calls {
			if random.IntN(4) == 0 {
				calls[i] = call(random.Int64N(100)-50, random.Int64N(100), -random.Int64N(100))
			}
			want = max(want, calls[i].high)
		}
		if got, _ := peakInSteps(calls); got != want {
			t.Fatalf("got %d, want %d, of %v", got, want, calls)
		}
	}
}

func TestALongRunTakesFewCommands(t *testing.T) {
	// Each call adds a node to a table, and one of them moves the table too.
	calls := make([]tally, 100_000)
	for i := range calls {
		calls[i] = call(24)
	}
	if got, commands := peakInSteps(calls); got != 24 || commands != 2 {
		t.Errorf("alike: a peak of %d in %d commands", got, commands)
	}
	calls[31_000] = call(24, 8000, -4000)
	if got, commands := peakInSteps(calls); got != 8024 || commands > 300 {
		t.Errorf("with one move: a peak of %d in %d commands", got, commands)
	}
}

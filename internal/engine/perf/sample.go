package perf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// DefaultSampleTime gives each share to within about two points.
const DefaultSampleTime = time.Second

const (
	// A prime, so that samples do not keep step with a timer. Each holds 8 KiB of
	// stack, and at higher rates perf falls behind on a busy machine.
	sampleFrequency = 1999
	// mostSamples keeps the recording of slow calls to a few hundred megabytes.
	mostSamples = 30_000
)

// Sampled is the samples of some calls of a case.
type Sampled struct {
	*sampling.Recording
	Calls int
	Notes []string
}

// Sample samples a case's calls, without their preparation, for about this long.
// If named is set, Python names its functions.
func (e *Engine) Sample(ctx context.Context, tool *sampling.Tool, t backend.Target, length time.Duration, named bool, cache *symbols.Cache) (*Sampled, error) {
	event, err := sampling.Event(e.Cores)
	if err != nil {
		return nil, err
	}
	at := backend.Pinned(e.CPU, 0)
	if named {
		at.Wrap = askForNames
	}
	s, err := t.Backend.Start(ctx, []suite.Case{t.Case}, at)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	preparation, err := preparationOf(s, t.Case)
	if err != nil {
		return nil, err
	}
	perCall, err := e.callTime(s, t, preparation)
	if err != nil {
		return nil, err
	}
	result := &Sampled{Calls: int(min(clock.MaxK, max(1, float64(length)/perCall)))}
	short := t.Backend.Loop.Fewest
	prepares := float64(preparation) > 0.002*max(float64(length), perCall)
	if prepares {
		// The calls' sites must grow by well more than the preparation's may.
		const growth = 3 * sampling.PreparationGrowth
		result.Calls = int(min(clock.MaxK, max(float64(result.Calls), growth*float64(preparation)/perCall, float64(growth*short))))
	}
	seconds := float64(result.Calls) * perCall / 1e9
	o := sampling.Options{Event: event, Frequency: int(max(1, min(sampleFrequency, mostSamples/seconds))), FramePointers: t.Backend.Runtime == backend.GoRuntime}

	var answer backend.Answer
	record := func(calls, runs int) (*sampling.Recording, error) {
		return tool.During(ctx, s.Pid(), o, func() (err error) {
			for ; runs > 0 && err == nil; runs-- {
				answer, err = s.More(t.Case, calls)
			}
			return err
		})
	}
	var before *sampling.Recording
	// More short runs find the preparation's rarer sites, as long as they hold few of the calls.
	shortRuns := 1
	if result.Calls >= 100*short {
		shortRuns = 4
	}
	if prepares {
		before, err = record(short, shortRuns)
		if err != nil {
			return nil, err
		}
	}
	busy, err := e.cpuTime(s, func() (err error) {
		result.Recording, err = record(result.Calls, 1)
		return err
	})
	if err != nil {
		return nil, err
	}
	if share := float64(result.Weight()) / busy; result.Event == "cpu-clock" && result.Lost == 0 && share < 0.7 {
		result.Notes = append(result.Notes, fmt.Sprintf("the samples cover %.0f%% of the CPU time; the rest is mostly the kernel's", 100*share))
	}
	names := sampling.NewSymbolizer(cache)
	if prepares {
		result.DropPreparation(names, before, shortRuns)
	}
	loop := t.Backend.Loop
	result.Root(names, loop.Root, loop.OnlyCalls)
	if answer.Regions > 0 && !loop.OnlyCalls {
		result.Notes = append(result.Notes, "the samples include the case's reset")
	}
	if result.Samples() == 0 {
		return nil, errors.New("no sample fell in the calls, which spend next to no time in user mode: they wait, or work in the kernel")
	}
	result.Notes = append(result.Notes, result.PythonNotes()...)
	return result, nil
}

func askForNames(l build.Launch, _ string) build.Launch {
	l.Env = append(slices.Clip(l.Env), perfmap.Ask())
	return l
}

// callTime returns about how many nanoseconds a call takes, with any reset.
func (e *Engine) callTime(s *backend.Session, t backend.Target, preparation time.Duration) (float64, error) {
	pace, err := clock.Calibrate(s, t.Case, countingTarget(preparation))
	if err != nil {
		return 0, err
	}
	var answer backend.Answer
	var busy [2]float64
	for i, calls := range []int{1, 1 + pace.K} {
		busy[i], err = e.cpuTime(s, func() (err error) {
			answer, err = s.More(t.Case, calls)
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	// Time on a CPU does not stretch on a busy machine, as the clock's does. But a call may also wait.
	return max(busy[1]-busy[0], answer.Elapsed/20, 1) / float64(pace.K), nil
}

// cpuTime returns the nanoseconds that a worker spends on a CPU while f runs.
func (e *Engine) cpuTime(s *backend.Session, f func() error) (float64, error) {
	counters, err := e.Cores.Open(s.Pid(), []string{"task-clock"})
	if err != nil {
		return 0, sampling.Advise(err)
	}
	defer counters.Close()
	counts, err := counters.Count(f)
	return float64(counts["task-clock"]), err
}

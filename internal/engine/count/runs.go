package count

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// Runs counts a case whose every run starts from its first call, as a framework's
// benchmarks do. Any set-up that the timer takes in is the same in two runs, so
// a run up to the window's start is taken from one up to its end.
//
// A harness's strategy makes a Runs for a case, and hands Count and Walk on to it.
type Runs struct {
	// Run makes one run of n calls, and returns its tree with any notes. It also
	// returns the run's effort, as a Region gives it, or 0 if that is not known.
	Run func(n int) (r *Reading, effort float64, err error)
	// WarmUp makes a run that is not read. It is nil if each run has a process of its own.
	WarmUp func(n int) error
}

// ErrNoLoop is the error for a case whose longer run costs no more than its shorter one.
var ErrNoLoop = errors.New("the benchmark does no more work in a longer run, so it has no cost per call")

var errDrowned = errors.New("work in the background varies by more than the calls cost, so they cannot be told from it.\n" +
	"Count more of them, with --calls or [calls]")

// Count reads a window. If that leaves the calls open, it counts as many as suit the case.
func (runs Runs) Count(w Window, r *Reading) error {
	first, _, err := runs.Run(1)
	if err != nil {
		return err
	}
	calls := w.Calls
	if calls == 0 {
		calls, err = runs.chooseCalls(first)
	}
	// A benchmark that works in batches shows no cost until a run holds one more of them.
	const batchGrowth, largestBatch = 50, 100_000
	for err == nil {
		err = runs.read(Window{WarmUp: cmp.Or(w.WarmUp, calls), Calls: calls, Long: w.Long}, first, r)
		if err != nil || Instructions(r.Tree) > 0 {
			break
		}
		calls *= batchGrowth
		if w.Calls == 0 && calls <= largestBatch {
			continue
		}
		if r.Inexact {
			return errDrowned
		}
		return ErrNoLoop
	}
	return err
}

// chooseCalls returns n, given the first run with its set-up.
func (runs Runs) chooseCalls(first *Reading) (int, error) {
	// The runs add up to this many times the calls that a kit makes.
	const times = 3
	if ChooseCalls(times*Instructions(first.Tree)) == UsualCalls {
		return UsualCalls, nil
	}
	one, _, err := runs.Run(1)
	if err != nil {
		return 0, err
	}
	two, _, err := runs.Run(2)
	if err != nil {
		return 0, err
	}
	return ChooseCalls(times * (Instructions(two.Tree) - Instructions(one.Tree))), nil
}

func (runs Runs) read(w Window, first, r *Reading) error {
	warmUp := w.WarmUp + w.Calls
	if w.Long {
		// This is enough to take whatever outlives a run to its late state.
		warmUp = w.WarmUp
	}
	if runs.WarmUp != nil {
		if err := runs.WarmUp(warmUp); err != nil {
			return err
		}
	}
	short, _, err := runs.Run(w.WarmUp)
	if err != nil {
		return err
	}
	long, _, err := runs.Run(w.WarmUp + w.Calls)
	if err != nil {
		return err
	}
	woke := slices.ContainsFunc(long.Tree.Contexts, wakesWaiter)
	r.WarmUp, r.Calls, r.Tree = w.WarmUp, w.Calls, long.Tree
	r.Tree.Add(short.Tree, -1)
	r.SetAside, r.Inexact, r.Warnings = long.SetAside-short.SetAside, long.Inexact || short.Inexact, long.Warnings
	if !woke {
		r.Warnings = ofTheCalls(r.Warnings, r.Tree)
	}
	for _, note := range slices.Concat(long.Notes, short.Notes) {
		r.Note(note)
	}
	// What the shorter run costs beyond its calls, the first one does too.
	setUp := float64(Instructions(short.Tree)) - float64(Instructions(r.Tree))/float64(w.Calls)*float64(w.WarmUp)
	if cost := math.Round(float64(Instructions(first.Tree)) - setUp); cost > 0 && !w.Long && !r.Inexact {
		r.First = &cost
	}
	return nil
}

// Walk begins a long run of a case that has been read.
func (runs Runs) Walk(r *Reading) (Walk, error) {
	walk := Walk{From: r.WarmUp + r.Calls, Restarts: true}
	var last *Reading
	var lastEffort float64
	walk.Stride = func(from, to int) (stretch Stretch, err error) {
		if last == nil {
			// Another case may have run since, and a first run differs from later ones.
			for _, n := range []int{1, from} {
				last, lastEffort, err = runs.Run(n)
				if err != nil {
					return stretch, err
				}
			}
		}
		run, effort, err := runs.Run(to)
		if err != nil {
			return stretch, err
		}
		n := float64(to - from)
		stretch = Stretch{Cost: float64(Instructions(run.Tree)-Instructions(last.Tree)) / n, Effort: (effort - lastEffort) / n}
		last, lastEffort = run, effort
		return stretch, nil
	}
	return walk, nil
}

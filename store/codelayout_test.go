package store

import (
	"math"
	"math/rand/v2"
	"testing"
)

// laidOut returns a run of one case, whose pairs have the given log ratios in each layout.
func laidOut(logs ...[]float64) *Run {
	was, now := Case{ID: "a", Side: Was}, Case{ID: "a"}
	for layout, pairs := range logs {
		for _, log := range pairs {
			was.Pairs, now.Pairs = append(was.Pairs, []float64{100}), append(now.Pairs, []float64{100 * math.Exp(log)})
			was.Layouts, now.Layouts = append(was.Layouts, layout+1), append(now.Layouts, layout+1)
		}
	}
	return of(now, was)
}

func TestTheLayoutIsTheUnitOfTheTest(t *testing.T) {
	// The layouts' means are 0.3, 0.3, 0.3 and −0.1. Their mean is 0.2, with a standard error of 0.1, and t(3) is 3.182446.
	run := laidOut([]float64{0.29, 0.31}, []float64{0.3, 0.3}, []float64{0.28, 0.3, 0.32}, []float64{-0.1})
	compared := CompareSides(mustRead(t, written(t, run)), DefaultOptions())
	time := compared.Comparisons[0].Time
	if !near(*time.Change, math.Expm1(0.2)) || math.Abs(math.Log1p(*time.Hi)-0.5182446) > 1e-6 || !near(*time.LayoutSpread, 0.2) {
		t.Errorf("%v up to %v, with a spread of %v", *time.Change, *time.Hi, *time.LayoutSpread)
	}
	if time.Verdict != NoChange || time.Layouts != 4 || time.NNow != 8 || time.Design != Pairs || len(compared.Warnings) > 0 {
		t.Errorf("%+v, %q", time, compared.Warnings)
	}

	// Taken as eight independent pairs, the same times seem slower.
	run.Cases[0].Layouts = nil
	compared = CompareSides(run, DefaultOptions())
	if time := compared.Comparisons[0].Time; time.Verdict != Slower || time.Layouts != 0 || !warns(compared, "layout was not varied") {
		t.Errorf("%+v, %q", time, compared.Warnings)
	}
}

func TestLuckOfLayoutIsNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const runs = 2000
	alarms := 0
	for range runs {
		logs := make([][]float64, 8)
		for i := range logs {
			// Each side's loop straddles a line, at a cost of 30%, in half of its layouts.
			luck := 0.3 * float64(random.IntN(2)-random.IntN(2))
			for range 4 {
				logs[i] = append(logs[i], luck+0.01*random.NormFloat64())
			}
		}
		if verdict := CompareSides(laidOut(logs...), DefaultOptions()).Comparisons[0].Time.Verdict; verdict == Faster || verdict == Slower {
			alarms++
		}
	}
	// Alpha allows 100, with a standard deviation of 10.
	if alarms > 130 {
		t.Errorf("%d false verdicts in %d runs", alarms, runs)
	}
}

func TestIdenticalSidesAreNeverFasterOrSlower(t *testing.T) {
	run := laidOut([]float64{0.1, 0.11, 0.1, 0.12, 0.1, 0.11})
	if verdict := CompareSides(run, DefaultOptions()).Comparisons[0].Time.Verdict; verdict != Slower {
		t.Fatal(verdict)
	}
	run.Cases[0].Identical = true
	if compared := CompareSides(run, DefaultOptions()); compared.Comparisons[0].Time.Verdict != NoChange || len(compared.Warnings) > 0 {
		t.Error(compared.Comparisons[0].Time.Verdict, compared.Warnings)
	}
}

package count

import (
	"errors"
	"testing"
	"time"
)

func looked(w Window, early, late float64, reach int) Count {
	course := &Course{Look: FullLook, Reach: reach, Early: early, Mean: late, Late: late, Effort: late}
	return Count{Window: w, Repeats: 2, Events: map[string]float64{workEvent: early}, Course: course}
}

func TestCommonWindow(t *testing.T) {
	short, later, fewer := Window{WarmUp: 1, Calls: 20}, Window{WarmUp: 21, Calls: 20}, Window{WarmUp: 2, Calls: 5}
	for name, test := range map[string]struct {
		was, now Count
		want     Window
	}{
		"the later warm-up":  {looked(short, 100, 100, 12_000), looked(later, 120, 120, 12_000), later},
		"the fewer calls":    {Count{Window: fewer}, Count{Window: later}, Window{WarmUp: 21, Calls: 5}},
		"one side unsteady":  {looked(short, 100, 100, 12_000), looked(short, 100, 130, 12_000), Window{12_000, 12_000, true}},
		"a costly late call": {looked(short, 100, 100, 12_000), looked(short, 100, 40_000, 12_000), Window{12_000, 2000, true}},
		"a costly side":      {looked(short, 2e6, 2e6, 50), looked(short, 100, 130, 12_000), Window{400, 50, true}},
		// Each is within 0.5% of its start, and yet they end 0.8% apart.
		"parting slowly": {looked(short, 1000, 996, 12_000), looked(short, 1000, 1004, 12_000), Window{12_000, 12_000, true}},
	} {
		if got, swapped := Common(test.was, test.now), Common(test.now, test.was); got != test.want || swapped != test.want {
			t.Errorf("%s: got %+v, and swapped %+v; want %+v", name, got, swapped, test.want)
		}
	}
}

// runsOf returns a benchmark whose timer takes in a set-up of 5,000 instructions.
func runsOf(total func(n int) int64) Runs {
	return Runs{Run: func(n int) (*Reading, float64, error) {
		tree, err := sum([][]byte{[]byte(dumpText("", 5000, total(n), int64(n), nil))})
		return &Reading{Tree: tree}, 0, err
	}}
}

func TestRunsLeaveOutTheSetUp(t *testing.T) {
	for name, test := range map[string]struct {
		total func(n int) int64
		want  float64
		calls int
	}{
		"constant":          {func(n int) int64 { return 70 * int64(n) }, 70, 20},
		"costly":            {func(n int) int64 { return 1e7 * int64(n) }, 1e7, 2},
		"in batches of 100": {func(n int) int64 { return 7000 * int64((n+99)/100) }, 70, 1000},
	} {
		r := &Reading{}
		if err := runsOf(test.total).Count(Window{}, r); err != nil || r.Calls != test.calls || float64(Instructions(r.Tree)) != test.want*float64(r.Calls) {
			t.Errorf("%s: %d instructions in %d calls, %v", name, Instructions(r.Tree), r.Calls, err)
		}
	}
	if err := runsOf(func(int) int64 { return 9 }).Count(Window{}, &Reading{}); !errors.Is(err, ErrNoLoop) {
		t.Errorf("a benchmark without a loop: %v", err)
	}
}

func TestRunsFindALateState(t *testing.T) {
	runs := runsOf(func(n int) int64 { return 70*int64(n) + 900*int64(max(0, n-4000)) })
	r := &Reading{}
	if err := runs.Count(Window{}, r); err != nil {
		t.Fatal(err)
	}
	walk, _ := runs.Walk(r)
	course, err := follow(walk, FullLook, r, func() bool { return false })
	if err != nil || course.Early != 70 || course.Late != 970 || course.Reach != 12_000 || *r.First != 70 {
		t.Errorf("got %+v, %v", course, err)
	}
}

func TestACallThatWaitsIsNotFollowedFar(t *testing.T) {
	g := &progress{look: FullLook, at: 21, effort: 100, perCall: 20 * time.Millisecond}
	// Three seconds hold 150 such calls.
	if got := g.next(); got != 100 {
		t.Errorf("the next stride ends at call %d", got)
	}
}

package count

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/backend/backendtest"
)

type costFunc = func(p *backendtest.Process, which string, call int) int64

func dearer(costs map[string]int64) costFunc {
	return func(_ *backendtest.Process, which string, _ int) int64 { return 100 + costs[which] }
}

// compare counts three cases on two sides, and returns today's counts and worker.
func compare(t *testing.T, can backend.Capabilities, runtime backend.Runtime, was, now costFunc) ([]Count, *backendtest.Worker) {
	t.Helper()
	var requests []Request
	var w *backendtest.Worker
	for _, cost := range []costFunc{was, now} {
		w = &backendtest.Worker{Can: can, Cases: backendtest.Named("a", "b", "c"), Calls: model{can: can, cost: cost}.calls}
		for _, target := range w.Targets() {
			target.Backend.Runtime = runtime
			requests = append(requests, Request{Target: target})
		}
	}
	opts := Options{Jobs: 1}
	opts.Valgrind.Depth = 64
	return testEngine().Count(t.Context(), requests, opts)[3:], w
}

func TestAnEqualCountOfTheOtherSideIsTheRepeat(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		counts, w := compare(t, markedKit, backend.NativeRuntime, dearer(nil), dearer(nil))
		if len(w.Started()) != 1 || slices.ContainsFunc(counts, func(c Count) bool { return !c.Exact }) {
			t.Errorf("%d processes gave %+v", len(w.Started()), counts)
		}
	})
}

func TestSidesDoNotAgreeByTheTimeOfDay(t *testing.T) {
	forEachKind(t, func(t *testing.T, can backend.Capabilities) {
		seeded := func(*backendtest.Process, string, int) int64 { return 100 + time.Now().Unix()%50 }
		counts, _ := compare(t, can, backend.NativeRuntime, seeded, seeded)
		if counts[0].Exact || counts[0].Repeats != inexactRepeats {
			t.Errorf("%+v", counts[0])
		}
	})
}

// The last case costs more after the first, which only a repeat of all three would show again.
func afterFirst(p *backendtest.Process, which string, _ int) int64 {
	if which == "2" && slices.ContainsFunc(p.Commands, func(command string) bool { return strings.HasPrefix(command, "calls 0 ") }) {
		return 150
	}
	return 100
}

func TestAMovedCaseIsRepeatedAfterTheSameCases(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		for _, runtime := range []backend.Runtime{backend.NativeRuntime, backend.GoRuntime} {
			counts, _ := compare(t, markedKit, runtime, dearer(nil), afterFirst)
			if c := counts[2]; !c.Exact || c.Independent || c.Instructions() != 150+loopCost {
				t.Errorf("%+v", c)
			}
		}
	})
}

func TestChildrenSettleADoubtUnlessSeedsAreDrawnAtTheStart(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		// No two commands cost the same, so the warm-up never settles.
		restless := func(_ *backendtest.Process, _ string, call int) int64 { return int64(100 + call) }
		for seeded, want := range map[bool]int{false: 2, true: 5} {
			can := backend.Capabilities{Kit: true, More: true, Fork: true, Seeded: seeded}
			counts, w := model{can: can, cost: restless}.count(t, Request{}, Options{})
			if c := counts[0]; !c.Exact || c.Repeats != inexactRepeats || len(w.Started()) != want {
				t.Errorf("seeded %t: %d processes gave %+v", seeded, len(w.Started()), c)
			}
		}
	})
}

func TestMovedGoCasesShareTheirRepeat(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		counts, w := compare(t, markedKit, backend.GoRuntime, dearer(nil), dearer(map[string]int64{"1": 7, "2": 9}))
		if len(w.Started()) != 2 || counts[0].Independent || !counts[1].Independent || !counts[2].Independent {
			t.Fatalf("%d processes gave %+v", len(w.Started()), counts)
		}
		if first := w.Started()[1].Commands[0]; first != "calls 2 1" {
			t.Errorf("the repeat starts with %q, and not with the last case", first)
		}
	})
}

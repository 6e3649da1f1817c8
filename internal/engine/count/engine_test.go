package count

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/backend/backendtest"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/worker"
)

// The dumps were recorded from the C kit, with a call of 200 nops, a call of a
// function of 30 nops, and two returns. The kit's loop has 4 instructions.
func TestRecordedDumpsGiveTheCountOfArithmetic(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		recorded := map[string]string{"0 1": "first", "0 20": "twenty", "empty 1": "empty-one", "empty 2": "empty-two"}
		w := &backendtest.Worker{Can: backend.Capabilities{Kit: true, More: true, Marks: "attrib_loop_"}, Cases: backendtest.Named("x")}
		w.Calls = func(p *backendtest.Process, which string, n int) (backend.Answer, error) {
			text, err := os.ReadFile(filepath.Join("testdata", recorded[fmt.Sprint(which, " ", n)]+".callgrind"))
			return backend.Answer{}, errors.Join(err, writeDump(p, string(text)))
		}
		c := testEngine().Count(t.Context(), []Request{{Target: w.Targets()[0]}}, Options{Valgrind: valgrind.Options{Depth: 64}})[0]
		const want = 200 + 1 + 30 + 2 + 4
		if c.Err != nil || c.Instructions() != want || !c.Exact || *c.First != want {
			t.Fatalf("got %+v, want an exact %d", c, want)
		}
		for _, context := range c.Tree.Contexts {
			if context.Stack[0] == "inner" && (context.Total(0) != 31*20 || len(context.Stack) != 3) {
				t.Errorf("inner costs %d under %q", context.Total(0), context.Stack)
			}
		}
	})
}

func TestAConstantCostIsExactAndSteady(t *testing.T) {
	forEachKind(t, func(t *testing.T, can backend.Capabilities) {
		c := model{can: can, cost: constant(300)}.settled(t)
		if c.Instructions() != 300+loopCost || !c.Exact || !c.Steady() || c.Window.Calls != 20 || c.Course.Reach != 12_000 || len(c.Warnings) > 0 {
			t.Errorf("got %+v, along %+v", c, c.Course)
		}
		if c.First == nil || *c.First != 300+loopCost {
			t.Errorf("the first call costs %v", c.First)
		}
	})
}

func TestALongWindowHoldsWhatAShortOneMisses(t *testing.T) {
	for name, test := range map[string]struct {
		cost func(call int) int64
		mean float64
	}{
		"once in 1,000": {func(call int) int64 { return 3000 + 50_000*int64(1-min(1, call%1000)) }, 3050},
		"cycle of 200":  {func(call int) int64 { return 100 + 10*int64(call%200) }, 1095},
		"after 10,000":  {func(call int) int64 { return 3000 + 300*int64(min(1, call/10_001)) }, 3300},
	} {
		t.Run(name, func(t *testing.T) {
			forEachKind(t, func(t *testing.T, can backend.Capabilities) {
				c := model{can: can, cost: byCall(test.cost)}.settled(t)
				if math.Abs(c.Instructions()-test.mean-loopCost) > 0.01 || !c.Unsteady() || !c.Exact {
					t.Errorf("got %v over %+v, want %v", c.Instructions(), c.Window, test.mean+loopCost)
				}
				if text, warning := c.Caution(); !warning || !strings.Contains(text, "depends on n") {
					t.Errorf("the caution is %q", text)
				}
			})
		})
	}
}

func TestALookKeepsToItsBudget(t *testing.T) {
	forEachKind(t, func(t *testing.T, can backend.Capabilities) {
		for cost, reach := range map[int64]int{60_000: 1000, 20_000_000: 0} {
			c := model{can: can, cost: constant(cost)}.settled(t)
			if got := cmp.Or(c.Course, &Course{}).Reach; got != reach {
				t.Errorf("a call of %d instructions was followed for %d calls, want %d", cost, got, reach)
			}
		}
	})
}

func TestAWindowIsCountedAsGiven(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		// Calls 8 to 10 cost 90 on average.
		m := model{can: markedKit, cost: byCall(func(call int) int64 { return 10 * int64(call) })}
		w := Window{WarmUp: 7, Calls: 3}
		if counts, _ := m.count(t, Request{Window: w}, Options{}); counts[0].Instructions() != 90+loopCost || counts[0].Window != w {
			t.Errorf("got %+v", counts[0])
		}
	})
}

func TestACountThatVariesIsTheMedianOfItsRepeats(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		m := model{can: markedKit, cost: func(p *backendtest.Process, _ string, _ int) int64 { return 100 + int64(p.Number) }}
		counts, _ := m.count(t, Request{}, Options{})
		if c := counts[0]; c.Exact || c.Repeats != 5 || c.Instructions() != 102+loopCost || c.spread() != 4 || c.Interval != nil {
			t.Errorf("got %+v", c)
		}
		counts, _ = m.count(t, Request{}, Options{Repeats: ManyRepeats})
		if c := counts[0]; c.Repeats != 15 || *c.Interval != [2]float64{102 + loopCost, 112 + loopCost} {
			t.Errorf("got %+v within %v", c, c.Interval)
		}
	})
}

func TestProgressFollowsTheRepeatsOfACountThatVaries(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		m := model{can: markedKit, cost: func(p *backendtest.Process, _ string, _ int) int64 { return 100 + int64(p.Number) }}
		var done, announced int
		m.count(t, Request{}, Options{Jobs: 1, Done: func() { done++ }, Repeating: func(readings int) { done, announced = 0, readings }})
		// Two of the five readings come before any is known to vary.
		if announced != 3 || done != 3 {
			t.Errorf("%d of %d repeats were done", done, announced)
		}
	})
}

func TestASeedFromTheTimeOfDayIsNotExact(t *testing.T) {
	forEachKind(t, func(t *testing.T, can backend.Capabilities) {
		m := model{can: can, cost: func(*backendtest.Process, string, int) int64 { return 1000 + time.Now().Unix()%100 }}
		if counts, _ := m.count(t, Request{}, Options{Jobs: 2}); counts[0].Exact || counts[0].Err != nil {
			t.Errorf("got %+v", counts[0])
		}
	})
}

func TestManyCasesShareProcessesAndOneMayFail(t *testing.T) {
	forEachKind(t, func(t *testing.T, can backend.Capabilities) {
		m := model{can: can, cost: func(_ *backendtest.Process, which string, _ int) int64 { return 100 * int64(len(which)) }}
		for i := range 40 {
			m.cases = append(m.cases, fmt.Sprint("case", i))
		}
		m.fails = func(_ *backendtest.Process, which string, _ int) error {
			if which == "5" {
				return &worker.Error{Cause: "answered with an error: no luck"}
			}
			return nil
		}
		counts, w := m.count(t, Request{Look: Look{Instructions: 1e5, Calls: 200}}, Options{Jobs: 2, Coarse: true})
		for i, c := range counts {
			if want := 100*float64(len(strconv.Itoa(i))) + loopCost; i != 5 && (c.Instructions() != want || !c.Exact || !c.Steady()) {
				t.Errorf("case %d: got %+v, want %v", i, c, want)
			}
		}
		if counts[5].Err == nil || len(w.Started()) > 8 {
			t.Errorf("%d processes, and case 5 has the error %v", len(w.Started()), counts[5].Err)
		}
	})
}

func TestAFailureLateInTheRunLeavesTheCountInDoubt(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		m := model{can: markedKit, cost: constant(100), fails: func(p *backendtest.Process, _ string, n int) error {
			if p.Made+n > 3000 {
				return &worker.Error{Cause: "died of SIGSEGV", Ended: true, Gone: true}
			}
			return nil
		}}
		if c := m.settled(t); c.Instructions() != 100+loopCost || c.Course != nil || !c.Partial || !strings.Contains(c.Warnings[0], "SIGSEGV") {
			t.Errorf("got %+v", c)
		}
	})
}

func TestACountSaysWhatItMisses(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		for want, m := range map[string]model{
			"reads the clock":        {cost: constant(50), frames: []string{"clock_gettime@@GLIBC_2.17"}},
			"starts other processes": {cost: constant(50), frames: []string{"posix_spawn"}},
			"optimised away":         {cost: constant(1)},
		} {
			m.can = markedKit
			if c := m.settled(t); !strings.Contains(strings.Join(slices.Concat(c.Notes, c.Warnings), " "), want) {
				t.Errorf("no word of %q in %q and %q", want, c.Notes, c.Warnings)
			}
		}
	})
}

func TestOnlyCallgrindsRequestsAreFound(t *testing.T) {
	const toggle, memcheck = "\x02\x00TC", "\x02\x00CM"
	for code, want := range map[string]bool{toggle + string(amd64Request): true, memcheck + string(amd64Request): false, toggle: false} {
		if got := requestsCallgrind([]byte(code)); got != want {
			t.Errorf("%q: got %v", code, got)
		}
	}
}

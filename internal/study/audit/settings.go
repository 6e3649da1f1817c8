package audit

import (
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/vary"
)

// A Cause is something that a count should not depend on.
type Cause = vary.Cause

// These causes are the audit's own. The others are those that a comparison varies too.
const (
	Process Cause = "process" // which fresh process counts it
	Calls   Cause = "calls"   // n
	Order   Cause = "order"   // the cases before it in its process
)

// Causes lists them in the order in which they are shown.
var Causes = []Cause{Process, vary.Environment, vary.Path, vary.Addresses, vary.Heap, vary.Seeds, Calls, Order}

// harmless are the causes that need no wider limit. A gate counts a case alone,
// both sides over the same calls, and a case that moved in other heaps and with other seeds.
var harmless = []Cause{Order, Calls, vary.Heap, vary.Seeds}

// A setting differs from the usual way of counting in one thing.
type setting struct {
	cause     Cause
	name      string
	variation vary.Variation
	calls     func(usual int, cost float64) int
	reversed  bool
}

var usual = &setting{cause: Process, name: "as usual"}

var settings = append(variations(),
	&setting{cause: Calls, calls: fewerCalls},
	&setting{cause: Calls, calls: moreCalls},
	&setting{cause: Order, name: "after the cases before it"},
	&setting{cause: Order, name: "after the cases that follow it", reversed: true},
)

func variations() (all []*setting) {
	for _, v := range vary.Singles() {
		all = append(all, &setting{cause: v.Cause, name: v.Name, variation: v})
	}
	return all
}

func fewerCalls(n int, _ float64) int {
	if n == 1 {
		return 2
	}
	return (n + 1) / 3
}

// moreCalls reaches work that is done once in 1,024 calls, if they are cheap.
func moreCalls(n int, cost float64) int {
	const prime, instructions = 1031, 10_000_000
	return max(2*n+1, min(prime, int(instructions/cost)))
}

// describe names the setting of a count over n calls.
func (s *setting) describe(n int) string {
	if s.cause == Calls {
		return fmt.Sprintf("over n = %d", n)
	}
	return s.name
}

// requests returns what to count, and the case of each request.
func (s *setting) requests(cases []*subject) ([]count.Request, []*subject) {
	cases = slices.Clone(cases)
	if s.reversed {
		slices.Reverse(cases)
	}
	requests := make([]count.Request, len(cases))
	for i, c := range cases {
		requests[i] = count.Request{Target: c.Target, Window: c.window}
		if s.calls != nil {
			requests[i].Window.Calls = s.calls(c.window.Calls, c.usual[0].count)
		}
	}
	return requests, cases
}

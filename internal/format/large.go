package format

import (
	"fmt"
	"math"

	"github.com/attrib/attrib/store"
)

// largeChange is the least change that is pointed out without a verdict.
const largeChange = 0.1

// Large reports whether a case has too few samples for a verdict, but a change
// that a reader would want to measure again: a large one, which would be
// significant for this case alone, or by which the two sides lie wholly apart.
func Large(run *store.Run, c *store.Comparison) bool {
	t := c.Time
	if t == nil || t.Change == nil || run.OtherMachine || TrendOf(run, c) != Undecided {
		return false
	}
	apart := t.NowSummary[0] > t.WasSummary[4] || t.WasSummary[0] > t.NowSummary[4]
	return math.Abs(math.Log1p(*t.Change)) >= math.Log1p(largeChange) && (apart || t.PRaw < run.Alpha)
}

// LargeChanges names the cases that are Large, the largest first, or returns "".
func LargeChanges(run *store.Run) string {
	var names []string
	for _, c := range Ranked(run) {
		if Large(run, c) {
			names = append(names, fmt.Sprintf("%s %s", ID(c.Key), ClockChange(c.Time.Change)))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "Large changes, but too few samples for a verdict: " + Some(names, 10) + ". Measure these again by themselves, or with more samples."
}

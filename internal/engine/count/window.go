package count

import (
	"fmt"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/format"
)

// A Window says which of a case's calls are counted. Where a field is zero, the count chooses.
type Window struct {
	WarmUp int // calls before the counted ones
	Calls  int
	// Long marks the window of a case whose cost per call depends on n. It lies
	// late in a long run, and stands for that run's mean.
	Long bool
}

// rungs are the lengths of long runs. Most are multiples of the usual periods
// of rare work. Their steps are coarse, so that a small change picks the same one.
var rungs = []int{1, 2, 5, 10, 25, 50, 100, 200, 400, 1000, 2000, 4000, 8000, 12_000, 24_000, 60_000, 120_000}

// highestRung returns the highest rung that ok accepts, or 0.
func highestRung(ok func(calls int) bool) int {
	for _, calls := range slices.Backward(rungs) {
		if ok(calls) {
			return calls
		}
	}
	return 0
}

const (
	// steadyTolerance is how far the cost of a long run may lie from a count that
	// stands for it. An allocator's bookkeeping alone can make nearly that much.
	steadyTolerance = 0.005
	// changeTolerance is how far the difference between two sides may vary along the run.
	changeTolerance = 0.001
)

// Steady reports whether the count stands for the long run, as far as that was looked at.
func (c Count) Steady() bool {
	return c.Course != nil && c.Course.Drift() <= steadyTolerance*c.Course.Early+c.spread()
}

// Unsteady reports whether the cost per call was seen to depend on n.
func (c Count) Unsteady() bool { return c.Course != nil && !c.Steady() }

// Instructions returns the count of the first event.
func (c Count) Instructions() float64 { return c.Events[workEvent] }

func (c Count) spread() float64 { return c.Spreads[workEvent] }

// workEvent is Callgrind's name for instructions.
const workEvent = "Ir"

// Common returns the window over which all sides of a case are to be counted,
// given a first count of each.
func Common(counts ...Count) Window {
	if slices.ContainsFunc(counts, Count.Unsteady) || partLater(counts) {
		return longWindow(counts)
	}
	common := counts[0].Window
	for _, c := range counts[1:] {
		common.Calls = min(common.Calls, c.Window.Calls)
		common.WarmUp = max(common.WarmUp, c.Window.WarmUp)
	}
	return common
}

// partLater reports whether two sides, though each is steady enough, differ by
// more in the long run than in their first calls.
func partLater(counts []Count) bool {
	if len(counts) != 2 {
		return false
	}
	a, b := counts[0].Course, counts[1].Course
	if a == nil || b == nil || a.Reach != b.Reach {
		return false
	}
	hidden := (b.Late - b.Early) - (a.Late - a.Early)
	return math.Abs(hidden) > changeTolerance*min(a.Early, b.Early)+counts[0].spread()+counts[1].spread()
}

// longWindow starts where the looks ended, and is as long again if the budget
// allows. A window from n to 2n holds just one doubling of a table that grows.
func longWindow(counts []Count) Window {
	reach, cost, budget := math.MaxInt, 0.0, float64(FullLook.Instructions)
	anyUnsteady := slices.ContainsFunc(counts, Count.Unsteady)
	for _, c := range counts {
		cost = max(cost, c.Instructions())
		if c.Course == nil {
			continue
		}
		cost, budget = max(cost, c.Course.Effort), max(budget, float64(c.Course.Look.Instructions))
		if c.Unsteady() || !anyUnsteady {
			reach = min(reach, c.Course.Reach)
		}
	}
	// A costly side must follow the other to its late state, but not at any price.
	const warmUpBudgets = 10
	warmUp := max(1, highestRung(func(n int) bool { return n <= reach && float64(n)*cost <= warmUpBudgets*budget }))
	calls := max(1, highestRung(func(n int) bool { return n <= warmUp && float64(n)*cost <= budget }))
	return Window{WarmUp: warmUp, Calls: calls, Long: true}
}

// Caution says how the cost per call depends on n, or is "" if it was not seen to.
// It is a warning if the difference could decide a usual gate.
func (c Count) Caution() (text string, warning bool) {
	if !c.Unsteady() {
		return "", false
	}
	course := c.Course
	text = fmt.Sprintf("the cost per call depends on n: %.0f instructions over %s at the start, ", course.Early, format.Plural(course.EarlyCalls, "call"))
	switch w := c.Window; {
	case w.Long:
		text += fmt.Sprintf("%.0f over the first %s calls, and %.0f over the %s after call %s. The last is the count",
			course.Mean, format.Count(float64(course.Reach)), c.Instructions(), format.Plural(w.Calls, "call"), format.Count(float64(w.WarmUp)))
	default:
		text += fmt.Sprintf("but %.0f over the first %s, and %.0f towards their end. The count is of the start", course.Mean, format.Count(float64(course.Reach)), course.Late)
	}
	if course.Drift() <= runTolerance*course.Early+2 {
		return text, false
	}
	return text + ".\nIf the call changes its input, give the case a reset", true
}

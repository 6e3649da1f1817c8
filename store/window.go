package store

import (
	"fmt"
	"math"
)

// otherWindow says how two sides' counted calls differ, or is "" if they are
// the same, or if that cannot matter.
func otherWindow(was, now *Case) string {
	switch {
	case was.Calls == 0 || now.Calls == 0:
		return ""
	case now.LongRun && !was.LongRun && isSet(was.Steady, true):
		return fmt.Sprintf("counted over %d calls before, when its cost was steady, and over %d calls after call %d now", was.Calls, now.Calls, now.WarmUp)
	case was.Calls != now.Calls:
		return fmt.Sprintf("counted over %d calls before and %d now", was.Calls, now.Calls)
	case was.WarmUp == 0 || now.WarmUp == 0 || was.WarmUp == now.WarmUp || isSet(was.Steady, true) && isSet(now.Steady, true):
		return ""
	}
	return fmt.Sprintf("counted after call %d before and after call %d now", was.WarmUp, now.WarmUp)
}

// compareFirst returns the change of the first call, if that moved by more than the count explains.
func compareFirst(was, now *Case, count CountChange) *CountChange {
	if was.First == nil || now.First == nil || !isSet(was.Exact, true) || !isSet(now.Exact, true) {
		return nil
	}
	// A first call finds the allocator and the caches of a runtime in any state.
	const leastShare, leastInstructions = 0.10, 500
	a, b := *was.First, *now.First
	own := math.Abs((b - a) - (count.Now - count.Was))
	if math.Min(own, math.Abs(b-a)) <= max(leastShare*min(a, b), leastInstructions) {
		return nil
	}
	return &CountChange{Was: a, Now: b, Moved: true}
}

// withMargin narrows the doubt about a change, if many repeats have bounded each inexact side's median.
func withMargin(change CountChange, was, now *Case) CountChange {
	margin, bounded := 0.0, false
	for _, c := range []*Case{was, now} {
		count := c.Counts[c.Event()]
		if c.CountInterval == nil {
			margin += c.spread(c.Event())
			continue
		}
		margin += max(count-c.CountInterval[0], c.CountInterval[1]-count)
		bounded = true
	}
	if bounded && margin < change.Spread {
		change.Margin = &margin
	}
	return change
}

// doubt returns how far the change of a count may be off.
func (c CountChange) doubt() float64 {
	if c.Margin != nil {
		return *c.Margin
	}
	return c.Spread
}

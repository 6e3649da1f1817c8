package format

import (
	"math"

	"github.com/attrib/attrib/store"
)

// TimeBefore returns the baseline's time as it is shown beside today's median.
// A paired change compares neighbouring samples, and so is blind to a drift of
// the machine that moves the two medians apart. The time that it implies is
// shown in place of the baseline's median, so that a row's figures agree.
func TimeBefore(t *store.TimeChange) float64 {
	if t.Change == nil || *t.Change <= -1 || t.Design != store.Pairs && t.Design != store.OnePair {
		return t.Was
	}
	implied := t.Now / (1 + *t.Change)
	// The change went through a logarithm, which must not turn 1 µs into 999.99… ns.
	if math.Abs(implied-t.Was) <= 1e-9*t.Was {
		return t.Was
	}
	return implied
}

// Layouts says over how many code layouts a change was measured, or is "" for one.
func Layouts(t *store.TimeChange) string {
	if t.Layouts == 0 {
		return ""
	}
	return Plural(t.Layouts, "code layout")
}

// luckRemarks explains a difference of times that was seen, and is not the change's.
func luckRemarks(t *store.TimeChange) []string {
	switch {
	case t == nil:
	case t.Identical && t.Lo != nil && t.Hi != nil && (*t.Lo > 0 || *t.Hi < 0):
		return []string{"the builds are identical, so the difference in time is noise"}
	case t.Layouts > 0 && t.Verdict != store.Faster && t.Verdict != store.Slower:
		return []string{"the clock moved in the layout that was built, but that did not hold over " + Layouts(t)}
	}
	return nil
}

// SlowSentinelNote is on a case whose time is in doubt. Saved runs hold these very words, so they must not change.
const SlowSentinelNote = "timed twice, each time next to a slow sentinel"

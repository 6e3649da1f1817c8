package layout

import (
	"math"
	"slices"

	"github.com/attrib/attrib/internal/judge/stats"
)

// A use is one site on both sides.
type use struct {
	family             Cause
	was, now           work    // as the first blind variation saw it
	spentWas, spentNow float64 // as built
	// more is the weight that today's side adds, in each variation.
	more []float64
	// steady says that the sides' work differs alike in all variations.
	steady bool
}

// uses returns the sites that any blind count saw.
func (e Evidence) uses() (uses []use) {
	var sites []site
	for _, pair := range e.Blind {
		for _, side := range []Parts{pair.Was, pair.Now} {
			for at := range side.asked {
				if !slices.Contains(sites, at) {
					sites = append(sites, at)
				}
			}
		}
	}
	for _, at := range sites {
		first := e.Blind[0]
		u := use{family: at.family, was: first.Was.asked[at], now: first.Now.asked[at], steady: true}
		u.spentWas, u.spentNow = e.Built.Was.spent[at], e.Built.Now.spent[at]
		for _, pair := range e.Blind {
			was, now := pair.Was.asked[at], pair.Now.asked[at]
			u.more = append(u.more, now.weight-was.weight)
			u.steady = u.steady && equal(now.weight-was.weight, u.more[0]) && equal(now.detail-was.detail, u.now.detail-u.was.detail)
		}
		uses = append(uses, u)
	}
	return joinMoved(uses)
}

// joinMoved makes one use of those that only one side has. A function that is
// renamed or inlined takes its calls to another site, and asks for no more than before.
func joinMoved(uses []use) (joined []use) {
	moved := use{family: Strings, steady: true}
	for _, u := range uses {
		if u.family != Strings || !u.steady || !u.touched() {
			joined = append(joined, u)
			continue
		}
		moved.was, moved.now = moved.was.plus(u.was), moved.now.plus(u.now)
	}
	if moved.touched() {
		return uses
	}
	return joined
}

func (w work) plus(other work) work {
	return work{w.weight + other.weight, w.detail + other.detail, w.calls + other.calls}
}

// equal allows for the rounding of sums of fractions.
func equal(a, b float64) bool { return math.Abs(a-b) <= 1e-6+1e-12*math.Abs(a) }

func (u use) touched() bool {
	return !equal(u.was.weight, u.now.weight) || !equal(u.was.detail, u.now.detail)
}

// seen is the difference in the real routines' cost, as built.
func (u use) seen() float64 { return u.spentNow - u.spentWas }

// rate is what a unit of weight really costs here, on the side where layout is kinder.
func (u use) rate() float64 {
	if u.was.weight == 0 || u.now.weight == 0 {
		return 1
	}
	return max(1, min(u.spentWas/u.was.weight, u.spentNow/u.now.weight))
}

// expected is the difference in cost that the difference in work would explain.
func (u use) expected() float64 { return u.rate() * (u.now.weight - u.was.weight) }

// hidden reports whether the work was really done out of sight, as by Python's pools,
// or at a site that the count of the real routines knows by another name.
func (u use) hidden() bool {
	const leastShare = 0.8
	spent := u.spentWas + u.spentNow
	return spent == 0 || spent < leastShare*(u.was.weight+u.now.weight) && u.family == Heap
}

// plausible reports whether the difference that was seen is near the expected one.
func (u use) plausible() bool {
	ratio := u.seen() / u.expected()
	return ratio >= 0.6 && ratio <= 2.5
}

// doubtful reports whether only other states of the real allocator can tell what the work costs.
func (u use) doubtful(allowed float64) bool {
	matters := math.Abs(u.seen()-u.expected()) > allowed/4
	return u.family == Heap && u.steady && u.touched() && !u.hidden() && !u.plausible() && matters
}

// price returns what the sides' different work costs, and whether that is an estimate.
//
// It is what was seen, unless there is reason to think that layout has added to
// that or hidden it. Real routines have cliffs, such as the size from which
// memset uses REP, so an unexpected cost is no such reason by itself.
func (u use) price(heaps []Pair) (cost float64, estimated bool) {
	// A string routine's longest path is about so many instructions longer than its shortest.
	const alignmentReach = 20
	// Up to this share, more calls are taken to cost what the others do.
	const fewCalls = 0.25
	calls := max(u.was.calls, u.now.calls)
	withinReach := u.family != Strings || math.Abs(u.seen()-u.expected()) <= alignmentReach*calls
	fewMore := !equal(u.was.calls, u.now.calls) && math.Abs(u.now.weight-u.was.weight) <= fewCalls*u.was.weight
	masked := u.family != Heap && u.expected() != 0 && u.seen()/u.expected() < 0.25
	switch {
	case !u.touched():
		return 0, false
	case u.hidden():
		return u.expected(), true
	case u.plausible():
		return u.seen(), false
	case u.family == Heap && len(heaps) > 0:
		var differences []float64
		for _, pair := range heaps {
			differences = append(differences, pair.Now.Spent(Heap)-pair.Was.Spent(Heap))
		}
		if u.expected() >= 0 {
			// If as much work or more comes out cheaper, that is luck, and must not pay for a rise elsewhere.
			return max(0, stats.Median(differences)), true
		}
		return stats.Median(differences), true
	case withinReach && (fewMore || masked):
		return u.expected(), true
	}
	return u.seen(), false
}

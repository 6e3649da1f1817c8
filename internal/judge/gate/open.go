package gate

import (
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// doubt returns how far the change of a count may be off.
func doubt(count store.CountChange) float64 {
	if count.Margin != nil {
		return *count.Margin
	}
	return count.Spread
}

// rise returns the count that a limit is held against: today's, less the part that is layout.
// So a fall through layout cannot hide a rise.
func rise(c store.Comparison) store.CountChange {
	count := c.Counts[c.Event()]
	count.Now -= c.Layout
	return count
}

// over reports whether a count surely rose past a limit.
func over(c store.Comparison, limit Limit) bool {
	count := rise(c)
	return count.Moved && !c.LayoutOnly && limit.Passed(count.Was, count.Now)
}

// Open reports whether a count's spread is wider than its limit, and leaves open
// on which side of the limit it lies.
func (g *Gate) Open(c store.Comparison) bool {
	limit, limited := g.Limit(c.ID)
	if !limited || c.Error != "" || c.LayoutOnly || !metric.Of(c.Event()).Work || over(c, limit) {
		return false
	}
	count := rise(c)
	wide := limit.Passed(count.Was, count.Was+count.Spread)
	return wide && limit.Passed(count.Was, count.Now+doubt(count))
}

// mark returns a comparison with what its limit says of it. Where the count
// leaves that open, the clock may settle it.
func (g *Gate) mark(c store.Comparison, limit Limit, otherMachine bool) store.Comparison {
	c.Limit, c.OverLimit, c.Inconclusive = limit.String(), over(c, limit), g.Open(c)
	if t := c.Time; c.Inconclusive && t != nil && t.Lo != nil && t.Hi != nil && !otherMachine {
		// How much of an open move is layout is not known, so the count is taken as it was seen.
		count := c.Counts[c.Event()]
		past := func(change float64) bool { return limit.Passed(count.Was, count.Was*(1+change)) }
		c.OverLimit = t.Verdict == store.Slower && past(*t.Lo) && limit.Passed(count.Was, count.Now)
		c.Inconclusive = !c.OverLimit && past(*t.Hi)
	}
	if c.Inconclusive {
		c.Finding = store.Undecided
	}
	return c
}

// addDoubts warns of the cases that stayed open. A strict gate does not pass them, nor edits that were not measured.
func (g *Gate) addDoubts(r *Result, open []string, unmeasured []store.Unmeasured) {
	const cause = "varied by more than the limit, so the gate cannot tell. `attrib audit` looks for the cause"
	if !g.strict {
		if len(open) > 0 {
			r.add(Pass, "warning: "+format.Some(open, 3)+" "+cause+", and --strict makes this exit 2")
		}
		return
	}
	r.addCases(NotDone, open, cause)
	var functions []string
	for _, u := range unmeasured {
		functions = append(functions, format.Brief(u.Function))
	}
	if len(functions) > 0 {
		r.add(NotDone, "no counted call ran the edit in "+format.Some(functions, 3)+", which --strict needs")
	}
}

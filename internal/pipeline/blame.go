package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/store"
)

// blame returns the comparisons with what is known of each move's origin: the
// change, layout, or a case that does not repeat.
func blame(comparisons []store.Comparison, outcomes []Outcome) []store.Comparison {
	byName := map[backend.Name]Outcome{}
	for _, o := range outcomes {
		byName[o.Now.Target.Name()] = o
	}
	comparisons = slices.Clone(comparisons)
	for i, c := range comparisons {
		o := byName[backend.Name{Backend: c.Backend, Key: c.Key}]
		switch count := c.Counts[c.Event()]; {
		case o.identical() && count.Was != count.Now:
			comparisons[i] = unsteady(c, o)
		case o.Layout != nil:
			comparisons[i] = o.Layout.mark(c)
		}
	}
	return comparisons
}

func (test *LayoutTest) mark(c store.Comparison) store.Comparison {
	c.Notes = slices.Concat(c.Notes, test.Notes)
	if test.Verdict == nil {
		return c
	}
	v, event := test.Verdict, c.Event()
	// The test knows more than the repeats did, of whether the count moved and of how far it may be off.
	count := c.Counts[event]
	count.Moved = !v.Open && (count.Was != count.Now || v.Change != 0)
	if v.Open {
		count.Spread = max(count.Spread, 2*(v.Hi-v.Change))
	}
	if count.Spread > 0 {
		count.Margin = new(max(0, v.Hi-v.Change))
	}
	c.Counts, c.Inconclusive = maps.Clone(c.Counts), v.Open
	c.Counts[event] = count
	c = c.WithLayout(v.Layout, v.Only() && count.Moved)
	if c.LayoutOnly || v.Open {
		c.Functions = nil
	}
	return c
}

// unsteady marks a comparison of identical builds whose counts differ. Both
// counts are then repeats of one, so the difference is a part of its spread.
func unsteady(c store.Comparison, o Outcome) store.Comparison {
	counts := maps.Clone(c.Counts)
	for event, count := range counts {
		count.Moved, count.Spread = false, max(count.Spread, math.Abs(count.Now-count.Was))
		counts[event] = count
	}
	count := counts[c.Event()]
	note := "the builds are identical, so the case is unsteady"
	if len(c.Functions) > 0 {
		note += ", most of all in " + format.Brief(c.Functions[0].Name)
	}
	c.Counts, c.Exact, c.Functions = counts, new(false), nil
	c.Notes = append(slices.Clip(c.Notes), fmt.Sprintf("%s: %s", note, whyUnsteady(o)))
	return c.WithLayout(count.Now-count.Was, true)
}

func whyUnsteady(o Outcome) string {
	was, now := o.Was.Count, o.Now.Count
	switch {
	case cmp.Or(was.Tree, now.Tree) == nil:
		return "the processor's counters do not repeat exactly"
	case was.Exact && now.Exact:
		return "each side repeated itself, so its work follows the time of day, or a file that changed meanwhile"
	}
	return "its work differs from one process to the next, as with threads or a seed from the clock; `attrib audit` shows by how much"
}

// savedLayoutNotes names a suspicion that cannot be tested, since a saved run cannot be counted again.
func savedLayoutNotes(c store.Comparison) []string {
	if !explain.LooksLikeLayout(c.Functions) {
		return nil
	}
	return []string{"all of the difference is in routines whose cost depends on layout, and a saved run cannot be tested for that; --baseline can"}
}

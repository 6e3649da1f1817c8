package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// The signs that the page puts beside a figure.
const (
	bestMark     = "★"
	doubtMark    = "?"
	unsteadyMark = "‡"
)

// wideSpread is the interquartile range, as a share of the median, above which a time is in doubt.
const wideSpread = 0.2

var markLegends = []struct{ mark, text string }{
	{bestMark, "the least of the row. A time is marked only if its quartiles lie below all the others'"},
	{doubtMark, "a doubtful time: the machine was slow or was another, the samples vary widely, or they are too few for a verdict"},
	{unsteadyMark, "unsteady: the cost per call changes over a long run"},
}

// explainMarks notes the meaning of each sign that a section's tables have.
func (v *view) explainMarks(s *section) {
	var marks string
	for _, t := range s.Tables {
		for _, c := range slices.Concat(t.Rows...) {
			marks += c.Mark
		}
	}
	for _, legend := range markLegends {
		if note := legend.mark + " " + legend.text; v.page && strings.Contains(marks, legend.mark) && !slices.Contains(s.Notes, note) {
			s.Notes = append(s.Notes, note)
		}
	}
}

// doubted marks a time, unless there is no reason to.
func (c cell) doubted(why string) cell {
	if why != "" && c.Text != "" {
		c.Mark, c.Hint = doubtMark, "doubtful: "+why
	}
	return c
}

// timingDoubt says why the time of a case, which may be nil, is in doubt, or is "".
func timingDoubt(c *store.Case) string {
	if c == nil || len(c.Times()) == 0 {
		return ""
	}
	if slices.Contains(c.Notes, format.SlowSentinelNote) {
		return format.SlowSentinelNote
	}
	if q1, median, q3 := stats.Quartiles(c.Times()); median > 0 && q3-q1 > wideSpread*median {
		return "the middle half of its samples spans " + format.Share((q3-q1)/median) + " of their median"
	}
	return ""
}

// clockDoubt is timingDoubt for a comparison.
func (v *view) clockDoubt(c *store.Comparison) string {
	switch t := c.Time; {
	case t == nil:
		return ""
	case v.run.OtherMachine:
		return "the two sides were timed on different machines"
	case t.Verdict == store.Inconclusive:
		return "the clock has no verdict"
	case t.Design == store.Pairs || t.Design == store.OnePair:
		// The interval of paired samples already says how much they vary.
		return ""
	}
	return timingDoubt(v.byName[caseName{c.Key, c.Backend}])
}

// isBest reports whether a case costs clearly less than on every other backend that has a trusted figure.
func (v *view) isBest(a *area, c *store.Case) bool {
	// bounds returns the range that a cost probably lies in.
	bounds := func(c *store.Case) (low, high float64) {
		if v.event == "" {
			low, _, high = stats.Quartiles(c.Times())
			return low, high
		}
		return v.cost(c) - c.Spreads[v.event], v.cost(c) + c.Spreads[v.event]
	}
	if !v.page || v.cost(c) <= 0 {
		return false
	}
	_, high := bounds(c)
	beaten := 0
	for _, backend := range a.backends {
		other := v.byName[caseName{c.Key(), backend}]
		if backend == c.Backend || v.cost(other) <= 0 {
			continue
		}
		if low, _ := bounds(other); low <= high {
			return false
		}
		beaten++
	}
	return beaten > 0
}

// whyUnsteady says what the count of an unsteady case stands for. It is "" for another case, and for nil.
func whyUnsteady(c *store.Case) string {
	switch {
	case c == nil || c.Steady == nil || *c.Steady:
		return ""
	case c.LongRun:
		return fmt.Sprintf("the count is the mean of %s after call %s", format.Plural(c.Calls, "call"), format.Count(float64(c.WarmUp)))
	}
	return fmt.Sprintf("the count is of %s, which do not stand for a long run", format.Plural(c.Calls, "call"))
}

// unsteady marks a count if any of its sides is unsteady.
func (c cell) unsteady(sides ...*store.Case) cell {
	for _, side := range sides {
		if why := whyUnsteady(side); why != "" && c.Text != "" {
			c.Mark, c.Hint = unsteadyMark, "unsteady: "+why
			break
		}
	}
	return c
}

// unsteady lists the cases whose cost per call changes over a long run, on the page.
func (v *view) unsteady() *section {
	if !v.page {
		return nil
	}
	t := new(table).words("case", "side", "what was counted")
	for i := range v.run.Cases {
		c := &v.run.Cases[i]
		if why := whyUnsteady(c); why != "" {
			side := ""
			if c.Side == store.Was {
				side = "baseline"
			}
			t.row(caseCell(nameOf(c).text(len(v.backends) > 1)), word(side), word(why))
		}
	}
	if len(t.Rows) == 0 {
		return nil
	}
	s := &section{Title: "Unsteady", Text: []string{"The cost per call of these cases changes over a long run."}, Folded: len(t.Rows) > leadingCases}
	s.addTable(t)
	return s
}

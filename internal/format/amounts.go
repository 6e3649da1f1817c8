package format

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// Amount writes one of a case's amounts, marked if its repeats differed, or "" if the case lacks it.
func Amount(c *store.Case, name string) string {
	amount, ok := c.Amounts()[name]
	if !ok {
		return ""
	}
	return varies(c.AmountSpreads[name]) + Count(amount)
}

func varies(spread float64) string { return Inexact(new(spread == 0)) }

// AmountChange writes both sides of an amount, as in "3 → 4".
func AmountChange(a store.CountChange) string {
	return varies(a.Spread) + Count(a.Was) + " → " + varies(a.Spread) + Count(a.Now)
}

// AmountsMoved says how a comparison's amounts moved, as in "bytes +50%, allocations +1", or is "".
func AmountsMoved(c *store.Comparison) string {
	amounts := c.Amounts()
	var parts []string
	for _, name := range c.MovedAmounts() {
		parts = append(parts, EventName(name)+" "+CountChange(amounts[name]))
	}
	return strings.Join(parts, ", ")
}

// MovedAmounts names every amount that moved in any of the comparisons.
func MovedAmounts(list []*store.Comparison) []string {
	moved := map[string]bool{}
	for _, c := range list {
		for _, name := range c.MovedAmounts() {
			moved[name] = true
		}
	}
	return metric.Names(moved)
}

// withAmounts returns a trend of count and clock, corrected for the amounts.
func withAmounts(trend Trend, c *store.Comparison) Trend {
	// Without a count the amounts were not repeated, and a small move may be noise.
	const leastUnrepeated = 0.05
	var rose, fell, slight bool
	for _, a := range c.Amounts() {
		sure := a.Moved && (len(c.Counts) > 0 || math.Abs(a.Now-a.Was) > leastUnrepeated*min(a.Was, a.Now))
		rose, fell, slight = rose || sure && a.Now > a.Was, fell || sure && a.Now < a.Was, slight || a.Moved
	}
	neutral := trend == Same || trend == Slight
	switch {
	case rose && (trend == Better || neutral && fell):
		return Mixed
	case rose && neutral:
		return Worse
	case fell && neutral:
		return Better
	case slight && trend == Same:
		return Slight
	}
	return trend
}

// amountTally says in how many cases each family of amounts moved, as in "; memory rose in 2", or is "".
func amountTally(run *store.Run) (text string) {
	cases := map[string]int{}
	for i := range run.Comparisons {
		said := map[string]bool{}
		for name, a := range run.Comparisons[i].Amounts() {
			switch {
			case a.Moved && a.Now > a.Was:
				said[metric.Of(name).Family+" rose"] = true
			case a.Moved:
				said[metric.Of(name).Family+" fell"] = true
			}
		}
		for what := range said {
			cases[what]++
		}
	}
	for _, what := range slices.Backward(slices.Sorted(maps.Keys(cases))) {
		text += fmt.Sprintf("; %s in %s", what, Count(float64(cases[what])))
	}
	return text
}

// limitsPassed lists the limits that a comparison passed, as in "1% and allocs=0".
func limitsPassed(c *store.Comparison) string {
	if len(c.Limits) == 0 {
		return c.Limit
	}
	var passed []string
	for _, name := range metric.Names(c.Limits) {
		switch limit := c.Limits[name]; {
		case limit.Over && metric.Of(name).Work:
			passed = append(passed, limit.Limit)
		case limit.Over:
			passed = append(passed, name+"="+limit.Limit)
		}
	}
	return strings.Join(passed, " and ")
}

// An AmountRow is one line's change in each amount that it has a part in.
type AmountRow struct {
	Line    store.LineChange // for its place and source
	Changes map[string]float64
}

// AmountRows joins the lines that explain a comparison's amounts. The largest
// change of each amount comes first, then the second largest of each, and so on.
func AmountRows(c *store.Comparison) (rows []AmountRow) {
	names, index, longest := metric.Names(c.AmountLines), map[string]int{}, 0
	for _, lines := range c.AmountLines {
		longest = max(longest, len(lines))
	}
	for rank := range longest {
		for _, name := range names {
			if rank >= len(c.AmountLines[name]) {
				continue
			}
			l := c.AmountLines[name][rank]
			place := LinePlace(l)
			if _, seen := index[place]; !seen {
				index[place] = len(rows)
				rows = append(rows, AmountRow{l, map[string]float64{}})
			}
			rows[index[place]].Changes[name] = l.Now - l.Was
		}
	}
	return rows
}

// Leak words a probable leak.
func Leak(l store.Leak) string {
	text := "probable leak: each call keeps " + Count(l.Bytes) + " bytes"
	if l.File == "" {
		return text + " that none of the project's lines allocates"
	}
	return strings.TrimSuffix(text+" from "+Place(l.File, l.Line)+": "+l.Source, ": ")
}

// MissingAmounts says why a case has no amounts at all, or is "".
func MissingAmounts(c *store.Case) string {
	names := metric.Names(c.Missing)
	if len(names) == 0 || len(c.Amounts()) > 0 {
		return ""
	}
	return "no figures for " + metric.Of(names[0]).Family + ": " + c.Missing[names[0]]
}

// MissingNotes gives each reason for missing amounts once, after the cases that have it.
func MissingNotes(cases []store.Case) []string {
	noted := make([]store.Case, len(cases))
	for i, c := range cases {
		noted[i] = store.Case{ID: c.ID, Labels: c.Labels}
		if note := MissingAmounts(&c); note != "" {
			noted[i].Notes = []string{note}
		}
	}
	return CaseNotes(noted)
}

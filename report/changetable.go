package report

import (
	"slices"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// addChanges adds a table with a row for each comparison.
func (v *view) addChanges(s *section, list []*store.Comparison) {
	event, countName := "", "count"
	if i := slices.IndexFunc(list, func(c *store.Comparison) bool { return len(c.Counts) > 0 }); i >= 0 {
		event = list[i].Event()
		countName = format.EventName(event)
	}
	if v.page {
		s.addTable(v.pageChanges(list, event, countName))
	} else {
		s.addTable(v.markdownChanges(list, event, countName))
	}
	if slices.ContainsFunc(list, func(c *store.Comparison) bool { return len(c.Counts) > 0 && format.Inexact(c.Exact) != "" }) {
		s.Notes = append(s.Notes, format.InexactLegend)
	}
	v.explainMarks(s)
}

func (v *view) markdownChanges(list []*store.Comparison, event, countName string) *table {
	// A phone shows the first columns only, so the changes come before the amounts.
	amounts := format.MovedAmounts(list)
	t := new(table).words("case").numbers("change", countName).numbers(amountLabels(amounts)...).numbers("clock", "95% interval").words("finding", "gate").numbers("time", "p")
	for _, c := range list {
		change, counts := countCells(c, event)
		clock, interval, times, p := clockCells(c.Time)
		trend := format.TrendOf(v.run, c)
		row := slices.Concat([]cell{caseCell(v.name(c)), change, counts}, amountCells(c, amounts))
		t.row(append(row, clock, interval, word(format.ShortAnswer(c)).toned(trend), word(format.GateMark(c)).toned(trend), times, p)...)
	}
	return t
}

// pageChanges puts the figures under their change, so that every metric fits beside the finding.
func (v *view) pageChanges(list []*store.Comparison, event, countName string) *table {
	amounts := comparedAmounts(list)
	t := new(table).words("case", "finding").numbers(countName).numbers(amountLabels(amounts)...).numbers("clock, 95% interval", "time")
	for _, c := range list {
		name, finding := caseCell(v.name(c)), word(format.ShortAnswer(c)).toned(format.TrendOf(v.run, c))
		if v.hasCard(c) {
			name.Link = cardID(v.name(c))
		}
		change, counts := countCells(c, event)
		if c.Moved() {
			change = change.toned(trendOfCost(c.Change()))
		}
		change = change.unsteady(v.byName[caseName{c.Key, c.Backend}], v.baselines[caseName{c.Key, c.Backend}])
		row := []cell{name, finding.over(format.GateMark(c)), change.over(counts.Text)}
		for _, name := range amounts {
			row = append(row, amountChangeCell(c, name))
		}
		clock, interval, times, p := clockCells(c.Time)
		if c.Time != nil {
			times = times.over("p = " + p.Text)
		}
		t.row(append(row, clock.doubted(v.clockDoubt(c)).over(interval.Text), times)...)
	}
	return t
}

// countCells names a comparison's event if that is not the column's.
func countCells(c *store.Comparison, event string) (change, counts cell) {
	count, ok := c.Counts[c.Event()]
	if !ok {
		return change, counts
	}
	mark := format.Inexact(c.Exact)
	counts = figure(mark+format.Count(count.Was)+" → "+mark+format.Count(count.Now), count.Now)
	if c.Event() != event {
		counts.Text += " " + format.EventName(c.Event())
	}
	return relativeCell(count), counts
}

// relativeCell sorts a rise from nothing above every other.
func relativeCell(c store.CountChange) cell {
	const fromNothing = 1e12
	if c.Was == 0 {
		return figure(format.CountChange(c), fromNothing*c.Now)
	}
	return figure(format.CountChange(c), c.Now/c.Was-1)
}

func clockCells(t *store.TimeChange) (change, interval, times, p cell) {
	if t == nil {
		return change, interval, times, p
	}
	change, interval = cell{Text: format.ClockChange(t.Change), Value: t.Change}, cell{Text: format.Interval(t), Value: t.Lo}
	return change, interval, figure(format.Times(t), t.Now), figure(format.P(t.P), t.P)
}

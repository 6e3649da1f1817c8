package report

import (
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

func amountLabels(names []string) (labels []string) {
	for _, name := range names {
		labels = append(labels, format.EventName(name))
	}
	return labels
}

// comparedAmounts names every amount that any of the comparisons has, and that is not always zero.
func comparedAmounts(list []*store.Comparison) []string {
	all := map[string]bool{}
	for _, c := range list {
		for name, a := range c.Amounts() {
			if a.Was != 0 || a.Now != 0 {
				all[name] = true
			}
		}
	}
	return metric.Names(all)
}

// amountTable gives the page the amounts of several backends side by side.
func (v *view) amountTable(a *area) *section {
	names := format.Amounts(a.cases)
	if !v.page || len(v.backends) == 1 || len(names) == 0 {
		return nil
	}
	t := new(table).words("case", "backend").numbers(amountLabels(names)...)
	for i := range a.cases {
		c := &a.cases[i]
		if len(c.Amounts()) == 0 {
			continue
		}
		row := []cell{caseCell(c.Key()), word(c.Backend)}
		for _, name := range names {
			row = append(row, amountCell(c, name))
		}
		t.row(row...)
	}
	s := &section{Title: "Per call: " + strings.Join(amountLabels(names), ", "), Folded: true}
	s.addTable(t)
	return s
}

// amountCells returns a comparison's cells in the columns of some amounts.
func amountCells(c *store.Comparison, names []string) []cell {
	amounts, cells := c.Amounts(), make([]cell, len(names))
	for i, name := range names {
		if a := amounts[name]; a.Moved {
			cells[i] = figure(format.AmountChange(a)+" ("+format.CountChange(a)+")", a.Now-a.Was)
		}
	}
	return cells
}

// amountChangeCell is the page's cell for one amount, which tells unchanged from not measured.
func amountChangeCell(c *store.Comparison, name string) cell {
	a, compared := c.Amounts()[name]
	if !compared {
		return cell{Text: format.Missing, Hint: "not measured"}
	}
	made := relativeCell(a).over(format.AmountChange(a))
	if a.Moved {
		made = made.toned(trendOfCost(a.Now - a.Was))
	}
	return made
}

// amountLines returns the lines that explain the amounts of a comparison.
func amountLines(c *store.Comparison) *table {
	names, rows := metric.Names(c.AmountLines), format.AmountRows(c)
	t := new(table).words("line").numbers(amountLabels(names)...).words("function", "source")
	for _, row := range rows[:min(len(rows), explainedRows)] {
		cells := []cell{code(format.LinePlace(row.Line))}
		for _, name := range names {
			var change cell
			if by := row.Changes[name]; by != 0 {
				change = figure(format.Signed(by), by)
			}
			cells = append(cells, change)
		}
		t.row(append(cells, code(format.Brief(row.Line.Function)), code(strings.TrimSpace(row.Line.Source)))...)
	}
	return t
}

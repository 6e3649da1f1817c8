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

package terminal

import (
	"slices"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// amountFigures returns a case's amounts as rows of its table of figures.
func amountFigures(c *store.Case) (rows [][]string) {
	amounts := c.Amounts()
	for _, name := range metric.Names(amounts) {
		remark := metric.Of(name).Remark
		if spread := c.AmountSpreads[name]; spread > 0 {
			remark = "not exact: the median of repeats whose range is " + format.Count(spread)
		}
		rows = append(rows, []string{format.EventName(name), format.Count(amounts[name]), remark})
	}
	return rows
}

// heap prints where a case allocates, and the probable leaks that no comparison has named, as far as those are known.
func (p *Printer) heap(c *store.Case, comparisons []store.Comparison) {
	placed := map[string]bool{}
	for _, l := range c.AmountLines {
		for name := range l.Amounts {
			placed[name] = true
		}
	}
	var rows []format.AmountRow
	for _, l := range c.AmountLines {
		rows = append(rows, format.AmountRow{Line: store.LineChange{File: l.File, Line: l.Line, Function: l.Function, Source: l.Source}, Changes: l.Amounts})
	}
	p.amountLines(metric.Names(placed), rows, topFunctions, format.Count)
	leaks := slices.DeleteFunc(slices.Clone(c.Leaks), func(leak store.Leak) bool {
		return len(comparisons) > 0 && slices.Contains(comparisons[0].Notes, format.Leak(leak))
	})
	if len(leaks) > 0 {
		p.Blank()
	}
	for _, leak := range leaks[:min(len(leaks), topFunctions)] {
		p.Line("%s", p.Bad(format.Text(format.Leak(leak))))
	}
	if c.HeapProfile != "" {
		p.Blank()
		p.Line("%s", format.Command("attrib", "view", c.HeapProfile))
	}
}

// amountLines prints lines with a column for each amount. It sums the rows that it leaves out.
func (p *Printer) amountLines(names []string, lines []format.AmountRow, most int, write func(float64) string) {
	if len(lines) == 0 {
		return
	}
	cells := func(values map[string]float64) (row []string) {
		for _, name := range names {
			cell := ""
			if values[name] != 0 {
				cell = write(values[name])
			}
			row = append(row, cell)
		}
		return row
	}
	var rows []lineRow
	rest := map[string]float64{}
	for i, row := range lines {
		if i < most || len(lines) == most+1 {
			rows = append(rows, lineRow{cells(row.Changes), row.Line})
			continue
		}
		for name, value := range row.Changes {
			rest[name] += value
		}
	}
	left := len(lines) - len(rows)
	if left == 0 {
		p.lineTable(amountLabels(names), rows)
		return
	}
	p.lineTable(amountLabels(names), rows, append(cells(rest), p.Dim(format.Plural(left, "other line"))))
	p.Line("  %s", p.Dim("--json lists the rest"))
}

func amountLabels(names []string) (labels []string) {
	for _, name := range names {
		labels = append(labels, format.Text(format.EventName(name)))
	}
	return labels
}

// amountCells returns a comparison's cells in the columns of some amounts.
func amountCells(c *store.Comparison, names []string) []string {
	amounts, cells := c.Amounts(), make([]string, len(names))
	for i, name := range names {
		if amounts[name].Moved {
			cells[i] = format.AmountChange(amounts[name])
		}
	}
	return cells
}

// missingAmounts says which compared cases have no amounts, lest those be taken for unchanged.
func (p *Printer) missingAmounts(run *store.Run) {
	notes := format.MissingNotes(run.Cases)
	if len(notes) > 0 {
		p.Blank()
	}
	for _, note := range notes {
		p.Line("%s", format.Lines(note))
	}
}

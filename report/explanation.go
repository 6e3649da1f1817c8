package report

import (
	"fmt"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// addExplanations gives Markdown the top lines and functions of the first few cases.
func (v *view) addExplanations(s *section, list []*store.Comparison, most int) {
	leftOut := 0
	for _, c := range list {
		switch part := explanation(v.name(c), c); {
		case part.empty():
		case len(s.Parts) < most:
			s.add(part)
		case len(part.Tables) > 0:
			leftOut++
		}
	}
	if leftOut > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d explained below, and %d more in report.html", len(s.Parts), leftOut))
	}
}

func explanation(title string, c *store.Comparison) *section {
	s := &section{Title: title, Notes: format.Remarks(c)}
	s.addTable(amountLines(c))
	lines := new(table).words("line").numbers("change", "now").words("function", "source", "calls into")
	for _, l := range c.Lines[:min(len(c.Lines), explainedRows)] {
		lines.row(code(format.LinePlace(l)), changeCell(l.Was, l.Now), countFigure(l.Now), code(format.Brief(l.Function)), code(strings.TrimSpace(l.Source)), code(format.Briefs(l.Through, 3)))
	}
	s.addTable(lines)
	s.addTable(functionChanges(c.Functions[:min(len(c.Functions), explainedRows)]))
	leftOut := func(all int, noun, how string) {
		if all > explainedRows {
			s.Notes = append(s.Notes, format.Plural(all-explainedRows, noun)+how)
		}
	}
	leftOut(len(format.AmountRows(c)), "more line", " changed in "+strings.Join(amountLabels(c.MovedAmounts()), " or "))
	leftOut(len(c.Lines), "more line", " changed")
	leftOut(len(c.Functions), "more function", " changed")
	return s
}

func functionChanges(functions []store.FunctionChange) *table {
	t := new(table).words("function").numbers("change", "was", "now", "calls").words("place", "note")
	short := format.NamesOf(functions, format.WideName, func(f store.FunctionChange) string { return f.Name })
	for _, f := range functions {
		t.row(functionCell(f.Name, short[f.Name]), changeCell(f.Was, f.Now), countFigure(f.Was), countFigure(f.Now),
			cell{Text: format.Calls(f), Value: f.CallsNow}, code(format.Place(f.File, f.Line)), word(f.Note))
	}
	return t
}

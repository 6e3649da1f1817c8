package report

import (
	"slices"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// unmeasured lists the edits that no counted call ran, and the figures that cases lack.
func (v *view) unmeasured() *section {
	s := &section{Title: "Not measured"}
	all := v.run.Unmeasured
	if len(all) > 0 {
		s.Text = []string{format.Unmeasured(v.run)}
	}
	t := new(table).words("function", "line")
	for _, u := range all[:min(len(all), v.room(format.MostUnmeasured))] {
		t.row(functionCell(u.Function, format.Brief(u.Function)), code(format.Place(u.File, u.Line)))
	}
	s.addTable(t)
	if more := len(all) - len(t.Rows); more > 0 {
		s.Notes = []string{"and " + format.Plural(more, "more function") + ", in report.html"}
	}
	if !v.page {
		s.Notes = append(s.Notes, format.MissingNotes(v.run.Cases)...)
		return s
	}
	noted := slices.Clone(v.run.Cases)
	for i := range noted {
		noted[i].Notes = missingNotes(&noted[i])
	}
	s.Notes = append(s.Notes, format.CaseNotes(noted)...)
	return s
}

// missingNotes says which figures a case lacks, and why.
func missingNotes(c *store.Case) (notes []string) {
	if all := format.MissingAmounts(c); all != "" {
		return []string{all}
	}
	for _, name := range metric.Names(c.Missing) {
		notes = append(notes, "no "+format.EventName(name)+": "+c.Missing[name])
	}
	return notes
}

package report

import "github.com/attrib/attrib/internal/format"

// unmeasured lists the first few edits that no counted call ran.
func (v *view) unmeasured() *section {
	s := &section{Title: "Not measured"}
	all := v.run.Unmeasured
	if len(all) == 0 {
		return s
	}
	s.Text = []string{format.Unmeasured(v.run)}
	t := new(table).words("function", "line")
	for _, u := range all[:min(len(all), format.MostUnmeasured)] {
		t.row(code(format.Brief(u.Function)), code(format.Place(u.File, u.Line)))
	}
	s.addTable(t)
	if more := len(all) - format.MostUnmeasured; more > 0 {
		s.Notes = []string{format.Plural(more, "more function") + " are in the run document"}
	}
	return s
}

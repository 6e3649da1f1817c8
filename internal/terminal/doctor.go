package terminal

import (
	"github.com/attrib/attrib/internal/doctor"
	"github.com/attrib/attrib/internal/format"
)

// Doctor prints each check on a line, and then what those that are amiss cost and how to mend them.
func (p *Printer) Doctor(checks []doctor.Check) {
	var rows [][]string
	for _, c := range checks {
		status := string(c.Status)
		switch c.Status {
		case doctor.OK:
			status = p.Good(status)
		case doctor.Missing, doctor.Old:
			status = p.Bad(status)
		}
		rows = append(rows, []string{status, c.Name, format.Clip(c.Found, 140)})
	}
	p.Table("lll", nil, rows)
	for _, c := range checks {
		if c.Lost != "" {
			p.Blank()
			p.Line("%s %s", p.Bold(c.Name+":"), format.Text(c.Found))
			p.Table("ll", nil, [][]string{{"lost", c.Lost}, {"fix", c.Fix}})
		}
	}
}

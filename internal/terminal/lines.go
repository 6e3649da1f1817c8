package terminal

import (
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// A lineRow is one of the project's lines, after some figures.
type lineRow struct {
	figures []string
	line    store.LineChange
}

// lineTable prints lines after a blank line, and then any rows that have only figures
// and a remark. What a line calls stands under its source, since it rarely fits beside it.
func (p *Printer) lineTable(header []string, lines []lineRow, after ...[]string) {
	names := format.NamesOf(lines, format.NarrowName, func(r lineRow) string { return r.line.Function })
	figures := len(header)
	header = slices.Concat(header, []string{"line", "function", "source"})
	var rows [][]string
	for _, row := range lines {
		l := row.line
		source, through := format.Clip(strings.TrimSpace(l.Source), sourceWidth), format.Through(l)
		if width(source+through) <= sourceWidth {
			source, through = strings.TrimSpace(source+"   "+p.Dim(through)), ""
		}
		rows = append(rows, slices.Concat(row.figures, []string{format.Text(format.LinePlace(l)), names[l.Function], source}))
		if through != "" {
			rows = append(rows, append(make([]string, len(header)-1), "  "+p.Dim(through)))
		}
	}
	for _, row := range after {
		rows = append(rows, slices.Concat(row, make([]string, len(header)-len(row))))
	}
	p.Blank()
	p.Table(strings.Repeat("r", figures)+"lll", usedColumns(header, rows), rows)
}

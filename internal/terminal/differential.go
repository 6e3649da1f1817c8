package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/attrib/attrib/internal/format"

	"github.com/attrib/attrib/internal/study/differential"
)

// Differential prints how two builds' outputs differ. reference is how the
// other build is named.
func (p *Printer) Differential(o *differential.Outcome, reference string) {
	total := format.Plural(o.Compared, o.Unit)
	switch {
	case o.Differing > 0:
		if o.Incomplete {
			total += ", and not fully compared"
		}
		p.Line("%s", p.Bad(fmt.Sprintf("different from %s: %s of %s", format.Text(reference), format.Count(float64(o.Differing)), total)))
	case o.Incomplete:
		p.Line("%s", p.Bold(fmt.Sprintf("not fully compared with %s: no difference in %s", format.Text(reference), total)))
	default:
		p.Line("%s", p.Bold(fmt.Sprintf("the same as %s: %s", format.Text(reference), total)))
	}
	var rows [][]string
	differing := 0
	for _, op := range o.Operations {
		if op.Differing == 0 {
			continue
		}
		if differing++; differing <= 50 {
			rows = append(rows, []string{format.Text(op.Section), format.Text(op.Name), format.Count(float64(op.Differing)), format.Count(float64(op.Compared))})
		}
	}
	if len(rows) > 0 {
		p.Blank()
		header := []string{map[string]string{"line": "section", "result": "backend"}[o.Unit], "operation", "differ", "of"}
		p.Table("llrr", usedColumns(header, rows), rows)
	}
	if differing > len(rows) {
		p.Line("  and %s; --json lists them", format.Plural(differing-len(rows), "more operation"))
	}
	for _, d := range o.First {
		p.Blank()
		p.Line("%s", format.Text(strings.TrimPrefix(d.Section+", "+d.Where, ", ")))
		p.Line("  was: %s", outputLine(d.Was))
		p.Line("  now: %s", outputLine(d.Now))
	}
	if len(o.Notes) > 0 {
		p.Blank()
		p.Line("%s", format.Lines(strings.Join(o.Notes, "\n")))
	}
}

// outputLine quotes a line whose difference might not be seen otherwise.
func outputLine(line *string) string {
	switch {
	case line == nil:
		return "(the output has ended)"
	case *line == "" || strings.TrimSpace(*line) != *line || strings.ContainsFunc(*line, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }):
		return strconv.Quote(*line)
	}
	return *line
}

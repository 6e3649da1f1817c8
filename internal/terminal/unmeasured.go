package terminal

import (
	"fmt"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// unmeasured lists the first few edits that no counted call ran.
func (p *Printer) unmeasured(run *store.Run) {
	if len(run.Unmeasured) == 0 {
		return
	}
	var rows [][]string
	shown := run.Unmeasured[:min(len(run.Unmeasured), format.MostUnmeasured)]
	names := format.NamesOf(shown, format.WideName, func(u store.Unmeasured) string { return u.Function })
	for _, u := range shown {
		rows = append(rows, []string{names[u.Function], format.Text(format.Place(u.File, u.Line))})
	}
	p.Blank()
	p.Line("%s", format.Unmeasured(run))
	p.Table("ll", nil, rows)
	if more := len(run.Unmeasured) - len(rows); more > 0 {
		p.Line("  %s", p.Dim(fmt.Sprintf("and %d more; --json lists them", more)))
	}
}

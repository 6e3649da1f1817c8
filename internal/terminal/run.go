package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"

	"github.com/attrib/attrib/store"
)

// Run prints a run's comparisons or, if it has none, its cases; then its notes.
func (p *Printer) Run(run *store.Run) {
	if len(run.Commits) > 0 {
		p.history(run)
	} else if run.Compared() {
		p.Comparisons(run)
		p.missingAmounts(run)
		// A case that only today's side has is in no comparison.
		p.failures(slices.DeleteFunc(run.Now(), func(c store.Case) bool {
			return c.Error == "" || slices.ContainsFunc(run.Comparisons, func(d store.Comparison) bool { return d.Error != "" && d.Key == c.Key() })
		}))
	} else {
		p.Cases(run)
	}
	p.notes(run)
}

// Cases prints a run's own cases, in a table by area, and then their notes and errors.
func (p *Printer) Cases(run *store.Run) {
	cases := run.Now()
	p.Line("%s", p.Bold(format.CaseTally(cases)))
	if len(cases) == 0 {
		return
	}
	events, several := format.Events(cases), len(run.BackendNames()) > 1
	header := []string{"per call", "backend"}
	for _, event := range events {
		header = append(header, format.Text(format.EventName(event)))
	}
	spread := "spread"
	if len(events) > 1 {
		spread += " of " + header[2]
	}
	amounts, units := format.Amounts(cases), format.Units(cases)
	header = slices.Concat(header, []string{spread, "IPC"}, amounts)
	for _, unit := range units {
		header = append(header, format.Text(unit))
	}
	header = append(header, "clock", "top function")

	var rows [][]string
	areas, byArea := format.ByArea(cases, func(c store.Case) string { return c.ID })
	for _, area := range areas {
		if len(areas) > 1 {
			heading := make([]string, len(header))
			heading[0] = p.Bold(format.Text(cmp.Or(area, "other")))
			rows = append(rows, make([]string, len(header)), heading)
		}
		for _, c := range byArea[area] {
			rows = append(rows, p.caseRow(&c, events, amounts, units, several))
		}
	}
	p.Blank()
	p.Table("ll"+strings.Repeat("r", len(header)-3)+"l", usedColumns(header, rows), rows)
	if slices.ContainsFunc(cases, func(c store.Case) bool { return format.Inexact(c.Exact) != "" }) {
		p.Line("  %s", p.Dim(format.InexactLegend))
	}
	notes := slices.Concat(format.CaseNotes(cases), format.MissingNotes(cases))
	if len(notes) > 0 {
		p.Blank()
	}
	for _, note := range notes {
		p.Line("%s", format.Lines(note))
	}
	p.failures(cases)
}

func (p *Printer) caseRow(c *store.Case, events, amounts, units []string, withBackend bool) []string {
	row := []string{format.ID(c.Key()), ""}
	if withBackend {
		row[1] = format.Text(c.Backend)
	}
	for _, event := range events {
		cell := format.Missing
		if count, ok := c.Counts[event]; ok {
			cell = format.Inexact(c.Exact) + format.Count(count)
		}
		row = append(row, cell)
	}
	spread, ipc, last := "", "", format.TopFunction(c)
	if format.Inexact(c.Exact) != "" {
		spread = optional(c.CountSpread, format.Count)
	}
	if instructions, cycles := c.Counts["instructions"], c.Counts["cycles"]; instructions > 0 && cycles > 0 {
		ipc = fmt.Sprintf("%.2f", instructions/cycles)
	}
	if c.Error != "" {
		last = p.Bad("failed")
	}
	row = append(row, spread, ipc)
	for _, name := range amounts {
		row = append(row, format.Amount(c, name))
	}
	for _, name := range units {
		row = append(row, format.UnitMedian(c.Units[name].Samples))
	}
	return append(row, format.Median(c.Times()), last)
}

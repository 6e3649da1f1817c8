package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/stats"
	"github.com/attrib/attrib/store"
)

// Run prints a run's comparisons or, if it has none, its cases; then its notes.
func (p *Printer) Run(run *store.Run) {
	if run.Compared() {
		p.Comparisons(run)
		// A case that only today's side has is in no comparison.
		p.failures(slices.DeleteFunc(run.Now(), func(c store.Case) bool {
			return c.Error == "" || slices.ContainsFunc(run.Comparisons, func(d store.Comparison) bool { return d.Error != "" && d.Key == c.Key() })
		}))
	} else {
		p.Cases(run)
	}
	p.notes(run)
}

// CaseTally sums up cases, as in "480 cases: 478 exact, 2 inexact".
func CaseTally(cases []store.Case) string {
	kinds := map[string]int{}
	for i := range cases {
		switch c := &cases[i]; {
		case c.Error != "":
			kinds["failed"]++
		case c.Exact != nil && *c.Exact:
			kinds["exact"]++
		case c.Exact != nil:
			kinds["inexact"]++
		}
	}
	var parts []string
	for _, kind := range []string{"failed", "exact", "inexact"} {
		if kinds[kind] > 0 {
			parts = append(parts, Count(float64(kinds[kind]))+" "+kind)
		}
	}
	return strings.TrimSuffix(Plural(len(cases), "case")+": "+strings.Join(parts, ", "), ": ")
}

// Events names every event that any of the cases has.
func Events(cases []store.Case) []string {
	all := store.Case{Counts: map[string]float64{}}
	for i := range cases {
		for event := range cases[i].Counts {
			all.Counts[event] = 0
		}
	}
	return all.Events()
}

// Median writes the median of samples, and half their interquartile range.
func Median(samples []float64) string {
	q1, median, q3 := stats.Quartiles(samples)
	switch len(samples) {
	case 0:
		return ""
	case 1:
		return Time(median)
	}
	return TimeSpread(median, (q3-q1)/2)
}

// TopFunction names the case's costliest function, with its share.
func TopFunction(c *store.Case) string {
	total := c.Counts[c.Event()]
	if len(c.Functions) == 0 || total <= 0 {
		return ""
	}
	top := slices.MaxFunc(c.Functions, func(a, b store.Function) int { return cmp.Compare(a.Self, b.Self) })
	return fmt.Sprintf("%3.0f%% %s", 100*top.Self/total, Clip(top.Name, 50))
}

// Cases prints a run's own cases, in a table by area, and then their notes and errors.
func (p *Printer) Cases(run *store.Run) {
	cases := run.Now()
	p.Line("%s", p.Bold(CaseTally(cases)))
	if len(cases) == 0 {
		return
	}
	events, several := Events(cases), len(run.BackendNames()) > 1
	header := []string{"per call", "backend"}
	for _, event := range events {
		header = append(header, Text(EventName(event)))
	}
	spread := "spread"
	if len(events) > 1 {
		spread += " of " + header[2]
	}
	header = append(header, spread, "IPC", "bytes", "allocs", "clock", "top function")

	var rows [][]string
	areas, byArea := ByArea(cases, func(c store.Case) string { return c.ID })
	for _, area := range areas {
		if len(areas) > 1 {
			heading := make([]string, len(header))
			heading[0] = p.Bold(Text(cmp.Or(area, "other")))
			rows = append(rows, make([]string, len(header)), heading)
		}
		for _, c := range byArea[area] {
			rows = append(rows, p.caseRow(&c, events, several))
		}
	}
	p.Blank()
	p.Table("ll"+strings.Repeat("r", len(events)+5)+"l", usedColumns(header, rows), rows)
	if slices.ContainsFunc(cases, func(c store.Case) bool { return Inexact(c.Exact) != "" }) {
		p.Line("  %s", p.Dim(InexactLegend))
	}
	notes := CaseNotes(cases)
	if len(notes) > 0 {
		p.Blank()
	}
	for _, note := range notes {
		p.Line("%s", Lines(note))
	}
	p.failures(cases)
}

func (p *Printer) caseRow(c *store.Case, events []string, withBackend bool) []string {
	row := []string{Text(c.Key()), ""}
	if withBackend {
		row[1] = Text(c.Backend)
	}
	for _, event := range events {
		cell := Missing
		if count, ok := c.Counts[event]; ok {
			cell = Inexact(c.Exact) + Count(count)
		}
		row = append(row, cell)
	}
	spread, ipc, last := "", "", TopFunction(c)
	if Inexact(c.Exact) != "" {
		spread = optional(c.CountSpread, Count)
	}
	if instructions, cycles := c.Counts["instructions"], c.Counts["cycles"]; instructions > 0 && cycles > 0 {
		ipc = fmt.Sprintf("%.2f", instructions/cycles)
	}
	if c.Error != "" {
		last = p.Bad("failed")
	}
	return append(row, spread, ipc, optional(c.Bytes, Count), optional(c.Allocs, Count), Median(c.Times()), last)
}

// CaseNotes gives each note of the cases once, after the cases that have it.
func CaseNotes(cases []store.Case) []string {
	var notes []string
	keys := map[string][]string{}
	for i := range cases {
		for _, note := range cases[i].Notes {
			if keys[note] == nil {
				notes = append(notes, note)
			}
			if key := cases[i].Key(); !slices.Contains(keys[note], key) {
				keys[note] = append(keys[note], key)
			}
		}
	}
	for i, note := range notes {
		who := Some(keys[note], 2)
		if len(keys[note]) > 2 && !slices.ContainsFunc(cases, func(c store.Case) bool { return c.Error == "" && !slices.Contains(c.Notes, note) }) {
			who = "every case"
		}
		notes[i] = who + ": " + note
	}
	return notes
}

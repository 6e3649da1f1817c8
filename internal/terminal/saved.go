package terminal

import (
	"slices"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/study/saved"
	"github.com/attrib/attrib/store"
)

// Saved prints a saved document much as the command that saved it did.
func (p *Printer) Saved(d *saved.Document) {
	run := d.Run
	if run.Incomplete {
		p.Line("%s", p.Bad("The run is incomplete."))
	}
	if run.Shard != "" {
		p.Line("This is only shard %s.", format.Text(run.Shard))
	}
	if d.Bisection != nil {
		sentences := d.Bisection.Sentences()
		p.Line("%s", p.Bold(format.Text(sentences[0])))
		for _, sentence := range sentences[1:] {
			p.Line("  %s", format.Text(sentence))
		}
		p.Blank()
	}
	for _, s := range d.Series {
		p.series(s, format.Against(run))
		p.Blank()
	}
	if sideBySide(run) {
		p.Report(run, nil)
		return
	}
	p.Run(run)
	p.Groups(run)
	if cases := run.Now(); len(cases) == 1 && !slices.ContainsFunc(run.Comparisons, func(c store.Comparison) bool { return c.Moved() }) {
		p.savedCase(run, &cases[0])
	}
}

// sideBySide reports whether a run is one of attrib report, which checks and times but does not count.
func sideBySide(run *store.Run) bool {
	checked := slices.ContainsFunc(run.Cases, func(c store.Case) bool { return c.Check != nil })
	return len(format.Events(run.Cases)) == 0 && (checked || run.Drift != nil || run.Sampling != nil)
}

// savedCase prints what a document holds of its only case, beyond the figures.
func (p *Printer) savedCase(run *store.Run, c *store.Case) {
	top, rest := topRows(c.Functions, topFunctions, func(f store.Function) float64 { return f.Self })
	names := format.NamesOf(top, format.WideName, func(f store.Function) string { return f.Name })
	var rows [][]string
	for _, f := range top {
		calls := ""
		if f.Calls > 0 {
			calls = format.Count(f.Calls)
		}
		rows = append(rows, []string{format.Count(f.Self), calls, names[f.Name], format.Text(format.Place(f.File, f.Line))})
	}
	if left := len(c.Functions) - len(top); left > 0 {
		rows = append(rows, []string{format.Count(rest), "", p.Dim(format.Plural(left, "other function") + "; --json lists them"), ""})
	}
	if len(rows) > 0 {
		p.Blank()
		p.Table("rrll", usedColumns([]string{"self", "calls", "function", ""}, rows), rows)
	}
	if c.Profile != "" {
		p.Blank()
		p.Line("%s", format.Command("attrib", "view", c.Profile))
	}
	p.heap(c, run.Comparisons)
}

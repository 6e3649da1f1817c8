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
	var rows [][]string
	var costs []float64
	for _, f := range c.Functions {
		calls := ""
		if f.Calls > 0 {
			calls = format.Count(f.Calls)
		}
		rows = append(rows, []string{format.Count(f.Self), calls, format.Clip(format.Brief(f.Name), nameWidth), format.Text(format.Place(f.File, f.Line))})
		costs = append(costs, f.Self)
	}
	p.topRows("rrll", []string{"self", "calls", "function", ""}, rows, costs, topFunctions, "function")
	if c.Profile != "" {
		p.Blank()
		p.Line("%s", format.Command("attrib", "view", c.Profile))
	}
	p.heap(c, run.Comparisons)
}

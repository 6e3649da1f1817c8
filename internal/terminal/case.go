package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/store"
)

// Case prints a run of one case: its comparison if it has one that moved, and
// else its own figures, functions and lines too.
func (p *Printer) Case(run *store.Run, d *pipeline.Detail) {
	defer p.notes(run)
	if len(run.Now()) == 0 {
		return
	}
	c := run.Now()[0]
	defer p.missingAmounts(run)
	defer p.heap(&c, run.Comparisons)
	defer p.caseAssembly(&c, d)
	if len(run.Comparisons) > 0 {
		comparison := &run.Comparisons[0]
		p.Comparison(run, comparison, topFunctions)
		if comparison.Moved() && comparison.Profile != "" {
			return
		}
		p.Blank()
	}
	title := format.Text(fmt.Sprintf("%s (%s):", c.Key(), c.Backend))
	p.Line("%s %s", p.Bold(title), headline(&c))
	p.Table("lrl", nil, caseFigures(&c, d))
	for _, note := range c.Notes {
		p.Line("  %s", format.Lines(note))
	}
	p.breakdown(d.Breakdown, cmp.Or(d.SampledCalls, c.Calls), c.Profile)
	p.failures([]store.Case{c})
	if c.Profile != "" {
		p.Blank()
		p.Line("%s", format.Command("attrib", "view", c.Profile))
		p.Line("%s", p.Dim("or: "+format.Command("go", "tool", "pprof", "-http=localhost:0", c.Profile)))
	}
}

func (p *Printer) caseAssembly(c *store.Case, d *pipeline.Detail) {
	if len(d.Assembly) == 0 {
		return
	}
	p.assembly(d.Assembly, d.Breakdown.Event, d.Breakdown.Unit, true)
	if c.Profile != "" {
		p.Blank()
		p.Line("  %s", p.Dim("for every instruction: "+format.Command("attrib", "annotate", "--asm", c.Profile)))
	}
}

func (p *Printer) notes(run *store.Run) {
	p.unmeasured(run)
	if len(run.Notes) > 0 {
		p.Blank()
	}
	for _, note := range run.Notes {
		p.Line("%s", format.Lines(note))
	}
}

func headline(c *store.Case) string {
	return fmt.Sprintf("%s%s %s per call", format.Inexact(c.Exact), format.Count(c.Counts[c.Event()]), format.Text(format.EventName(c.Event())))
}

var cacheEvents = map[string]string{
	"Dr": "data reads", "Dw": "data writes", "Bc": "conditional branches", "Bcm": "of those, mispredicted",
	"Bi": "indirect branches", "Bim": "of those, mispredicted",
	"I1mr": "instruction misses, first level", "D1mr": "read misses, first level", "D1mw": "write misses, first level",
	"ILmr": "instruction misses, last level", "DLmr": "read misses, last level", "DLmw": "write misses, last level",
}

func caseFigures(c *store.Case, d *pipeline.Detail) (rows [][]string) {
	events := c.Events()
	if _, simulated := c.Counts["DLmw"]; simulated {
		events = append([]string{"Ir"}, slices.Sorted(maps.Keys(cacheEvents))...)
	}
	for i, event := range events {
		remark := cacheEvents[event]
		spread, varied := c.Spreads[event]
		switch {
		case varied:
			remark = fmt.Sprintf("not exact: the median of %d processes, whose range is %s", d.Repeats, format.Count(spread))
		case i > 0:
		case c.Exact == nil:
			remark = "not repeated"
		case *c.Exact:
			remark = "exact: a repeat in a fresh process gave the same"
		}
		if i == 0 {
			remark += fmt.Sprintf(" (%s)", format.Plural(c.Calls, "call"))
		}
		rows = append(rows, []string{format.Text(format.EventName(event)), format.Count(c.Counts[event]), remark})
	}
	if cycles, ok := valgrind.EstimatedCycles(c.Counts); ok {
		rows = append(rows, []string{"estimated cycles", "≈" + format.Count(cycles), "L1 hits + 5 × last-level hits + 35 × memory"})
	}
	if instructions, cycles := c.Counts["instructions"], c.Counts["cycles"]; instructions > 0 && cycles > 0 {
		rows = append(rows, []string{"instructions per cycle", fmt.Sprintf("%.2f", instructions/cycles), ""})
	}
	if c.Steady != nil && *c.Steady {
		rows = append(rows, []string{"long run", "steady", fmt.Sprintf("the cost per call is the same over %s", format.Plural(c.Followed, "call"))})
	} else if c.LongRun {
		rows = append(rows, []string{"long run", "unsteady", fmt.Sprintf("the count is the mean of the calls after call %s", format.Count(float64(c.WarmUp)))})
	}
	if c.First != nil {
		rows = append(rows, []string{"first call", format.Count(*c.First), ""})
	}
	if samples := c.Times(); len(samples) > 0 {
		rows = append(rows, []string{"clock", format.Median(samples), fmt.Sprintf("median ± half the interquartile range of %s", format.Plural(len(samples), "sample"))})
	}
	if c.PageHeap >= 1 {
		rows = append(rows, []string{"page heap", "~" + format.Count(math.Round(c.PageHeap)), "instructions that fetch memory; they vary, so they are not in the count"})
	}
	rows = append(rows, amountFigures(c)...)
	for _, name := range slices.Sorted(maps.Keys(c.Units)) {
		rows = append(rows, []string{format.Text(name), format.UnitMedian(c.Units[name].Samples), "as the benchmark reports it"})
	}
	if d.Result == "" {
		return append(rows, []string{"result", format.Missing, "the case gives none to check"})
	}
	return append(rows, []string{"result", "", format.Clip(d.Result, 60)})
}

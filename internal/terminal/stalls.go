package terminal

import (
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/pipeline"

	"github.com/attrib/attrib/store"
)

// Stalls prints, for each side of a run that has them, where time and instructions part.
func (p *Printer) Stalls(run *store.Run, o pipeline.Outcome) {
	for _, c := range run.Cases {
		if len(c.Stalls) == 0 {
			continue
		}
		var rows [][]string
		var named []string
		names := format.NamesOf(c.Stalls, format.WideName, func(s store.Stall) string { return s.Function })
		for i, s := range c.Stalls {
			instructions, remark := format.Missing, p.Dim("not seen by Callgrind")
			if s.Instructions != nil {
				instructions, remark = format.Share(*s.Instructions), ""
			}
			if s.Stalls {
				named, remark = append(named, names[s.Function]), p.Bad("stalls")
			}
			if i < topFunctions || s.Stalls {
				rows = append(rows, []string{format.Share(s.Time), fmt.Sprintf("[%s, %s]", format.Share(s.Lo), format.Share(s.Hi)), instructions, names[s.Function], remark})
			}
		}
		answer := "no function's time is well ahead of its instructions"
		if len(named) > 0 {
			answer = "time is well ahead of instructions in " + format.Some(named, 3)
		}
		title := "stalls:"
		if c.Side == store.Was {
			title = format.Text("stalls in " + format.Against(run) + ":")
		}
		p.Blank()
		p.Line("%s %s", p.Bold(title), answer)
		p.Table("rrrll", []string{"time", "99% interval", "instructions", "function", ""}, rows)
		// Without another side, the case's own figures have said it.
		if run.Compared() && c.Side == store.Was {
			p.Line("  %s", p.Dim(format.Text(o.Was.Sampled.How)))
		} else if run.Compared() {
			p.Line("  %s", p.Dim(format.Text(o.Now.Sampled.How)))
		}
	}
	if sampled := o.Now.Sampled; sampled != nil && sampled.Path != o.Now.Profile {
		p.Blank()
		p.Line("%s", format.Command("attrib", "view", sampled.Path))
	}
}

// SuggestStalls prints a command for the first few cases whose clock moved in a
// way that their count does not explain. flags name the suite and the other side.
func (p *Printer) SuggestStalls(run *store.Run, flags []string, withBackend bool) {
	const most = 3
	open := slices.DeleteFunc(format.Ranked(run), func(c *store.Comparison) bool {
		return c.Finding != store.Contradicted && c.Finding != store.ClockOnly
	})
	if len(open) == 0 {
		return
	}
	p.Blank()
	p.Line("The count does not explain the clock. To see where time is not instructions:")
	for _, c := range open[:min(len(open), most)] {
		command := slices.Concat([]string{"attrib", "case", c.Key, "--stalls"}, flags)
		if withBackend {
			command = append(command, "--backend", c.Backend)
		}
		p.Line("%s", format.Command(command...))
	}
	if len(open) > most {
		p.Line("%s", p.Dim("and likewise for "+format.Plural(len(open)-most, "other case")))
	}
}

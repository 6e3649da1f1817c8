package terminal

import (
	"fmt"
	"math"
	"strings"

	"github.com/attrib/attrib/internal/format"

	"github.com/attrib/attrib/internal/study/growth"
	"github.com/attrib/attrib/store"
)

// Growth prints each series' counts against its sizes, and the run's failures.
func (p *Printer) Growth(run *store.Run, series []*growth.Series, baseline string) {
	for i, s := range series {
		if i > 0 {
			p.Blank()
		}
		p.series(s, baseline)
	}
	p.failures(run.Now())
	for _, c := range run.Cases {
		if c.Side == store.Was && c.Error != "" {
			p.Blank()
			cause, _, _ := strings.Cut(c.Error, ". Its last output")
			p.Line("%s %s", p.Bad(format.Text(c.Key()+" at "+baseline)+":"), format.Lines(cause))
		}
	}
	p.notes(run)
}

func (p *Printer) series(s *growth.Series, baseline string) {
	name := s.Name
	if s.Backend != "" {
		name += " (" + s.Backend + ")"
	}
	p.Line("%s exponent %s", p.Bold(format.Text(name)+":"), exponents(s))
	if s.Net != nil {
		p.Line("  %s through the largest three, once a fixed cost is taken off", exponent(*s.Net))
	}
	if s.Was != nil {
		verdict := "no change of exponent"
		if s.Changed && s.Last()+s.Exponent > s.Was.Last()+s.Was.Exponent {
			verdict = p.Bad("the exponent rose")
		} else if s.Changed {
			verdict = p.Good("the exponent fell")
		}
		p.Line("  against %s, %s: it was %s", format.Text(baseline), verdict, exponents(s.Was))
	}

	header := []string{format.Text(s.By), format.Text(format.EventName(s.Event)), "exponent", "was", "exponent", "share", "costliest function", ""}
	var rows [][]string
	inexact := false
	figures := func(point growth.Point) (count, slope string) {
		inexact = inexact || format.Inexact(point.Exact) != ""
		if point.Exponent != nil {
			slope = exponent(*point.Exponent)
		}
		return format.Inexact(point.Exact) + format.Count(point.Count), slope
	}
	names := format.NamesOf(s.Points, format.NarrowName, func(point growth.Point) string { return point.Function })
	for i, point := range s.Points {
		row := make([]string, len(header))
		row[0] = format.Count(point.Size)
		row[1], row[2] = figures(point)
		if s.Was != nil {
			row[3], row[4] = figures(s.Was.Points[i])
		}
		if point.Function != "" {
			row[5], row[6] = format.Share(point.Share), names[point.Function]
		}
		var events []string
		if point.TakesOver {
			events = append(events, "takes over")
		}
		if len(point.Enters) > 0 {
			events = append(events, "new: "+format.Briefs(point.Enters, 3))
		}
		row[7] = strings.Join(events, "; ")
		rows = append(rows, row)
	}
	p.Blank()
	p.Table("rrrrrrll", usedColumns(header, rows), rows)
	if inexact {
		p.Line("  %s", p.Dim(format.InexactLegend))
	}
	if s.Misfit > 0.25 {
		p.Line("  %s", p.Dim(fmt.Sprintf("No one exponent fits: the line misses a count by a factor of %.1f. Go by those between neighbours.", 1+s.Misfit)))
	}
}

func exponents(s *growth.Series) string {
	if len(s.Points) == 2 {
		return exponent(s.Exponent) + " between two sizes"
	}
	return fmt.Sprintf("%s over all sizes, %s between the largest two", exponent(s.Exponent), exponent(s.Last()))
}

// exponent never shows a negative zero.
func exponent(v float64) string { return fmt.Sprintf("%.2f", math.Round(v*100)/100+0) }

package terminal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/format"

	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/store"
)

// Groups prints the ranking of each of a run's groups, after a blank line.
func (p *Printer) Groups(run *store.Run) {
	cases, controlled := run.Now(), map[string]bool{}
	for i := range run.Groups {
		g := &run.Groups[i]
		if g.NoiseFloor != nil && !controlled[g.Backend] {
			controlled[g.Backend] = true
			p.Blank()
			p.control(g)
		}
		p.Blank()
		p.Line("%s", p.Bold(groupAnswer(g)))
		if g.Event == "" {
			p.timedVariants(g, cases)
		} else {
			p.countedVariants(g, cases)
		}
		for _, note := range g.Notes {
			p.Line("  %s", format.Text(note))
		}
	}
}

func (p *Printer) control(g *store.Group) {
	outcome := "show no difference"
	if *g.NoiseFloor > 0 {
		outcome = "differ by " + format.Share(*g.NoiseFloor) + ". That is the noise floor: no winner is named by less"
	}
	p.Line("control (%s): identical empty variants %s.", format.Text(g.Backend), outcome)
}

func groupAnswer(g *store.Group) string {
	answer := "no winner"
	switch {
	case g.Winner != "" && g.Event == "":
		answer = variantName(g, g.Winner) + " is fastest"
	case g.Winner != "":
		answer = variantName(g, g.Winner) + " has the fewest " + format.EventName(g.Event)
	}
	return format.Text(fmt.Sprintf("%s (%s): %s", g.Name, g.Backend, answer))
}

func variantName(g *store.Group, id string) string {
	return format.Text(strings.TrimPrefix(id, g.Name+"."))
}

func variantCase(g *store.Group, v *store.Variant, cases []store.Case) store.Case {
	i := slices.IndexFunc(cases, func(c store.Case) bool {
		return c.Backend == g.Backend && (c.ID == v.ID || c.Key() == v.ID)
	})
	if i < 0 {
		return store.Case{}
	}
	return cases[i]
}

func (p *Printer) countedVariants(g *store.Group, cases []store.Case) {
	var rows [][]string
	for i := range g.Variants {
		v := &g.Variants[i]
		c := variantCase(g, v, cases)
		rows = append(rows, []string{variantName(g, v.ID), format.Inexact(c.Exact) + format.Count(v.Count), optional(v.Change, format.Change)})
	}
	p.Table("lrr", []string{"variant", format.Text(format.EventName(g.Event)), "vs best"}, rows)
}

func (p *Printer) timedVariants(g *store.Group, cases []store.Case) {
	seconds := func(ns float64) string { return si(ns/1e9, "s") }
	plain := func(v float64) string { return si(v, "") }
	decimal := func(v float64) string { return fmt.Sprintf("%.1f", v) }
	var rows [][]string
	for i := range g.Variants {
		v := &g.Variants[i]
		c := variantCase(g, v, cases)
		calls := strings.TrimSpace(humanize.SIWithDigits(float64(v.K), 3, ""))
		rows = append(rows, []string{
			variantName(g, v.ID), optional(v.Mean, seconds), format.ClockChange(v.Change), optional(v.StdDev, seconds),
			optional(v.OpsPerSecond, plain), optional(v.Min, seconds), optional(v.Median, seconds), optional(v.IQR, seconds),
			calls, optional(v.T, decimal), optional(v.DF, decimal), optional(v.P, format.P),
			format.Histogram(c.Times()), format.Text(strings.Join(v.Notes, "; ")),
		})
	}
	header := []string{"variant", "mean", "vs best", "std dev", "ops/s", "min", "median", "IQR", "calls", "t", "df", "p", "samples", ""}
	p.Table("lrrrrrrrrrrrll", usedColumns(header, rows), rows)
}

func optional(v *float64, write func(float64) string) string {
	if v == nil {
		return ""
	}
	return write(*v)
}

// si writes three significant digits with an SI prefix.
func si(v float64, unit string) string {
	// Rounding comes first, so that 999.7 takes the prefix of 1,000.
	v, _ = strconv.ParseFloat(fmt.Sprintf("%.3g", v), 64)
	scaled, prefix := humanize.ComputeSI(v * (1 + 1e-9))
	return strings.TrimSpace(strings.TrimSuffix(fmt.Sprintf("%#.3g", scaled), ".") + " " + prefix + unit)
}

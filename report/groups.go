package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

func (v *view) groupSections() []*section {
	var sections []*section
	for i := range v.run.Groups {
		sections = append(sections, v.groupSection(&v.run.Groups[i]))
	}
	return sections
}

func (v *view) groupSection(g *store.Group) *section {
	answer := "No variant is clearly ahead."
	if g.Winner != "" {
		answer = g.Winner + " is ahead."
	}
	if g.NoiseFloor != nil && *g.NoiseFloor > 0 {
		answer += " Identical variants differed by " + format.Share(*g.NoiseFloor) + ", which is the noise floor."
	}
	s := &section{Title: "Group " + caseName{g.Name, g.Backend}.text(len(v.backends) > 1), Text: []string{answer}, Notes: slices.Clone(g.Notes)}
	t := new(table).words("variant").numbers(format.EventName(g.Event), "trimmed mean", "vs best", "std. dev.", "ops/s", "min", "median", "IQR", "calls", "t", "df", "p").words("samples")
	si := func(n float64) string { return strings.TrimSpace(humanize.SIWithDigits(n, 2, "")) }
	short := func(n float64) string { return fmt.Sprintf("%.1f", n) }
	samples := series{name: "samples"}
	var names []string
	for _, variant := range g.Variants {
		name := strings.TrimPrefix(variant.ID, g.Name+".")
		var count, calls cell
		c := v.variantCase(g, variant.ID)
		if g.Event != "" {
			count = figure(format.Inexact(c.Exact)+format.Count(variant.Count), variant.Count)
		}
		if variant.K > 0 {
			calls = figure(si(float64(variant.K)), float64(variant.K))
		}
		first := code(name)
		first.caseName = variant.ID
		t.row(first, count, optional(variant.Mean, format.Time), optional(variant.Change, format.Change),
			optional(variant.StdDev, format.Time), optional(variant.OpsPerSecond, si), optional(variant.Min, format.Time),
			optional(variant.Median, format.Time), optional(variant.IQR, format.Time), calls,
			optional(variant.T, short), optional(variant.DF, short), optional(variant.P, format.P), word(strings.ReplaceAll(format.Histogram(c.Times()), " ", "\u00a0")))
		for _, note := range variant.Notes {
			s.Notes = append(s.Notes, name+": "+note)
		}
		samples.addSamples(len(names), c.Times(), 1)
		names = append(names, name)
	}
	s.addTable(t)
	s.Charts = rowCharts("Samples: range, quartiles and median", timeAxis, names, samples)
	return s
}

// variantCase never returns nil.
func (v *view) variantCase(g *store.Group, id string) *store.Case {
	if c := v.byName[caseName{id, g.Backend}]; c != nil {
		return c
	}
	if i := slices.IndexFunc(v.cases, func(c store.Case) bool { return c.ID == id && (g.Backend == "" || c.Backend == g.Backend) }); i >= 0 {
		return &v.cases[i]
	}
	return &store.Case{}
}

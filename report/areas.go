package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// An area's subject is the first backend that has any of its cases.
type area struct {
	name     string
	keys     []string
	backends []string
	cases    []store.Case
}

func (v *view) findAreas() {
	ranked := map[caseName]bool{}
	for _, g := range v.run.Groups {
		for _, variant := range g.Variants {
			ranked[caseName{variant.ID, g.Backend}] = true
		}
	}
	cases := slices.DeleteFunc(slices.Clone(v.cases), func(c store.Case) bool {
		return !v.run.Compared() && ranked[caseName{c.ID, c.Backend}]
	})
	names, byArea := format.ByArea(cases, func(c store.Case) string { return c.ID })
	for _, name := range names {
		a := &area{name: name, cases: byArea[name]}
		a.backends = (&store.Run{Backends: v.backends, Cases: a.cases}).BackendNames()
		seen := map[string]bool{}
		for i := range a.cases {
			if key := a.cases[i].Key(); !seen[key] {
				seen[key], a.keys = true, append(a.keys, key)
			}
		}
		v.areas = append(v.areas, a)
	}
}

func (v *view) title(a *area) string {
	if a.name == "" && len(v.areas) == 1 {
		return "All cases"
	}
	return cmp.Or(a.name, "other")
}

// cost is a case's count or median time, or 0 if it has none that can be
// trusted beside another backend's.
func (v *view) cost(c *store.Case) float64 {
	switch {
	case c == nil || format.Dissents(c):
		return 0
	case v.event != "":
		return c.Counts[v.event]
	}
	return stats.Median(c.Times())
}

// ratio is the subject's cost over a reference's, or 0.
func (v *view) ratio(a *area, key, reference string) float64 {
	subject, other := v.cost(v.byName[caseName{key, a.backends[0]}]), v.cost(v.byName[caseName{key, reference}])
	if subject <= 0 || other <= 0 {
		return 0
	}
	return subject / other
}

// A mean gathers ratios for their geometric mean.
type mean struct {
	ratios []float64
	rough  int // how many rest on a time near the empty call's
}

func (m *mean) add(other mean) {
	m.ratios, m.rough = append(m.ratios, other.ratios...), m.rough+other.rough
}

func (v *view) mean(a *area, reference string) (m mean) {
	for _, key := range a.keys {
		if ratio := v.ratio(a, key, reference); ratio > 0 {
			m.ratios = append(m.ratios, ratio)
			if v.rough(a, key, reference) {
				m.rough++
			}
		}
	}
	return m
}

func (v *view) rough(a *area, key, reference string) bool {
	return v.byName[caseName{key, a.backends[0]}].NearEmpty || v.byName[caseName{key, reference}].NearEmpty
}

func (a *area) ratioName(reference string) string { return a.backends[0] + " / " + reference }

func times(ratio float64) string {
	if ratio <= 0 {
		return "0×"
	}
	return fmt.Sprintf("%.*f×", min(12, max(0, 2-int(math.Floor(math.Log10(ratio))))), ratio)
}

func (m mean) cell() cell {
	if len(m.ratios) == 0 {
		return cell{}
	}
	value, cases := stats.GeoMean(m.ratios), fmt.Sprint(len(m.ratios))
	if m.rough > 0 {
		cases += fmt.Sprintf("; %d †", m.rough)
	}
	return figure(fmt.Sprintf("%s (%s)", times(value), cases), value)
}

func (v *view) areaComparisons(a *area) []*store.Comparison {
	var list []*store.Comparison
	for i := range a.cases {
		if c := v.comparisons[nameOf(&a.cases[i])]; c != nil {
			list = append(list, c)
		}
	}
	return list
}

// changeRatios are now over was, in what the tables show.
func (v *view) changeRatios(list []*store.Comparison) []float64 {
	var ratios []float64
	for _, c := range list {
		if count := c.Counts[v.event]; count.Was > 0 && count.Now > 0 {
			ratios = append(ratios, count.Now/count.Was)
		} else if v.event == "" && c.Time != nil && c.Time.Change != nil {
			ratios = append(ratios, 1+*c.Time.Change)
		}
	}
	return ratios
}

func (v *view) unit() string { return cmp.Or(format.EventName(v.event), "time") }

// summary has a row for each area.
func (v *view) summary() *section {
	var pairs []string
	for _, subject := range v.backends {
		for _, reference := range v.backends {
			if slices.ContainsFunc(v.areas, func(a *area) bool { return a.backends[0] == subject && slices.Contains(a.backends[1:], reference) }) {
				pairs = append(pairs, subject+" / "+reference)
			}
		}
	}
	if len(pairs) == 0 && (!v.run.Compared() || len(v.areas) < 2) {
		return nil
	}
	t := new(table).words("area").numbers("cases").numbers(pairs...).numbers("now / baseline", "unchecked")
	all, cases := make([]mean, len(pairs)+1), 0
	for _, a := range v.areas {
		means := make([]mean, len(all))
		for _, reference := range a.backends[1:] {
			means[slices.Index(pairs, a.ratioName(reference))] = v.mean(a, reference)
		}
		means[len(pairs)].ratios = v.changeRatios(v.areaComparisons(a))
		row := []cell{code(v.title(a)), figure(fmt.Sprint(len(a.keys)), float64(len(a.keys)))}
		for i, m := range means {
			row = append(row, m.cell())
			all[i].add(m)
		}
		var unchecked cell
		if n := format.CountOutcomes(format.Outcomes(a.cases))[format.Unchecked]; n > 0 {
			unchecked = figure(fmt.Sprint(n), float64(n))
		}
		t.row(append(row, unchecked)...)
		cases += len(a.keys)
	}
	if len(v.areas) > 1 {
		t.Foot = []cell{word("all"), word(fmt.Sprint(cases))}
		for _, m := range all {
			t.Foot = append(t.Foot, m.cell())
		}
		t.Foot = append(t.Foot, cell{})
	}
	s := &section{Title: "Summary", Text: []string{fmt.Sprintf(
		"Geometric means of the ratio of %s per call, over as many cases as the brackets say. Below 1, the first of the two costs less.", v.unit())}}
	if agreeing := format.CountOutcomes(v.outcomes)[format.Agreeing]; agreeing > 0 {
		s.Text = slices.Insert(s.Text, 0, fmt.Sprintf("The backends' results agree on %s of %s.", format.Count(float64(agreeing)), format.Plural(len(v.outcomes), "case")))
	}
	s.addTable(t)
	if slices.ContainsFunc(all, func(m mean) bool { return m.rough > 0 }) {
		s.Notes = append(s.Notes, "† so many of the cases take less than four times an empty call, so their ratios are rough")
	}
	return s
}

func (v *view) areaSections() []*section {
	var sections []*section
	for _, a := range v.areas {
		// A review has its answer above, and these tables are for looking things up.
		s := &section{Title: v.title(a), Folded: len(v.run.Comparisons) > leadingCases}
		compared := v.areaComparisons(a)
		if len(v.backends) == 1 && len(compared) > 0 && !slices.ContainsFunc(a.cases, func(c store.Case) bool { return c.Check != nil }) {
			v.addChanges(s, compared)
			s.addTable(v.areaTable(&area{backends: a.backends, keys: slices.DeleteFunc(slices.Clone(a.keys), func(key string) bool {
				return v.comparisons[caseName{key, a.backends[0]}] != nil
			})}))
		} else {
			s.addTable(v.areaTable(a))
		}
		if slices.ContainsFunc(s.Tables, hasSpreads) {
			s.Notes = append(s.Notes, "Times are per call: the median ± half the interquartile range.")
		}
		for _, legend := range legends(a.cases) {
			if !slices.Contains(s.Notes, legend) {
				s.Notes = append(s.Notes, legend)
			}
		}
		v.explainMarks(s)
		s.Notes = append(s.Notes, format.NotesAmong(a.cases, v.cases)...)
		s.add(v.amountTable(a))
		if v.page {
			s.add(v.caseCards(a)...)
			v.addAreaCharts(s, a, compared)
		}
		sections = append(sections, s)
	}
	return sections
}

func hasSpreads(t *table) bool {
	return slices.ContainsFunc(slices.Concat(t.Rows...), func(c cell) bool { return !c.Code && strings.Contains(c.Text+c.Under, "±") })
}

func legends(cases []store.Case) []string {
	var notes []string
	for _, c := range cases {
		add := func(applies bool, note string) {
			if applies && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
		add(format.Inexact(c.Exact) != "", format.InexactLegend)
		add(c.NearEmpty, "† less than four times an empty call, so the subtraction leaves a rough figure")
	}
	return notes
}

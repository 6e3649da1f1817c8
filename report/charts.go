package report

import (
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

const (
	chartRows = 32 // so that a chart's axis stays in sight
	// Beyond this many cases, charts of every area would make the page slow to open.
	chartedCases = 3000
)

// A chart has a row for each name, on a logarithmic axis; or it shows drift.
type chart struct {
	Caption   string
	axis      axis
	rows      []string
	series    []series
	low, high float64
	drift     []float64
}

type axis int

const (
	ratioAxis axis = iota
	changeAxis
	countAxis
	timeAxis
)

type series struct {
	name  string
	marks []mark
}

// A mark is a point, on a bar from lo to hi, on a thin line from min to max.
type mark struct {
	row                  int
	min, lo, at, hi, max float64
}

// add skips what a logarithmic axis has no place for.
func (s *series) add(m mark) {
	if m.min > 1e-100 && m.at > 1e-100 && m.max < 1e100 {
		s.marks = append(s.marks, m)
	}
}

func (s *series) addPoint(row int, at float64) { s.add(mark{row, at, at, at, at, at}) }

func (s *series) addSummary(row int, five [5]float64, unit float64) {
	s.add(mark{row, five[0] / unit, five[1] / unit, five[2] / unit, five[3] / unit, five[4] / unit})
}

func (s *series) addSamples(row int, samples []float64, unit float64) {
	s.addSummary(row, stats.Summary(samples), unit)
}

// rowCharts splits the rows that have marks among charts of one scale.
func rowCharts(caption string, on axis, rows []string, all ...series) []*chart {
	var marked []int
	var ends []float64
	if on == ratioAxis || on == changeAxis {
		ends = append(ends, 1)
	}
	for _, s := range all {
		for _, m := range s.marks {
			marked, ends = append(marked, m.row), append(ends, m.min, m.at, m.max)
		}
	}
	if len(marked) == 0 {
		return nil
	}
	slices.Sort(marked)
	marked = slices.Compact(marked)
	count := (len(marked) + chartRows - 1) / chartRows
	var charts []*chart
	for part := range slices.Chunk(marked, (len(marked)+count-1)/count) {
		c := &chart{Caption: caption, axis: on, low: slices.Min(ends), high: slices.Max(ends)}
		for _, row := range part {
			c.rows = append(c.rows, rows[row])
		}
		for _, s := range all {
			kept := series{name: s.name}
			for _, m := range s.marks {
				if row, ok := slices.BinarySearch(part, m.row); ok {
					m.row = row
					kept.marks = append(kept.marks, m)
				}
			}
			c.series = append(c.series, kept)
		}
		charts = append(charts, c)
	}
	return charts
}

func (v *view) shortNames(list []*store.Comparison, area string) []string {
	var names []string
	for _, c := range list {
		names = append(names, strings.TrimPrefix(v.name(c), area+"."))
	}
	return names
}

func (v *view) changeCharts(list []*store.Comparison, area string) []*chart {
	counts, clock := series{name: v.unit()}, series{name: "clock, with its 95% interval"}
	for i, c := range list {
		if count, ok := c.Counts[v.event]; ok {
			counts.addPoint(i, count.Now/count.Was)
		}
		if t := c.Time; t != nil && t.Change != nil && t.Lo != nil && t.Hi != nil {
			clock.add(mark{i, 1 + *t.Lo, 1 + *t.Lo, 1 + *t.Change, 1 + *t.Hi, 1 + *t.Hi})
		} else if t != nil && t.Change != nil {
			clock.addPoint(i, 1+*t.Change)
		}
	}
	return rowCharts("Change against "+format.Against(v.run), changeAxis, v.shortNames(list, area), counts, clock)
}

func (v *view) addAreaCharts(s *section, a *area, compared []*store.Comparison) {
	if len(v.cases) > chartedCases {
		return
	}
	var names []string
	for _, key := range a.keys {
		names = append(names, strings.TrimPrefix(key, a.name+"."))
	}
	// A backend has the same place, and so the same colour, in every chart.
	ratios, samples, costs := make([]series, len(v.backends)), make([]series, len(v.backends)), series{}
	for i, backend := range v.backends {
		ratios[i].name, samples[i].name = a.ratioName(backend), backend
		for row, key := range a.keys {
			c := v.byName[caseName{key, backend}]
			if c == nil {
				continue
			}
			if backend == a.backends[0] {
				costs.addPoint(row, v.cost(c))
			} else {
				ratios[i].addPoint(row, v.ratio(a, key, backend))
			}
			if times := c.Times(); len(times) > 1 {
				samples[i].addSamples(row, times, stats.Median(times))
			}
		}
	}
	s.Charts = rowCharts("Ratio of "+v.unit()+" per call", ratioAxis, names, ratios...)
	telling := slices.DeleteFunc(slices.Clone(compared), func(c *store.Comparison) bool { return !c.Moved() && c.Time == nil })
	s.Charts = append(s.Charts, v.changeCharts(telling, a.name)...)
	if len(s.Charts) == 0 && len(compared) == 0 {
		s.Charts = rowCharts(v.unit()+" per call", map[bool]axis{true: timeAxis, false: countAxis}[v.event == ""], names, costs)
	}

	was, now := series{name: "was"}, series{name: "now"}
	for i, c := range compared {
		if t := c.Time; t != nil {
			was.addSummary(i, t.WasSummary, t.Was)
			now.addSummary(i, t.NowSummary, t.Was)
		}
	}
	spread := &section{Title: "Sample distributions", Folded: true}
	spread.Charts = rowCharts("Range, quartiles and median, from the old median", changeAxis, v.shortNames(compared, a.name), was, now)
	if len(spread.Charts) == 0 || len(a.backends) > 1 {
		spread.Charts = append(spread.Charts, rowCharts("Range and quartiles, from each median", changeAxis, names, samples...)...)
	}
	s.add(spread)
}

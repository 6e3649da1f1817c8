package report

import (
	"cmp"
	"fmt"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// areaTable has a row for each case, with the backends side by side.
func (v *view) areaTable(a *area) *table {
	t := new(table).words("case")
	for _, key := range a.keys {
		t.row(caseCell(key))
	}
	// add appends a column of one backend's cases.
	add := func(name string, numeric bool, backend string, fill func(*store.Case) cell) {
		t.Columns = append(t.Columns, column{name, numeric})
		for i, key := range a.keys {
			var made cell
			if c := v.byName[caseName{key, backend}]; c != nil {
				made = fill(c)
			}
			t.Rows[i] = append(t.Rows[i], made)
		}
	}
	of := func(backend, what string) string {
		switch {
		case len(v.backends) == 1:
			return cmp.Or(what, v.unit())
		case what == "":
			return backend
		}
		return backend + ": " + what
	}
	for _, backend := range a.backends {
		add(of(backend, ""), true, backend, func(c *store.Case) cell {
			made := v.costCell(c)
			if v.isBest(a, c) {
				made.Mark, made.Tone = bestMark+made.Mark, "best"
			}
			return made
		})
	}
	means := map[int]cell{}
	for _, backend := range a.backends[1:] {
		if m := v.mean(a, backend); len(m.ratios) > 0 {
			means[len(t.Columns)] = m.cell()
		}
		add(a.ratioName(backend), true, backend, func(c *store.Case) cell {
			ratio := v.ratio(a, c.Key(), backend)
			if ratio == 0 {
				return cell{}
			}
			return figure(times(ratio)+dagger(v.rough(a, c.Key(), backend)), ratio)
		})
	}
	for _, backend := range a.backends {
		name := "vs baseline"
		if v.severalCompared {
			name = of(backend, name)
		}
		add(name, true, backend, v.baselineCell)
	}
	for _, backend := range a.backends {
		add(of(backend, "all CPUs"), true, backend, func(c *store.Case) cell { return timeCell(c.AllCPUs) })
	}
	for _, radii := range format.RadiusRatios(a.cases) {
		t.numbers("radius: " + radii.Name)
		for i, key := range a.keys {
			var made cell
			if ratio, ok := radii.Ratios[key]; ok {
				made = figure(fmt.Sprintf("%.3g×", ratio), ratio)
			}
			t.Rows[i] = append(t.Rows[i], made)
		}
	}
	if backend := a.backends[0]; len(v.backends) == 1 {
		for _, event := range format.Events(v.cases) {
			if event != v.event {
				add(event, true, backend, func(c *store.Case) cell { return countCell(c, event) })
			}
		}
		for _, name := range format.Amounts(a.cases) {
			add(format.EventName(name), true, backend, func(c *store.Case) cell { return amountCell(c, name) })
		}
		for _, name := range format.Units(a.cases) {
			add(name, true, backend, func(c *store.Case) cell { return unitCell(c.Units[name].Samples) })
		}
		if v.event != "" {
			add("time", true, backend, func(c *store.Case) cell { return timeCell(c.Times()).doubted(timingDoubt(c)) })
		}
		add("top function", false, backend, func(c *store.Case) cell { return code(format.TopFunction(c)) })
	}
	t.words("check")
	for i, key := range a.keys {
		var check cell
		switch v.outcomes[key] {
		case format.Unchecked:
			check = word(string(store.Unchecked))
		case format.Agreeing:
			if v.page {
				check = word(string(store.Agrees))
			}
		case format.Disagreeing:
			check = word(string(store.Disagrees)).toned(format.Failed)
		}
		t.Rows[i] = append(t.Rows[i], check)
	}
	if len(means) > 0 {
		t.Foot = []cell{word("geometric mean (cases)")}
		for i := 1; i < len(t.Columns); i++ {
			t.Foot = append(t.Foot, means[i])
		}
	}
	if v.page {
		// Whether the results agree decides what the figures are worth.
		t.lastColumnSecond()
	}
	return t
}

func dagger(nearEmpty bool) string {
	if nearEmpty {
		return " †"
	}
	return ""
}

func (v *view) costCell(c *store.Case) cell {
	switch {
	case c.Error != "":
		return word("failed").toned(format.Failed)
	case v.event != "":
		return countCell(c, v.event).unsteady(c)
	}
	made := timeCell(c.Times()).doubted(timingDoubt(c))
	// With their spreads beside them, the times of more backends than this would not fit in a window.
	const fewBackends = 3
	if times := c.Times(); v.page && len(v.backends) > fewBackends && len(times) > 1 {
		q1, median, q3 := stats.Quartiles(times)
		_, size := format.TimeUnit(median)
		made.Text, made.Under = format.Time(median), fmt.Sprintf("± %.2f", (q3-q1)/2/size)
	}
	made.Text += dagger(c.NearEmpty)
	return made
}

func countCell(c *store.Case, event string) cell {
	count, ok := c.Counts[event]
	if !ok {
		return cell{}
	}
	return figure(format.Inexact(c.Exact)+format.Count(count), count)
}

func amountCell(c *store.Case, name string) cell {
	amount, ok := c.Amounts()[name]
	if !ok {
		return cell{}
	}
	return figure(format.Amount(c, name), amount)
}

func unitCell(samples []float64) cell {
	if len(samples) == 0 {
		return cell{}
	}
	return figure(format.UnitMedian(samples), stats.Median(samples))
}

func timeCell(samples []float64) cell {
	if len(samples) == 0 {
		return cell{}
	}
	return figure(format.Median(samples), stats.Median(samples))
}

func (v *view) baselineCell(c *store.Case) cell {
	d := v.comparisons[nameOf(c)]
	if d == nil {
		return cell{}
	}
	made := word(format.Answer(d)).toned(format.TrendOf(v.run, d)).doubted(v.clockDoubt(d))
	if v.hasCard(d) {
		made.Link = cardID(v.name(d))
	}
	if ratios := v.changeRatios([]*store.Comparison{d}); len(ratios) == 1 {
		made.Value = &ratios[0]
	}
	if count, ok := d.Counts[v.event]; ok {
		made.Text = format.CountChange(count) + " " + made.Text
	} else if d.Time != nil && format.Interval(d.Time) != "" {
		made.Text = format.ClockChange(d.Time.Change) + " " + format.Interval(d.Time) + " " + made.Text
	} else if d.Time != nil {
		made.Text = format.ClockChange(d.Time.Change) + " " + made.Text
	}
	return made
}

package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// How many cases of each trend come before the explanations, how many are
// explained, and by how many lines and functions.
const (
	leadingCases   = 25
	explainedCases = 10
	explainedRows  = 5
)

// changeSections lead with what got worse, and why.
func (v *view) changeSections() []*section {
	byTrend := map[format.Trend][]*store.Comparison{}
	var large []*store.Comparison
	for _, c := range format.Ranked(v.run) {
		if format.Large(v.run, c) {
			large = append(large, c)
			continue
		}
		trend := format.TrendOf(v.run, c)
		byTrend[trend] = append(byTrend[trend], c)
	}
	unmatched := &section{Title: "On one side only"}
	if len(v.run.OnlyNow) > 0 {
		unmatched.Notes = append(unmatched.Notes, "Only now: "+format.Some(v.run.OnlyNow, 20))
	}
	if len(v.run.OnlySaved) > 0 {
		unmatched.Notes = append(unmatched.Notes, "Only before: "+format.Some(v.run.OnlySaved, 20))
	}
	return []*section{
		v.trendSection("Worse", byTrend[format.Worse], explainedCases),
		v.trendSection("Mixed", byTrend[format.Mixed], explainedCases),
		v.failures(),
		v.unmeasured(),
		v.trendSection("Better", byTrend[format.Better], 3),
		v.trendSection("Large changes, with too few samples for a verdict", large, 0),
		v.trendSection("Slight changes, and cases without a verdict", slices.Concat(byTrend[format.Slight], byTrend[format.Undecided]), 3),
		v.otherFigures(),
		unmatched,
	}
}

func (v *view) otherFigures() *section {
	s := &section{Title: "Other figures"}
	rows, leftOut := format.OtherFigures(v.run)
	t := new(table).words("case", "unit").numbers("change", "median", "p").words("verdict")
	for _, r := range rows {
		t.row(code(format.ID(v.name(r.Case))), word(r.Name), word(r.Percent()), figure(r.Figures, r.Change.Now), word(r.P), word(r.Answer).toned(r.Trend))
	}
	s.addTable(t)
	if leftOut > 0 {
		s.Notes = append(s.Notes, format.LeftOutFigures(leftOut))
	}
	return s
}

func (v *view) trendSection(title string, list []*store.Comparison, explained int) *section {
	s := &section{Title: title}
	leading := list[:min(len(list), leadingCases)]
	v.addChanges(s, leading)
	s.Charts = v.changeCharts(leading, "")
	for _, c := range list {
		if len(s.Parts) < explained {
			s.add(v.explanation(c))
		}
	}
	// Hundreds of rows would bury the explanations.
	if rest := list[len(leading):]; len(rest) > 0 {
		s.Text = []string{fmt.Sprintf("The first %d of %s; the others follow.", len(leading), format.Plural(len(list), "case"))}
		others := &section{Title: title + ": " + format.Plural(len(rest), "other case"), Folded: true}
		v.addChanges(others, rest)
		s.add(others)
	}
	return s
}

func (v *view) addChanges(s *section, list []*store.Comparison) {
	event, countName := "", "count"
	if i := slices.IndexFunc(list, func(c *store.Comparison) bool { return len(c.Counts) > 0 }); i >= 0 {
		event = list[i].Event()
		countName = format.EventName(event)
	}
	// A phone shows the first columns only, so the changes come before the amounts.
	amounts := format.MovedAmounts(list)
	t := new(table).words("case").numbers("change", countName).numbers(amountLabels(amounts)...).numbers("clock", "95% interval").words("finding", "gate").numbers("time", "p")
	inexact := false
	for _, c := range list {
		var change, counts, clock, interval, times, p cell
		if count, ok := c.Counts[c.Event()]; ok {
			mark := format.Inexact(c.Exact)
			inexact = inexact || mark != ""
			counts = figure(mark+format.Count(count.Was)+" → "+mark+format.Count(count.Now), count.Now)
			if c.Event() != event {
				counts.Text += " " + format.EventName(c.Event())
			}
			change = word(format.CountChange(count))
			if count.Was != 0 {
				change.Value = new(count.Now/count.Was - 1)
			}
		}
		if time := c.Time; time != nil {
			clock, interval = cell{Text: format.ClockChange(time.Change), Value: time.Change}, cell{Text: format.Interval(time), Value: time.Lo}
			times, p = figure(format.Times(time), time.Now), figure(format.P(time.P), time.P)
		}
		trend := format.TrendOf(v.run, c)
		row := slices.Concat([]cell{code(format.ID(v.name(c))), change, counts}, amountCells(c, amounts))
		t.row(append(row, clock, interval, word(format.ShortAnswer(c)).toned(trend), word(format.GateMark(c)).toned(trend), times, p)...)
	}
	s.addTable(t)
	if inexact {
		s.Notes = append(s.Notes, format.InexactLegend)
	}
}

func (v *view) name(c *store.Comparison) string {
	return caseName{c.Key, c.Backend}.text(v.severalCompared)
}

func (v *view) explanation(c *store.Comparison) *section {
	s := &section{Title: v.name(c), Notes: format.Remarks(c)}
	change := func(was, now float64) cell { return figure(format.Signed(now-was), now-was) }
	count := func(n float64) cell { return figure(format.Count(n), n) }

	s.addTable(amountLines(c))
	lines := new(table).words("line").numbers("change", "now").words("function", "source", "calls into")
	for _, l := range c.Lines[:min(len(c.Lines), explainedRows)] {
		lines.row(code(format.LinePlace(l)), change(l.Was, l.Now), count(l.Now), code(format.Brief(l.Function)), code(strings.TrimSpace(l.Source)), code(format.Briefs(l.Through, 3)))
	}
	s.addTable(lines)
	functions := new(table).words("function").numbers("change", "was", "now", "calls").words("place", "note")
	for _, f := range c.Functions[:min(len(c.Functions), explainedRows)] {
		functions.row(code(format.Brief(f.Name)), change(f.Was, f.Now), count(f.Was), count(f.Now),
			cell{Text: format.Calls(f), Value: f.CallsNow}, code(format.Place(f.File, f.Line)), word(f.Note))
	}
	s.addTable(functions)
	if rest := len(c.Functions) - explainedRows; rest > 0 {
		s.Notes = append(s.Notes, format.Plural(rest, "more function")+" changed")
	}
	return s
}

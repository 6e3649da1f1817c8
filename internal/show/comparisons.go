package show

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/attrib/attrib/store"
)

// Comparisons prints a compared run: one case in depth, or many as a table
// followed by the details of the largest few.
func (p *Printer) Comparisons(run *store.Run) {
	if len(run.Comparisons) == 1 {
		p.Comparison(run, &run.Comparisons[0], 10)
		p.unmatched(run)
		return
	}
	p.Line("%s", p.Bold(Text(Tally(run))))
	ranked := Ranked(run)
	listed := ranked
	if len(ranked) > 25 {
		listed = slices.DeleteFunc(slices.Clone(ranked), func(c *store.Comparison) bool { return c.Finding == store.Unchanged && c.Error == "" })
	}
	if len(listed) > 0 {
		p.Blank()
		p.comparisonTable(run, listed)
	}
	var failures []failure
	for _, c := range ranked {
		failures = append(failures, failure{c.Key, c.Error})
	}
	p.failed(failures)
	shown := 0
	for _, c := range ranked {
		if c.Error == "" && shown < 3 && c.Moved() && len(c.Functions)+len(c.Lines)+len(Remarks(c)) > 0 {
			p.Blank()
			p.Comparison(run, c, 5)
			shown++
		}
	}
	p.unmatched(run)
}

func (p *Printer) unmatched(run *store.Run) {
	if len(run.OnlyNow)+len(run.OnlySaved) > 0 {
		p.Blank()
	}
	if len(run.OnlyNow) > 0 {
		p.Line("only now: %s", Text(Some(run.OnlyNow, 10)))
	}
	if len(run.OnlySaved) > 0 {
		p.Line("only before: %s", Text(Some(run.OnlySaved, 10)))
	}
}

func (p *Printer) trend(trend Trend, s string) string {
	switch trend {
	case Failed, Worse:
		return p.Bad(s)
	case Better:
		return p.Good(s)
	}
	return s
}

func (p *Printer) comparisonTable(run *store.Run, listed []*store.Comparison) {
	counted := slices.IndexFunc(listed, func(c *store.Comparison) bool { return len(c.Counts) > 0 })
	header := []string{"case", "backend", "", "change", "clock", "change", "95% interval", "raw p", "p", "verdict", ""}
	event := ""
	if counted >= 0 {
		event = listed[counted].Event()
		header[2], header[9] = Text(EventName(event)), "finding"
	}
	several := slices.ContainsFunc(listed, func(c *store.Comparison) bool { return c.Backend != listed[0].Backend })
	var rows [][]string
	inexact := false
	for _, c := range listed {
		row := make([]string, len(header))
		row[0], row[9], row[10] = Text(c.Key), p.trend(TrendOf(run, c), Text(Answer(c))), p.gateMark(c)
		if several {
			row[1] = Text(c.Backend)
		}
		if count, ok := c.Counts[c.Event()]; ok {
			mark := Inexact(c.Exact)
			row[2], row[3] = mark+Count(count.Was)+" → "+mark+Count(count.Now), CountChange(count)
			if c.Event() != event {
				row[2] += " " + Text(EventName(c.Event()))
			}
			inexact = inexact || mark != ""
		}
		if t := c.Time; t != nil {
			row[5], row[6] = ClockChange(t.Change), Interval(t)
			if counted < 0 {
				row[4], row[7], row[8] = Times(t), P(t.PRaw), P(t.P)
			}
		}
		rows = append(rows, row)
	}
	if counted >= 0 {
		header[5] = "clock"
	}
	p.Table("llrrrrrrrll", usedColumns(header, rows), rows)
	if inexact {
		p.Line("  %s", p.Dim(InexactLegend))
	}
}

// InexactLegend explains the mark of Inexact.
const InexactLegend = "~ inexact: the median of repeats that differed"

// usedColumns blanks the headings of empty columns, which Table then leaves out.
func usedColumns(header []string, rows [][]string) []string {
	for i := range header {
		if !slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" }) {
			header[i] = ""
		}
	}
	return header
}

func (p *Printer) gateMark(c *store.Comparison) string {
	if c.OverLimit || c.FailSlower {
		return p.Bad(Text(GateMark(c)))
	}
	return GateMark(c)
}

// Comparison prints one case in depth, with so many lines and functions at most.
func (p *Printer) Comparison(run *store.Run, c *store.Comparison, most int) {
	name := c.Key
	if c.Backend != "" {
		name += " (" + c.Backend + ")"
	}
	answer := p.trend(TrendOf(run, c), Text(Answer(c)))
	if mark := p.gateMark(c); mark != "" {
		answer += "; " + mark
	}
	p.Line("%s %s", p.Bold(Text(name+" against "+Against(run)+":")), answer)
	p.Table("lrrll", nil, figures(c))
	for _, remark := range Remarks(c) {
		p.Line("  %s", Lines(remark))
	}

	var rows [][]string
	var changes []float64
	for _, l := range c.Lines {
		rows = append(rows, []string{Signed(l.Now - l.Was), Count(l.Now), Text(LinePlace(l)), Clip(Brief(l.Function), 40), Clip(strings.TrimSpace(l.Source), 60), Clip(Through(l), 50)})
		changes = append(changes, l.Now-l.Was)
	}
	p.topRows("rrllll", []string{"change", "now", "line", "function", "source", ""}, rows, changes, most, "line")
	rows, changes = nil, nil
	for _, f := range c.Functions {
		rows = append(rows, []string{Signed(f.Now - f.Was), Count(f.Was), Count(f.Now), Calls(f), Clip(Brief(f.Name), 70), Text(Place(f.File, f.Line)), Text(Brief(f.Note))})
		changes = append(changes, f.Now-f.Was)
	}
	p.topRows("rrrllll", []string{"change", "was", "now", "calls", "function", "", ""}, rows, changes, most, "function")

	if c.Profile != "" && c.Moved() {
		p.Blank()
		p.Line("%s", Command("attrib", "view", c.Profile))
	}
}

// topRows sums the rows that it leaves out, so that the table adds up.
func (p *Printer) topRows(align string, header []string, rows [][]string, changes []float64, most int, noun string) {
	if len(rows) == 0 {
		return
	}
	if len(rows) > most+1 {
		rest := make([]string, len(header))
		rest[0], rest[slices.Index(header, noun)] = Signed(floats.Sum(changes[most:])), p.Dim(Plural(len(rows)-most, "other "+noun))
		rows = append(rows[:most], rest)
	}
	p.Blank()
	p.Table(align, usedColumns(header, rows), rows)
}

func figures(c *store.Comparison) [][]string {
	var rows [][]string
	add := func(name, mark string, count store.CountChange, remark string) {
		rows = append(rows, []string{Text(name), mark + Count(count.Was) + " → " + mark + Count(count.Now), CountChange(count), remark, ""})
	}
	for _, event := range c.Events() {
		count, remark := c.Counts[event], ""
		switch {
		case count.Spread > 0:
			remark = "inexact, spread " + Count(count.Spread)
		case event != c.Event() || c.Exact == nil:
		case *c.Exact:
			remark = "exact"
		default:
			remark = "inexact"
		}
		add(EventName(event), Inexact(c.Exact), count, remark)
	}
	if c.Bytes != nil && c.Bytes.Was+c.Bytes.Now > 0 {
		add("bytes", "", *c.Bytes, "")
	}
	if c.Allocs != nil && c.Allocs.Was+c.Allocs.Now > 0 {
		add("allocations", "", *c.Allocs, "")
	}
	if t := c.Time; t != nil {
		test := "p = " + P(t.P)
		if t.P != t.PRaw {
			test += fmt.Sprintf(" (raw %s)", P(t.PRaw))
		}
		rows = append(rows, []string{"clock", Times(t), ClockChange(t.Change), Interval(t), test})
	}
	return rows
}

package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"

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
	p.Line("%s", p.Bold(format.Text(format.Tally(run))))
	ranked := format.Ranked(run)
	listed := ranked
	if len(ranked) > 25 {
		listed = slices.DeleteFunc(slices.Clone(ranked), func(c *store.Comparison) bool {
			return format.TrendOf(run, c) == format.Same && c.Finding == store.Unchanged
		})
	}
	if len(listed) > 0 {
		p.Blank()
		p.comparisonTable(run, listed)
	}
	p.otherFigures(run)
	if large := format.LargeChanges(run); large != "" {
		p.Blank()
		p.Line("%s", p.Bold(large))
	}
	var failures []failure
	for _, c := range ranked {
		failures = append(failures, failure{c.Key, c.Error})
	}
	p.failed(failures)
	shown := 0
	for _, c := range ranked {
		if c.Error == "" && shown < 3 && (c.Moved() || c.First != nil || c.Inconclusive || len(c.AmountLines) > 0) && len(c.AmountLines)+len(c.Functions)+len(c.Lines)+len(format.Remarks(c)) > 0 {
			p.Blank()
			p.Comparison(run, c, 5)
			shown++
		}
	}
	p.unmatched(run)
}

func (p *Printer) otherFigures(run *store.Run) {
	figures, leftOut := format.OtherFigures(run)
	several := len(run.BackendNames()) > 1
	var rows [][]string
	for _, f := range figures {
		name := format.ID(f.Case.Key)
		if several {
			name += " (" + format.Text(f.Case.Backend) + ")"
		}
		rows = append(rows, []string{name, format.Text(f.Name), f.Figures, f.Percent(), f.P, p.trend(f.Trend, format.Text(f.Answer))})
	}
	if len(rows)+leftOut > 0 {
		p.Blank()
	}
	if len(rows) > 0 {
		p.Table("llrrrl", usedColumns([]string{"case", "unit", "median", "change", "p", "verdict"}, rows), rows)
	}
	if leftOut > 0 {
		p.Line("  %s", p.Dim(format.LeftOutFigures(leftOut)))
	}
}

func (p *Printer) unmatched(run *store.Run) {
	if len(run.OnlyNow)+len(run.OnlySaved) > 0 {
		p.Blank()
	}
	if len(run.OnlyNow) > 0 {
		p.Line("only now: %s", format.Text(format.Some(run.OnlyNow, 10)))
	}
	if len(run.OnlySaved) > 0 {
		p.Line("only before: %s", format.Text(format.Some(run.OnlySaved, 10)))
	}
}

func (p *Printer) trend(trend format.Trend, s string) string {
	switch trend {
	case format.Failed, format.Worse, format.Mixed:
		return p.Bad(s)
	case format.Better:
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
		header[2], header[9] = format.Text(format.EventName(event)), "finding"
	}
	several := slices.ContainsFunc(listed, func(c *store.Comparison) bool { return c.Backend != listed[0].Backend })
	// Without counts, the amounts have a table of their own.
	answer, amounts := format.Answer, []string(nil)
	if counted >= 0 {
		answer, amounts = format.ShortAnswer, format.MovedAmounts(listed)
	}
	var rows [][]string
	inexact := false
	for _, c := range listed {
		row := make([]string, len(header))
		row[0], row[9], row[10] = format.ID(c.Key), p.trend(format.TrendOf(run, c), format.Text(answer(c))), p.gateMark(c)
		if several {
			row[1] = format.Text(c.Backend)
		}
		if count, ok := c.Counts[c.Event()]; ok {
			mark := format.Inexact(c.Exact)
			row[2], row[3] = mark+format.Count(count.Was)+" → "+mark+format.Count(count.Now), format.CountChange(count)
			if c.Event() != event {
				row[2] += " " + format.Text(format.EventName(c.Event()))
			}
			inexact = inexact || mark != ""
		}
		if t := c.Time; t != nil {
			row[5], row[6] = format.ClockChange(t.Change), format.Interval(t)
			if counted < 0 {
				row[4], row[7], row[8] = format.Times(t), format.P(t.PRaw), format.P(t.P)
			}
		}
		rows = append(rows, slices.Insert(row, 4, amountCells(c, amounts)...))
	}
	if counted >= 0 {
		header[5] = "clock"
	}
	header = slices.Insert(header, 4, amountLabels(amounts)...)
	p.Table("llrrrrrrr"+strings.Repeat("r", len(amounts))+"ll", usedColumns(header, rows), rows)
	if inexact {
		p.Line("  %s", p.Dim(format.InexactLegend))
	}
}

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
		return p.Bad(format.Text(format.GateMark(c)))
	}
	return format.GateMark(c)
}

// Comparison prints one case in depth, with so many lines and functions at most.
func (p *Printer) Comparison(run *store.Run, c *store.Comparison, most int) {
	name := c.Key
	if c.Backend != "" {
		name += " (" + c.Backend + ")"
	}
	answer := p.trend(format.TrendOf(run, c), format.Text(format.Answer(c)))
	if mark := p.gateMark(c); mark != "" {
		answer += "; " + mark
	}
	p.Line("%s %s", p.Bold(format.Text(name+" against "+format.Against(run)+":")), answer)
	p.Table("lrrll", nil, figures(c))
	for _, remark := range format.Remarks(c) {
		p.Line("  %s", format.Lines(remark))
	}
	p.amountLines(metric.Names(c.AmountLines), format.AmountRows(c), most, format.Signed)

	var rows [][]string
	var changes []float64
	for _, l := range c.Lines {
		rows = append(rows, []string{format.Signed(l.Now - l.Was), format.Count(l.Now), format.Text(format.LinePlace(l)), format.Clip(format.Brief(l.Function), 40), format.Clip(strings.TrimSpace(l.Source), 60), format.Clip(format.Through(l), 50)})
		changes = append(changes, l.Now-l.Was)
	}
	p.topRows("rrllll", []string{"change", "now", "line", "function", "source", ""}, rows, changes, most, "line")
	rows, changes = nil, nil
	for _, f := range c.Functions {
		rows = append(rows, []string{format.Signed(f.Now - f.Was), format.Count(f.Was), format.Count(f.Now), format.Calls(f), format.Clip(format.Brief(f.Name), 70), format.Text(format.Place(f.File, f.Line)), format.Text(format.Brief(f.Note))})
		changes = append(changes, f.Now-f.Was)
	}
	p.topRows("rrrllll", []string{"change", "was", "now", "calls", "function", "", ""}, rows, changes, most, "function")

	if c.Profile != "" && c.Moved() {
		p.Blank()
		p.Line("%s", format.Command("attrib", "view", c.Profile))
	}
}

// topRows sums the rows that it leaves out, so that the table adds up.
func (p *Printer) topRows(align string, header []string, rows [][]string, changes []float64, most int, noun string) {
	if len(rows) == 0 {
		return
	}
	if len(rows) > most+1 {
		rest := make([]string, len(header))
		rest[0], rest[slices.Index(header, noun)] = format.Signed(floats.Sum(changes[most:])), p.Dim(format.Plural(len(rows)-most, "other "+noun))
		rows = append(rows[:most], rest)
	}
	p.Blank()
	p.Table(align, usedColumns(header, rows), rows)
}

func figures(c *store.Comparison) [][]string {
	var rows [][]string
	add := func(name, mark string, count store.CountChange, remark string) {
		rows = append(rows, []string{format.Text(name), mark + format.Count(count.Was) + " → " + mark + format.Count(count.Now), format.CountChange(count), remark, ""})
	}
	for _, event := range c.Events() {
		count, remark := c.Counts[event], ""
		switch {
		case count.Spread > 0:
			remark = "inexact, spread " + format.Count(count.Spread)
		case event != c.Event() || c.Exact == nil:
		case *c.Exact:
			remark = "exact"
		default:
			remark = "inexact"
		}
		add(format.EventName(event), format.Inexact(c.Exact), count, remark)
	}
	amounts := c.Amounts()
	for _, name := range metric.Names(amounts) {
		if amount := amounts[name]; amount.Was+amount.Now > 0 {
			remark := ""
			if amount.Spread > 0 {
				remark = "inexact, spread " + format.Count(amount.Spread)
			}
			rows = append(rows, []string{format.Text(format.EventName(name)), format.AmountChange(amount), format.CountChange(amount), remark, ""})
		}
	}
	for _, unit := range format.UnitRows(c) {
		rows = append(rows, []string{format.Text(unit.Name), unit.Figures, unit.Percent(), format.Text(unit.Answer), "p = " + unit.P})
	}
	if t := c.Time; t != nil {
		test := "p = " + format.P(t.P)
		if t.P != t.PRaw {
			test += fmt.Sprintf(" (raw %s)", format.P(t.PRaw))
		}
		if t.Layouts > 0 {
			test += " over " + format.Layouts(t)
		}
		rows = append(rows, []string{"clock", format.Times(t), format.ClockChange(t.Change), format.Interval(t), test})
	}
	return rows
}

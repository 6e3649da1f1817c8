package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"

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

	cutLines := p.changedLines(c.Lines, most)
	cutFunctions := p.changedFunctions(c.Functions, most)
	if cutLines || cutFunctions {
		p.Line("  %s", p.Dim("--json lists the rest"))
	}

	if c.Profile != "" && c.Moved() {
		p.Blank()
		p.Line("%s", format.Command("attrib", "view", c.Profile))
	}
}

// topRows cuts rows off after the first few, unless only one would go. It
// returns the sum of the changes that it leaves out, so that a table adds up.
func topRows[Row any](rows []Row, most int, change func(Row) float64) (top []Row, rest float64) {
	if len(rows) <= most+1 {
		return rows, 0
	}
	for _, row := range rows[most:] {
		rest += change(row)
	}
	return rows[:most], rest
}

func (p *Printer) changedLines(lines []store.LineChange, most int) (cut bool) {
	top, rest := topRows(lines, most, func(l store.LineChange) float64 { return l.Now - l.Was })
	var rows []lineRow
	for _, l := range top {
		rows = append(rows, lineRow{[]string{format.Signed(l.Now - l.Was), format.Count(l.Now)}, l})
	}
	var after [][]string
	if left := len(lines) - len(top); left > 0 {
		after = append(after, []string{format.Signed(rest), "", p.Dim(format.Plural(left, "other line"))})
	}
	if len(rows) > 0 {
		p.lineTable([]string{"change", "now"}, rows, after...)
	}
	return len(after) > 0
}

func (p *Printer) changedFunctions(functions []store.FunctionChange, most int) (cut bool) {
	top, rest := topRows(functions, most, func(f store.FunctionChange) float64 { return f.Now - f.Was })
	names := format.NamesOf(top, format.WideName, func(f store.FunctionChange) string { return f.Name })
	var rows [][]string
	for _, f := range top {
		rows = append(rows, []string{
			format.Signed(f.Now - f.Was), format.Count(f.Was), format.Count(f.Now), format.Calls(f),
			names[f.Name], format.Text(format.Place(f.File, f.Line)), format.Text(f.Note),
		})
	}
	if left := len(functions) - len(top); left > 0 {
		rows = append(rows, []string{format.Signed(rest), "", "", "", p.Dim(format.Plural(left, "other function")), "", ""})
	}
	if len(rows) > 0 {
		p.Blank()
		p.Table("rrrllll", usedColumns([]string{"change", "was", "now", "calls", "function", "", ""}, rows), rows)
	}
	return len(top) < len(functions)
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

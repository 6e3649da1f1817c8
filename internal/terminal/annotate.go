package terminal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/attrib/attrib/internal/format"

	"github.com/dustin/go-humanize"

	"github.com/attrib/attrib/internal/trace/annotate"
	"github.com/attrib/attrib/internal/trace/profiles"
)

// AnnotationStyle says what an annotation shows besides costs.
type AnnotationStyle struct {
	Callers, Callees bool
	Shares           bool
}

// A listing is rows of right-aligned figures, each followed by text. Table
// measures every cell for colour and wide characters, which over thousands of
// functions takes longer than reading the file.
type listing struct {
	*annotate.Report
	p      *Printer
	shares bool
	names  map[string]string
	rows   [][]string // the last cell is the text
}

func (l *listing) row(cells []string, text string) { l.rows = append(l.rows, append(cells, text)) }

// costs appends the cells of the columns. A mark goes before each figure.
func (l *listing) costs(cells []string, costs []int64, mark string) []string {
	wholes := l.Totals
	if l.Base != nil {
		wholes = l.Base
	}
	for _, e := range l.Columns {
		figure, share := "", ""
		if costs != nil {
			figure = "."
		}
		if costs != nil && costs[e] != 0 {
			if figure = humanize.Comma(costs[e]); l.Base != nil && costs[e] > 0 {
				figure = "+" + figure
			}
			figure = mark + figure
			if l.shares && wholes[e] != 0 {
				share = strconv.FormatFloat(100*float64(costs[e])/float64(wholes[e]), 'f', 1, 64) + "%"
			}
		}
		cells = append(cells, figure, share)
	}
	return cells
}

func (l *listing) headings() (cells []string) {
	for _, e := range l.Columns {
		cells = append(cells, format.Text(l.Events[e]), "")
	}
	return cells
}

// flush prints the rows, the first of which is the heading.
func (l *listing) flush() {
	var widths []int
	for _, row := range l.rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out, line []byte
	for n, row := range l.rows {
		line = line[:0]
		for i, cell := range row[:len(row)-1] {
			if widths[i] > 0 {
				for range 2 + widths[i] - utf8.RuneCountInString(cell) {
					line = append(line, ' ')
				}
				line = append(line, cell...)
			}
		}
		text := strings.TrimRight(string(line)+"  "+row[len(row)-1], " ")
		if n == 0 {
			text = l.p.Dim(text)
		}
		out = append(append(out, '\n'), text...)
	}
	l.p.Line("%s", out)
	l.rows = nil
}

// Annotation prints totals, functions and source.
func (p *Printer) Annotation(r *annotate.Report, style AnnotationStyle) {
	l := &listing{Report: r, p: p, shares: style.Shares, names: shortNames(r, style)}
	var totals []string
	for _, e := range r.Columns {
		total := humanize.Comma(r.Totals[e])
		if r.Base != nil && r.Totals[e] > 0 {
			total = "+" + total
		}
		total += " " + format.Text(r.Events[e])
		if r.Units != nil && r.Units[e] != "count" && r.Units[e] != "" {
			total += " (" + format.Text(r.Units[e]) + ")"
		}
		totals = append(totals, total)
	}
	p.Line("%s: %s%s", format.Text(r.Name), p.Bold(strings.Join(totals, ", ")), overCalls(r.Origin))
	if calls, e := r.Origin.Calls, r.Columns[0]; calls > 1 {
		p.Line("  The costs below are totals too. One call has %s %s.", format.Count(float64(r.Totals[e])/float64(calls)), format.Text(r.Events[e]))
	}
	if r.Command != "" {
		p.Line("  command: %s", format.Clip(r.Command, 200))
	}
	if r.Base != nil {
		p.Line("  This is a difference. Shares are of the old total.")
	}
	if r.Estimated {
		p.Line("  Stacks are estimated, and so are inclusive costs and those of calls. Self costs are exact.")
	}
	if !r.HasCalls && (r.Inclusive || style.Callers || style.Callees) {
		p.Line("  No calls were recorded, so these are self costs.")
	}
	if len(r.Listed) > 0 {
		l.functions(style)
	}
	for _, source := range r.Sources {
		l.source(source)
	}
	if n := len(r.NotFound); n > 0 {
		p.Blank()
		names := format.Text(strings.Join(r.NotFound[:min(n, 3)], ", "))
		if n > 3 {
			names += ", …"
		}
		p.Line("%s", p.Dim(format.Plural(n, "source file")+" not found (-I adds a folder to look in): "+names))
	}
}

// overCalls says what the totals of a case's profile are over.
func overCalls(o profiles.Origin) string {
	if o.Calls == 0 {
		return ""
	}
	return " in all, over " + format.Plural(o.Calls, "call") + " of " + format.Text(o.Case)
}

// shortNames shortens all the names that a report shows.
func shortNames(r *annotate.Report, style AnnotationStyle) map[string]string {
	shown := slices.Clone(r.Listed)
	add := func(calls []*annotate.Call) {
		for _, call := range calls {
			shown = append(shown, call.Callee, cmp.Or(call.Caller, call.Callee))
		}
	}
	if style.Callers || style.Callees {
		for _, f := range r.Listed {
			add(f.Callers)
			add(f.Callees)
		}
	}
	for _, source := range r.Sources {
		for _, line := range source.Lines {
			add(line.Calls)
		}
	}
	return format.NamesOf(shown, format.WideName, func(f *annotate.Function) string { return f.Name })
}

func (l *listing) functions(style AnnotationStyle) {
	// With one event there is room for both kinds of cost.
	both := len(l.Columns) == 1 && l.HasCalls
	counted := slices.ContainsFunc(l.Functions, func(f *annotate.Function) bool { return f.Calls != 0 })
	row := func(self, inclusive []int64, mark string, calls int64, text string) {
		var cells []string
		switch {
		case both && l.Inclusive:
			cells = l.costs(l.costs(nil, inclusive, mark), self, "")
		case both:
			cells = l.costs(l.costs(nil, self, ""), inclusive, mark)
		case l.Inclusive || self == nil:
			cells = l.costs(nil, inclusive, mark)
		default:
			cells = l.costs(nil, self, "")
		}
		count := ""
		if calls != 0 {
			count = humanize.Comma(calls)
		}
		l.row(append(cells, count), text)
	}
	heading := l.headings()
	switch {
	case both && l.Inclusive:
		heading = []string{"inclusive", "", "self", ""}
	case both:
		heading = []string{"self", "", "inclusive", ""}
	}
	title := "function"
	if l.Inclusive && !both {
		title = "function, by inclusive cost"
	}
	if heading = append(heading, ""); counted {
		heading[len(heading)-1] = "calls"
	}
	l.row(heading, title)

	tree, bounded := style.Callers || style.Callees, false
	for i, f := range l.Listed {
		if tree && i > 0 {
			l.row(nil, "")
		}
		if style.Callers {
			for _, call := range f.Callers {
				row(nil, shownCosts(call), "", call.Count, "< "+l.name(call.Caller)+recursionNote(call))
			}
		}
		mark, prefix := "", ""
		if f.Bounded && (both || l.Inclusive) {
			mark, bounded = "≤", true
		}
		if tree {
			prefix = "* "
		}
		row(f.Self, f.Inclusive, mark, f.Calls, prefix+l.name(f))
		if style.Callees {
			for _, call := range f.Callees {
				row(nil, shownCosts(call), "", call.Count, "> "+l.name(call.Callee)+recursionNote(call))
			}
		}
	}
	l.flush()
	if l.Omitted > 0 {
		l.p.Line("  %s", l.p.Dim("and "+format.Plural(l.Omitted, "more function")+"; --threshold=100 lists all"))
	}
	if bounded {
		l.p.Line("  %s", l.p.Dim("≤ is an upper bound: the function is in a cycle, or its calls cost more than the whole file"))
	}
}

// shownCosts leaves out the cost of recursive calls, which counts every level
// again and so means nothing.
func shownCosts(call *annotate.Call) []int64 {
	if call.Recursive {
		return nil
	}
	return call.Costs
}

func recursionNote(call *annotate.Call) string {
	if call.Recursive {
		return " (recursive)"
	}
	return ""
}

func (l *listing) name(f *annotate.Function) string {
	name := cmp.Or(l.names[f.Name], "???")
	if where := cmp.Or(f.File, baseName(f.Object)); where != "" {
		name += "  " + l.p.Dim(format.Text(where))
	}
	return name
}

func (l *listing) source(s annotate.Source) {
	l.p.Blank()
	l.p.Line("%s", l.p.Bold(format.Text(s.Path)))
	if s.Kept {
		l.p.Line("  This is the text that was measured. The file has changed since.")
	}
	if s.Stale {
		l.p.Line("  This file is newer than the profile, or too short for it, so its lines may not match.")
	}
	l.row(append(l.headings(), "line"), "")
	for i, line := range s.Lines {
		if i > 0 && line.Number != s.Lines[i-1].Number+1 {
			l.row(append(l.costs(nil, nil, ""), "…"), "")
		}
		l.row(append(l.costs(nil, line.Self, ""), strconv.Itoa(line.Number)), format.Text(strings.ReplaceAll(line.Text, "\t", "    ")))
		for _, call := range line.Calls {
			text := "=> " + l.names[call.Callee.Name]
			if call.Count != 0 {
				text += " (" + humanize.Comma(call.Count) + "×)"
			}
			l.row(append(l.costs(nil, shownCosts(call), ""), ""), l.p.Dim(text+recursionNote(call)))
		}
	}
	if s.Other != nil {
		l.row(append(l.costs(nil, s.Other, ""), ""), l.p.Dim("(on no line of this file)"))
	}
	l.flush()
}

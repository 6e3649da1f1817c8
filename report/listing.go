package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// openHunks is how many hunks show before the others are folded.
const openHunks = 5

// fairPart is the part of the change that puts an edited hunk before the others.
const fairPart = 0.1

// A listing is all the changed lines of one comparison, in their source.
type listing struct {
	Columns []string // one for each metric that has lines
	Hunks   []*hunk  // the edits first, then the largest change
	More    *listing // the hunks that are folded
	Edits   bool     // some row is marked as edited or removed
}

// A hunk is a run of lines from one file.
type hunk struct {
	Place, Function string
	Rows            []*sourceRow
	size            float64 // its part of all the change, summed over the metrics
}

// A sourceRow is one line. Most are there for their neighbours' sake, and have empty cells.
type sourceRow struct {
	Number  int // 0 if it is not known
	Text    string
	Kind    string // "edited", "removed" or ""
	Through string
	Cells   []cell
	costs   []store.CountChange
	hunk    *hunk
}

// A linePlace tells a line of today's file from a removed one of the same number.
type linePlace struct {
	file    string
	line    int
	removed bool
}

// newListing returns nil for a comparison without lines.
func newListing(c *store.Comparison) *listing {
	byMetric := map[string][]store.LineChange{}
	for name, lines := range c.AmountLines {
		byMetric[name] = lines
	}
	if len(c.Lines) > 0 {
		byMetric[c.Event()] = c.Lines
	}
	names := metric.Names(byMetric)
	if len(names) == 0 {
		return nil
	}
	l := &listing{}
	for _, label := range amountLabels(names) {
		l.Columns = append(l.Columns, format.Clip(label, 24))
	}
	rows := l.addExcerpts(c.Excerpts)
	l.addRemoved(rows, slices.Concat(slices.Collect(maps.Values(byMetric))...))
	for column, name := range names {
		l.charge(rows, column, byMetric[name])
	}
	for _, h := range l.Hunks {
		edited := false
		for _, row := range h.Rows {
			row.fillCells()
			edited = edited || row.Kind != ""
		}
		// An edit comes first if it has a fair part of the change. So does one
		// without a cost of its own, which is there since it calls the others.
		if edited && (h.size == 0 || h.size > fairPart) {
			h.size += float64(len(names))
		}
		l.Edits = l.Edits || edited
	}
	slices.SortStableFunc(l.Hunks, func(a, b *hunk) int { return cmp.Compare(b.size, a.size) })
	if len(l.Hunks) > openHunks+1 {
		l.Hunks, l.More = l.Hunks[:openHunks], &listing{Columns: l.Columns, Hunks: l.Hunks[openHunks:]}
	}
	return l
}

func (l *listing) addRow(h *hunk, number int, text string) *sourceRow {
	row := &sourceRow{Number: number, Text: text, costs: make([]store.CountChange, len(l.Columns)), hunk: h}
	h.Rows = append(h.Rows, row)
	return row
}

func (l *listing) addExcerpts(excerpts []store.Excerpt) map[linePlace]*sourceRow {
	rows := map[linePlace]*sourceRow{}
	for _, e := range excerpts {
		h := &hunk{Place: e.File}
		l.Hunks = append(l.Hunks, h)
		for i, text := range dedent(e.Text) {
			row := l.addRow(h, e.Line+i, text)
			if slices.Contains(e.Edited, row.Number) {
				row.Kind = "edited"
			}
			rows[linePlace{file: e.File, line: row.Number}] = row
		}
	}
	return rows
}

// charge enters one metric's lines. A line that is in no excerpt gets a hunk of its own.
func (l *listing) charge(rows map[linePlace]*sourceRow, column int, lines []store.LineChange) {
	var all float64
	for _, line := range lines {
		all += math.Abs(line.Now - line.Was)
	}
	for _, line := range lines {
		place := linePlace{line.File, line.Line, line.Removed}
		if rows[place] == nil {
			rows[place] = l.addLoneLine(line)
		}
		row := rows[place]
		row.costs[column].Was += line.Was
		row.costs[column].Now += line.Now
		row.Through = cmp.Or(row.Through, format.Through(line))
		row.hunk.Function = cmp.Or(row.hunk.Function, format.Brief(line.Function))
		row.hunk.size += math.Abs(line.Now-line.Was) / cmp.Or(all, 1)
	}
}

func (l *listing) addLoneLine(line store.LineChange) *sourceRow {
	h := &hunk{Place: format.LinePlace(line)}
	l.Hunks = append(l.Hunks, h)
	return l.addRow(h, line.Line, strings.TrimSpace(line.Source))
}

// addRemoved gives each run of the baseline's own lines one hunk.
func (l *listing) addRemoved(rows map[linePlace]*sourceRow, lines []store.LineChange) {
	slices.SortFunc(lines, func(a, b store.LineChange) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	for _, line := range lines {
		place := linePlace{line.File, line.Line, true}
		if !line.Removed || rows[place] != nil {
			continue
		}
		if above := rows[linePlace{line.File, line.Line - 1, true}]; above != nil {
			rows[place] = l.addRow(above.hunk, line.Line, strings.TrimSpace(line.Source))
		} else {
			rows[place] = l.addLoneLine(line)
		}
		rows[place].Kind = "removed"
	}
}

func (r *sourceRow) fillCells() {
	r.Cells = make([]cell, len(r.costs))
	for i, cost := range r.costs {
		if cost.Was != cost.Now {
			r.Cells[i] = changeCell(cost.Was, cost.Now).toned(trendOfCost(cost.Now - cost.Was))
			r.Cells[i].Hint = format.Count(cost.Was) + " → " + format.Count(cost.Now)
		}
	}
}

// dedent removes the indentation that all lines share, which a phone has no room for.
func dedent(lines []string) []string {
	var shared *string
	for _, line := range lines {
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		if indent == line {
			continue
		}
		if shared == nil {
			shared = &indent
		}
		for !strings.HasPrefix(indent, *shared) {
			*shared = (*shared)[:len(*shared)-1]
		}
	}
	out := slices.Clone(lines)
	for i := range out {
		if shared != nil {
			out[i] = strings.TrimPrefix(out[i], *shared)
		}
	}
	return out
}

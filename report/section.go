package report

import (
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
)

// A section is part of a report, before it is Markdown or HTML. All its strings
// are plain text. Fields are exported for the page's template.
type section struct {
	Title  string
	Text   []string // paragraphs
	Charts []*chart // only HTML has them
	Tables []*table
	Notes  []string // a list, after the tables
	Parts  []*section
	Folded bool // HTML shows only the title at first
}

func (s *section) add(parts ...*section) {
	for _, part := range parts {
		if part != nil && len(part.Text)+len(part.Charts)+len(part.Tables)+len(part.Notes)+len(part.Parts) > 0 {
			s.Parts = append(s.Parts, part)
		}
	}
}

// addTable leaves out empty columns, and a table without rows.
func (s *section) addTable(t *table) {
	if len(t.Rows) == 0 {
		return
	}
	for i := len(t.Columns) - 1; i >= 0; i-- {
		if slices.ContainsFunc(t.Rows, func(row []cell) bool { return row[i].Text != "" }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, i, i+1)
		for r := range t.Rows {
			t.Rows[r] = slices.Delete(t.Rows[r], i, i+1)
		}
		if t.Foot != nil {
			t.Foot = slices.Delete(t.Foot, i, i+1)
		}
	}
	s.Tables = append(s.Tables, t)
}

type table struct {
	Columns []column
	Rows    [][]cell
	Foot    []cell
}

type column struct {
	Name    string
	Numeric bool
}

func (t *table) words(names ...string) *table {
	for _, name := range names {
		t.Columns = append(t.Columns, column{Name: name})
	}
	return t
}

func (t *table) numbers(names ...string) *table {
	for _, name := range names {
		t.Columns = append(t.Columns, column{name, true})
	}
	return t
}

func (t *table) row(cells ...cell) { t.Rows = append(t.Rows, cells) }

type cell struct {
	Text  string
	Code  bool     // a name from the user's code
	Value *float64 // what a numeric column sorts by
	Tone  string   // "bad", "good" or ""
}

// Pieces splits a name where the page may wrap it.
func (c cell) Pieces() []string { return strings.SplitAfter(c.Text, ".") }

func word(text string) cell { return cell{Text: text} }

func code(text string) cell { return cell{Text: text, Code: true} }

func figure(text string, value float64) cell { return cell{Text: text, Value: &value} }

// optional is empty for what was not measured.
func optional(value *float64, format func(float64) string) cell {
	if value == nil {
		return cell{}
	}
	return figure(format(*value), *value)
}

func (c cell) toned(trend format.Trend) cell {
	c.Tone = map[format.Trend]string{format.Failed: "bad", format.Worse: "bad", format.Better: "good"}[trend]
	return c
}

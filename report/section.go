package report

import (
	"slices"
	"strings"
	"unicode"

	"github.com/attrib/attrib/internal/format"
)

// A section is part of a report, before it is Markdown or HTML. All its strings
// are plain text. Fields are exported for the page's template.
type section struct {
	Title  string
	Text   []string // paragraphs
	Tables []*table
	Notes  []string // a list, after the tables
	Parts  []*section

	// Only the page has the rest.
	ID       string // the target of links
	Case     string // the words by which the filter finds a section about one case
	Answer   cell   // follows the title
	Level    int    // of the heading
	Folded   bool   // only the title shows at first
	Charts   []*chart
	Courses  []*courseChart
	Listing  *listing
	Flames   []*flameGraph
	Commands []command
}

// A command is one that the reader may want to paste, after what it is for.
type command struct{ Purpose, Line string }

func (s *section) setLevel(level int) {
	s.Level = level
	for _, part := range s.Parts {
		part.setLevel(level + 1)
	}
}

func (s *section) empty() bool {
	return len(s.Text)+len(s.Tables)+len(s.Notes)+len(s.Parts)+len(s.Charts)+len(s.Courses)+len(s.Flames)+len(s.Commands) == 0 && s.Listing == nil
}

func (s *section) add(parts ...*section) {
	for _, part := range parts {
		if part != nil && !part.empty() {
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
	Plain   bool   // its rows have an order of their own, and the page does not sort them
	ID      string // by which the script finds it
}

// Case returns the words by which the filter finds a row: its case's name, and
// its findings without their figures. It is "" for a row that is not about a case.
func (t *table) Case(row []cell) string {
	var name, words string
	for i, c := range row {
		if c.caseName != "" {
			name = c.caseName
		} else if !c.Code && !t.Columns[i].Numeric {
			words += " " + withoutDigits(c.Text+" "+c.Under)
		}
	}
	if name == "" {
		return ""
	}
	return strings.Join(strings.Fields(name+words), " ")
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '-' }), " ")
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

func (t *table) lastColumnSecond() {
	t.Columns, t.Foot = lastSecond(t.Columns), lastSecond(t.Foot)
	for i, row := range t.Rows {
		t.Rows[i] = lastSecond(row)
	}
}

func lastSecond[T any](list []T) []T {
	if len(list) < 2 {
		return list
	}
	last := len(list) - 1
	return slices.Concat(list[:1], list[last:], list[1:last])
}

func (t *table) row(cells ...cell) { t.Rows = append(t.Rows, cells) }

type cell struct {
	Text  string
	Code  bool     // a name from the user's code
	Value *float64 // what a numeric column sorts by
	Tone  string   // "bad", "good", "best" or ""

	// Only the page has the rest.
	Under    string // a second, smaller line
	Link     string // the ID of a section
	Mark     string // a sign beside the text, which a note under the table explains
	Hint     string // shown under the pointer
	caseName string
}

func word(text string) cell { return cell{Text: text} }

func code(text string) cell { return cell{Text: text, Code: true} }

// caseCell names the case that its row is about.
func caseCell(name string) cell { return cell{Text: format.ID(name), Code: true, caseName: name} }

// functionCell has a function's short name, and its whole one as a hint.
func functionCell(name, short string) cell {
	c := code(short)
	if name != short {
		c.Hint = format.Clip(name, 1000)
	}
	return c
}

func figure(text string, value float64) cell { return cell{Text: text, Value: &value} }

// optional is empty for what was not measured.
func optional(value *float64, format func(float64) string) cell {
	if value == nil {
		return cell{}
	}
	return figure(format(*value), *value)
}

// changeCell is the signed difference of two costs.
func changeCell(was, now float64) cell { return figure(format.Signed(now-was), now-was) }

func countFigure(n float64) cell { return figure(format.Count(n), n) }

// trendOfCost is the trend of a figure of which less is better.
func trendOfCost(change float64) format.Trend {
	switch {
	case change > 0:
		return format.Worse
	case change < 0:
		return format.Better
	}
	return format.Same
}

func (c cell) over(text string) cell {
	c.Under = text
	return c
}

func (c cell) toned(trend format.Trend) cell {
	c.Tone = map[format.Trend]string{format.Failed: "bad", format.Worse: "bad", format.Better: "good"}[trend]
	return c
}

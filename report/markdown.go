package report

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// commentSize is a little under what GitHub takes in a comment, so that a
// workflow can add a line of its own.
const commentSize = 65_000

// Markdown writes a summary for a pull request. It leads with the cases that
// got worse and their top functions, and leaves out rows, saying how many, to
// stay under 65,536 characters. Of a history it gives the steps and the courses.
func Markdown(w io.Writer, run *store.Run) error {
	v := newView(run)
	var s *section
	if run.Compared() || v.isHistory() {
		s = v.opening()
		s.add(v.summary(), v.drift(), &section{Title: "Notes", Notes: run.Notes})
	} else {
		s = v.whole()
	}
	var text string
	for most := 1024; most > 0 && (text == "" || len(text) > commentSize); most /= 2 {
		text = render(s, 2, most, 160)
	}
	if len(text) > commentSize {
		text = text[:strings.LastIndexByte(text[:commentSize], '\n')+1] + "\nThe rest is cut.\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// Tables writes the whole run in Markdown: a table for each area, with the
// ratios between backends and their geometric means, and each group's ranking.
func Tables(w io.Writer, run *store.Run) error {
	_, err := io.WriteString(w, render(newView(run).whole(), 1, math.MaxInt, 2000))
	return err
}

// Summary writes, in Markdown, each area's geometric means and the machine
// that they are from. A run with one backend and no baseline has no ratios, and
// gets its tables instead.
func Summary(w io.Writer, run *store.Run) error {
	v := newView(run)
	if v.isHistory() {
		return Tables(w, run)
	}
	s := v.opening()
	s.Parts = nil
	s.add(v.checks(store.Disagrees, "Results that disagree"), v.failures())
	if summary := v.summary(); summary != nil {
		s.add(summary)
	} else {
		s.add(v.groupSections()...)
		s.add(v.areaSections()...)
	}
	s.add(v.method(), v.drift(), v.facts())
	_, err := io.WriteString(w, render(s, 1, math.MaxInt, 2000))
	return err
}

// A markdown holds at most so many rows, notes or parts in one place, and so
// many characters in a cell.
type markdown struct {
	strings.Builder
	most, width int
}

func render(s *section, level, most, width int) string {
	m := &markdown{most: most, width: width}
	m.section(s, level)
	return strings.TrimSuffix(m.String(), "\n")
}

func (m *markdown) section(s *section, level int) {
	fmt.Fprintf(m, "%s %s\n\n", strings.Repeat("#", level), escape(format.Clip(s.Title, 2*m.width)))
	for _, text := range s.Text {
		fmt.Fprintf(m, "%s\n\n", escapeLine(format.Clip(text, 6*m.width)))
	}
	for _, t := range s.Tables {
		m.table(t)
	}
	if notes := max(m.most, 10); len(s.Notes) > 0 {
		for _, note := range s.Notes[:min(notes, len(s.Notes))] {
			fmt.Fprintf(m, "- %s\n", noteText(format.Clip(note, 6*m.width)))
		}
		m.WriteString("\n")
		m.leftOut(len(s.Notes)-notes, "more note")
	}
	parts := max(m.most, 20)
	for _, part := range s.Parts[:min(parts, len(s.Parts))] {
		m.section(part, level+1)
	}
	m.leftOut(len(s.Parts)-parts, "more section")
}

func (m *markdown) leftOut(n int, what string) {
	if n > 0 {
		fmt.Fprintf(m, "… and %s, in report.html.\n\n", format.Plural(n, what))
	}
}

func (m *markdown) table(t *table) {
	var header []cell
	rule := "|"
	for _, c := range t.Columns {
		header = append(header, word(c.Name))
		rule += map[bool]string{false: "---|", true: "--:|"}[c.Numeric]
	}
	m.row(header)
	m.WriteString(rule + "\n")
	for _, row := range t.Rows[:min(m.most, len(t.Rows))] {
		m.row(row)
	}
	if t.Foot != nil {
		m.row(t.Foot)
	}
	m.WriteString("\n")
	m.leftOut(len(t.Rows)-m.most, "more row")
}

func (m *markdown) row(cells []cell) {
	for _, c := range cells {
		text := strings.TrimSpace(format.Clip(c.Text, m.width))
		switch {
		case text == "":
		case c.Code && !strings.ContainsAny(text, "`|\\<"):
			text = "`" + text + "`"
		case c.Code:
			text = "<code>" + escape(text) + "</code>"
		case c.Tone == "bad":
			text = "**" + escape(text) + "**"
		default:
			text = escape(text)
		}
		m.WriteString("| " + text + " ")
	}
	m.WriteString("|\n")
}

var (
	// GitHub notifies whoever is named after an @, except in code.
	escaper = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "<code>@</code>", `\`, "&#92;",
		"|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`, "](", `\](`, "]:", `\]:`, "~", `\~`, "#", `\#`, "$", `\$`)
	insideWord = regexp.MustCompile(`([[:alnum:]])\\_([[:alnum:]])`)
	listMarker = regexp.MustCompile(`^(\d*)([-+=]|[.)](?: |$))`)
)

// escape keeps text from being read as markup. An underscore inside a word is none.
func escape(text string) string { return insideWord.ReplaceAllString(escaper.Replace(text), "${1}_$2") }

// escapeLine is escape for text that starts a line.
func escapeLine(text string) string {
	return listMarker.ReplaceAllString(escape(strings.TrimSpace(text)), `$1\$2`)
}

// noteText sets a pipeline after a colon as code, which needs no escapes, so
// that it can be pasted from the file itself.
func noteText(note string) string {
	if lead, command, _ := strings.Cut(note, ": "); strings.Contains(command, " | ") && !strings.Contains(command, "`") {
		return escapeLine(lead) + ": `" + command + "`"
	}
	return escapeLine(note)
}

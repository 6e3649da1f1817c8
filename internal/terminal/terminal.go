// Package terminal holds each command's printer, and the progress log. The
// wording that other formats share is in package format.
package terminal

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// A Printer writes lines and tables, in colour where that is wanted.
type Printer struct {
	w      io.Writer
	colour bool
	err    error
}

// New returns a Printer for w. It uses colour on a terminal, unless NO_COLOR is set.
func New(w io.Writer) *Printer {
	return &Printer{w: w, colour: isTerminal(w) && os.Getenv("NO_COLOR") == ""}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// Line prints one formatted line. Users' text goes through Text first.
func (p *Printer) Line(format string, args ...any) {
	if p.err == nil {
		_, p.err = fmt.Fprintf(p.w, format+"\n", args...)
	}
}

// Err returns the write that failed, after which nothing more was printed.
func (p *Printer) Err() error { return p.err }

// Blank prints an empty line.
func (p *Printer) Blank() { p.Line("") }

// Bold marks the answer.
func (p *Printer) Bold(s string) string { return p.paint("1", s) }

// Dim marks headings and asides.
func (p *Printer) Dim(s string) string { return p.paint("2", s) }

// Bad marks a regression or a failure.
func (p *Printer) Bad(s string) string { return p.paint("31", s) }

// Good marks an improvement.
func (p *Printer) Good(s string) string { return p.paint("32", s) }

func (p *Printer) paint(code, s string) string {
	if !p.colour || s == "" {
		return s
	}
	return "\x1b[" + code + "m" + s + "\x1b[0m"
}

var paintCodes = regexp.MustCompile("\x1b\\[[0-9]+m")

func width(s string) int { return runewidth.StringWidth(paintCodes.ReplaceAllString(s, "")) }

// Table prints rows in columns, indented, under an optional header. Each
// letter of align is 'l' or 'r', for one column.
func (p *Printer) Table(align string, header []string, rows [][]string) {
	if header != nil {
		dimmed := make([]string, len(header))
		for i, cell := range header {
			dimmed[i] = p.Dim(cell)
		}
		rows = append([][]string{dimmed}, rows...)
	}
	for _, line := range layOut(align, rows) {
		p.Line("%s", line)
	}
}

// layOut returns the lines of a table.
func layOut(align string, rows [][]string) (lines []string) {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] == 0 {
				continue
			}
			pad := strings.Repeat(" ", widths[i]-width(cell))
			if align[i] == 'r' {
				line.WriteString("   " + pad + cell)
			} else {
				line.WriteString("   " + cell + pad)
			}
		}
		lines = append(lines, strings.TrimRight(strings.TrimPrefix(line.String(), " "), " "))
	}
	return lines
}

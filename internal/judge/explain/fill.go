package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// shortened returns the move with names that fit in a sentence.
func (m Move) shortened() Move {
	names := format.Names([]string{m.From, m.To}, format.NarrowName)
	m.From, m.To = names[m.From], names[m.To]
	return m
}

func (m Move) String() string {
	probably := ""
	if m.Guessed {
		probably = "probably "
	}
	switch m.Kind {
	case Renamed:
		return fmt.Sprintf("%s was %srenamed %s", m.From, probably, m.To)
	case Inlined:
		return fmt.Sprintf("%s is %snow inlined into %s", m.From, probably, m.To)
	case Outlined:
		return fmt.Sprintf("%s is %sno longer inlined into %s", m.To, probably, m.From)
	}
	return fmt.Sprintf("lines of %s are now in %s", m.From, m.To)
}

// brief is String for the rows of the two functions.
func (m Move) brief() (from, to string) {
	switch {
	case m.Guessed:
		return m.String(), m.String()
	case m.Kind == Renamed:
		return "now " + m.To, "was " + m.From
	case m.Kind == Inlined:
		return "now inlined", "now inlines " + m.From
	case m.Kind == Outlined:
		return "now calls " + m.To, "no longer inlined"
	}
	return "lost lines to " + m.To, "took lines from " + m.From
}

// Fill returns a comparison with the rows in place of any that it had, and with
// notes on what only moved and on data layout.
func (r *Result) Fill(c store.Comparison) store.Comparison {
	c.Lines, c.Functions = nil, nil
	for _, l := range r.Lines {
		c.Lines = append(c.Lines, store.LineChange{
			File: l.File, Line: l.Line, Function: l.Function, Was: l.Was, Now: l.Now, Source: l.Source, Removed: l.Removed,
			Through: l.Through,
		})
	}
	notes := map[string][]string{}
	for _, m := range r.Moves {
		from, to := m.shortened().brief()
		notes[m.From], notes[m.To] = append(notes[m.From], from), append(notes[m.To], to)
	}
	for _, f := range r.Functions {
		note := notes[f.Name]
		if f.Why != "" {
			note = append([]string{f.Why}, note...)
		}
		c.Functions = append(c.Functions, store.FunctionChange{
			Name: f.Name, Was: f.Was, Now: f.Now, CallsWas: f.CallsWas, CallsNow: f.CallsNow,
			File: f.File, Line: f.Line, Note: strings.Join(note[:min(len(note), 3)], "; "),
		})
	}
	c.Notes = slices.Concat(c.Notes, r.notes())
	return c
}

func number(v float64) string { return humanize.Commaf(math.Round(v*100)/100 + 0) }

// Signed writes a change as the notes do.
func Signed(v float64) string {
	if v > 0 {
		return "+" + number(v)
	}
	return number(v)
}

// AllLayout is the note on a difference that looks like data layout and nothing else.
const AllLayout = "all of the difference is in libc's string and memory routines, called as often as before: probably data layout"

func (r *Result) notes() []string {
	const mostMoves = 3
	var notes []string
	event := metric.Of(r.Event).Label
	for _, l := range r.Edits[:min(len(r.Edits), 3)] {
		what := "edited"
		if l.Removed {
			what = "removed"
		}
		notes = append(notes, fmt.Sprintf("%s under the %s line %s:%d: %s", Signed(l.Now-l.Was), what, l.File, l.Line, runewidth.Truncate(l.Source, 80, "…")))
	}
	for i, m := range r.Moves {
		if i == mostMoves && len(r.Moves) > mostMoves+1 {
			notes = append(notes, fmt.Sprintf("moved, not new: the cost of %d more functions", len(r.Moves)-i))
			break
		}
		notes = append(notes, fmt.Sprintf("moved, not new: %s %s, as %s", number(m.Cost), event, m.shortened()))
	}
	switch {
	case r.Layout:
		notes = append(notes, AllLayout)
	case r.InStringRoutines:
		notes = append(notes, "all of the difference is in libc's string and memory routines")
	}
	if r.ByNumber {
		notes = append(notes, "lines are matched by number, so one that an edit shifted shows as a fall and a rise")
	}
	return notes
}

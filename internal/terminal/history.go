package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// mostMoves is how many moves of one step are printed.
const mostMoves = 10

// A historyPrinter prints one history.
type historyPrinter struct {
	*Printer
	format.History
	run *store.Run
}

// history prints each case's course, and then the steps, the creep and what could not be compared.
func (p *Printer) history(run *store.Run) {
	h := historyPrinter{Printer: p, History: format.NewHistory(run), run: run}
	p.Line("%s", p.Bold(h.Headline()))
	h.courses()
	for _, step := range run.Steps {
		h.step(step)
	}
	h.creep()
	h.gaps()
	h.changes()
	p.missingAmounts(run)
}

// courses prints each case's first figure, and any other of its figures that has a step or creep.
func (h historyPrinter) courses() {
	found := slices.Clone(h.run.Creep)
	marks := []rune(strings.Repeat(" ", min(len(h.run.Commits), format.SparkWidth)))
	for _, step := range h.run.Steps {
		found = append(found, step.Moves...)
		if i := slices.IndexFunc(h.run.Commits, func(c store.Commit) bool { return c.Hash == step.Commit }); i >= 0 {
			marks[format.SparkCell(i, len(h.run.Commits))] = '^'
		}
	}
	var rows [][]string
	previous, inexact, hidden := "", false, false
	for _, course := range format.Courses(h.run) {
		name, quiet := h.Name(course.Key, course.Backend), !slices.ContainsFunc(found, course.Has)
		if quiet && name == previous {
			hidden = true
			continue
		}
		previous = name
		measured := slices.DeleteFunc(slices.Clone(course.Points), func(p format.Point) bool { return !p.Measured })
		first, last := measured[0], measured[len(measured)-1]
		inexact = inexact || first.Spread+last.Spread > 0
		change := format.CountChange(store.CountChange{Was: first.Value, Now: last.Value})
		rows = append(rows, []string{name, figureName(course.Metric), format.Sparkline(course.Points, quiet), format.PointText(first) + " → " + format.PointText(last), change})
	}
	if len(rows) == 0 {
		return
	}
	if len(h.run.Steps) > 0 {
		rows = append(rows, []string{"", h.Dim("steps"), string(marks), "", ""})
	}
	h.Blank()
	h.Table("lllrr", []string{"case", "per call", "course", "first → last", "change"}, rows)
	if inexact {
		h.Line("  %s", h.Dim(format.InexactLegend))
	}
	if hidden && !h.run.Incomplete {
		h.Line("  %s", h.Dim("The other figures have no step and no creep."))
	}
}

func figureName(name string) string { return format.Text(format.EventName(name)) }

// moveCells words a move. mark is "~" if its figures are inexact.
func (h historyPrinter) moveCells(m store.Move, mark string) []string {
	change := format.CountChange(store.CountChange{Was: m.Was, Now: m.Now})
	if m.Now > m.Was {
		change = h.Bad(change)
	} else {
		change = h.Good(change)
	}
	return []string{h.Name(m.Key, m.Backend), figureName(m.Metric), mark + format.Count(m.Was) + " → " + mark + format.Count(m.Now), change}
}

func (h historyPrinter) step(step store.Step) {
	h.Blank()
	h.Line("%s", h.Bold("step at "+h.Title(step.Commit)))
	var rows [][]string
	var suspects []string
	for _, m := range step.Moves[:min(len(step.Moves), mostMoves)] {
		rows = append(rows, slices.Concat(h.moveCells(m, h.InexactMark(m)), format.TopLine(step, m)))
		for _, hash := range m.Suspects {
			if !slices.Contains(suspects, format.ShortHash(hash)) {
				suspects = append(suspects, format.ShortHash(hash))
			}
		}
	}
	h.Table("llrrll", nil, rows)
	if more := len(step.Moves) - len(rows); more > 0 {
		h.Line("  %s", h.Dim("and "+format.Plural(more, "smaller move")))
	}
	if len(suspects) > 0 {
		h.Line("  The cause may also be in a gap before it: %s", format.Some(suspects, 5))
	}
}

func (h historyPrinter) creep() {
	var rows [][]string
	for _, m := range h.run.Creep {
		extent := fmt.Sprintf("from %s to %s", h.Place(m.From), h.Place(m.To))
		if from, to := h.Commits[m.From], h.Commits[m.To]; from != nil && to != nil {
			extent = fmt.Sprintf("over %s, %s", format.Plural(to.Position-from.Position, "commit"), extent)
		}
		rows = append(rows, append(h.moveCells(m, h.InexactMark(m)), extent))
	}
	if len(rows) > 0 {
		h.Blank()
		h.Line("%s", h.Bold("creep"))
		h.Table("llrrl", nil, rows)
	}
}

// gaps prints the commits that lack figures. Neighbours with the same reason share a row.
func (h historyPrinter) gaps() {
	var rows [][]string
	previous, length := "", 0
	for _, commit := range h.run.Commits {
		why := h.WhyGap(commit)
		switch why {
		case "":
		case previous:
			length++
			rows[len(rows)-1][1] = fmt.Sprintf("and %d more, to %s", length, h.Place(commit.Hash))
		default:
			length = 0
			rows = append(rows, []string{h.Title(commit.Hash), "", why})
		}
		previous = why
	}
	if len(rows) > 0 {
		h.Blank()
		h.Line("%s", h.Bold("gaps"))
		h.Table("lll", nil, rows)
	}
}

func (h historyPrinter) changes() {
	var rows [][]string
	for _, commit := range h.run.Commits {
		for _, change := range commit.Changed {
			rows = append(rows, []string{h.Place(commit.Hash), format.Text(change)})
		}
	}
	if len(rows) > 0 {
		h.Blank()
		h.Line("%s", h.Bold("measured differently from the commit before, which is no step"))
		h.Table("ll", nil, rows)
	}
}

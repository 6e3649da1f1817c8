package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// mostMoves is how many moves of one step are printed.
const mostMoves = 10

// A historyPrinter prints one history.
type historyPrinter struct {
	*Printer
	run     *store.Run
	commits map[string]*store.Commit // by hash
	several bool                     // Cases need their backends' names.
}

// history prints each case's course, and then the steps, the creep and what could not be compared.
func (p *Printer) history(run *store.Run) {
	h := historyPrinter{Printer: p, run: run, commits: map[string]*store.Commit{}, several: len(run.BackendNames()) > 1}
	for i := range run.Commits {
		h.commits[run.Commits[i].Hash] = &run.Commits[i]
	}
	p.Line("%s", p.Bold(h.headline()))
	h.courses()
	for _, step := range run.Steps {
		h.step(step)
	}
	h.creep()
	h.gaps()
	h.changes()
}

func shortHash(hash string) string { return format.Text(hash[:min(len(hash), 10)]) }

// place names a commit by its hash, and by a tag if it has one.
func (h historyPrinter) place(hash string) string {
	if c := h.commits[hash]; c != nil && len(c.Tags) > 0 {
		return fmt.Sprintf("%s (%s)", shortHash(hash), format.Clip(c.Tags[0], 40))
	}
	return shortHash(hash)
}

func (h historyPrinter) title(hash string) string {
	if c := h.commits[hash]; c != nil {
		return h.place(hash) + " " + format.Clip(c.Subject, 72)
	}
	return h.place(hash)
}

func (h historyPrinter) name(key, backend string) string {
	if h.several {
		return format.ID(key) + " (" + format.Text(backend) + ")"
	}
	return format.ID(key)
}

func (h historyPrinter) headline() string {
	commits := h.run.Commits
	first, last := commits[0], commits[len(commits)-1]
	extent := format.Plural(len(commits), "commit")
	if all := last.Position - first.Position + 1; all > len(commits) {
		extent = fmt.Sprintf("%d of the %d commits", len(commits), all)
	}
	found := []string{format.Plural(len(h.run.Steps), "step")}
	if len(h.run.Steps) == 0 {
		found = []string{"no step"}
	}
	if h.run.Incomplete {
		found = []string{"incomplete", found[0] + " found so far"}
	}
	if len(h.run.Creep) > 0 {
		found = append(found, format.Plural(len(h.run.Creep), "creep"))
	}
	if gaps := len(slices.DeleteFunc(slices.Clone(commits), func(c store.Commit) bool { return c.Gap == "" })); gaps > 0 {
		found = append(found, format.Plural(gaps, "gap"))
	}
	return fmt.Sprintf("%s from %s to %s: %s", extent, h.place(first.Hash), h.place(last.Hash), strings.Join(found, ", "))
}

// courses prints each case's first figure, and any other of its figures that has a step or creep.
func (h historyPrinter) courses() {
	found := slices.Clone(h.run.Creep)
	marks := []rune(strings.Repeat(" ", min(len(h.run.Commits), sparkWidth)))
	for _, step := range h.run.Steps {
		found = append(found, step.Moves...)
		if i := slices.IndexFunc(h.run.Commits, func(c store.Commit) bool { return c.Hash == step.Commit }); i >= 0 {
			marks[cellOf(i, len(h.run.Commits))] = '^'
		}
	}
	var rows [][]string
	previous, inexact := "", false
	for _, course := range format.Courses(h.run) {
		name, quiet := h.name(course.Key, course.Backend), !slices.ContainsFunc(found, course.Has)
		if quiet && name == previous {
			continue
		}
		previous = name
		measured := slices.DeleteFunc(slices.Clone(course.Points), func(p format.Point) bool { return !p.Measured })
		first, last := measured[0], measured[len(measured)-1]
		inexact = inexact || first.Spread+last.Spread > 0
		change := format.CountChange(store.CountChange{Was: first.Value, Now: last.Value})
		rows = append(rows, []string{name, figureName(course.Metric), sparkline(course.Points, quiet), pointText(first) + " → " + pointText(last), change})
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
}

func figureName(name string) string { return format.Text(format.EventName(name)) }

func pointText(p format.Point) string {
	return format.Inexact(new(p.Spread == 0)) + format.Count(p.Value)
}

// moveCells words a move. mark is "~" if its figures are inexact.
func (h historyPrinter) moveCells(m store.Move, mark string) []string {
	change := format.CountChange(store.CountChange{Was: m.Was, Now: m.Now})
	if m.Now > m.Was {
		change = h.Bad(change)
	} else {
		change = h.Good(change)
	}
	return []string{h.name(m.Key, m.Backend), figureName(m.Metric), mark + format.Count(m.Was) + " → " + mark + format.Count(m.Now), change}
}

// inexactMark returns "~" if a move's figure is inexact at either end.
func (h historyPrinter) inexactMark(m store.Move) string {
	for _, hash := range []string{m.From, m.To} {
		if commit := h.commits[hash]; commit != nil && slices.ContainsFunc(commit.Cases, func(c store.Case) bool {
			return c.Backend == m.Backend && c.Key() == m.Key && format.PointOf(&c, m.Metric).Spread > 0
		}) {
			return format.Inexact(new(false))
		}
	}
	return ""
}

func (h historyPrinter) step(step store.Step) {
	h.Blank()
	h.Line("%s", h.Bold("step at "+h.title(step.Commit)))
	var rows [][]string
	var suspects []string
	for _, m := range step.Moves[:min(len(step.Moves), mostMoves)] {
		rows = append(rows, slices.Concat(h.moveCells(m, h.inexactMark(m)), topLine(step, m)))
		for _, hash := range m.Suspects {
			if !slices.Contains(suspects, shortHash(hash)) {
				suspects = append(suspects, shortHash(hash))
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

// topLine returns the place and the text of the line that did most of a move, or else its function.
func topLine(step store.Step, m store.Move) []string {
	i := slices.IndexFunc(step.Comparisons, func(c store.Comparison) bool { return c.Key == m.Key && c.Backend == m.Backend })
	if i < 0 {
		return nil
	}
	c, isWork := step.Comparisons[i], metric.Of(m.Metric).Work
	lines := c.AmountLines[m.Metric]
	if isWork {
		lines = c.Lines
	}
	along := func(was, now float64) bool { return (now-was)*(m.Now-m.Was) > 0 }
	for _, l := range lines {
		if along(l.Was, l.Now) && l.File != "" {
			return []string{format.Text(format.LinePlace(l)), format.Clip(strings.TrimSpace(l.Source), 60)}
		}
	}
	for _, f := range c.Functions {
		if isWork && along(f.Was, f.Now) {
			return []string{format.Clip(format.Brief(f.Name), 60)}
		}
	}
	return nil
}

func (h historyPrinter) creep() {
	var rows [][]string
	for _, m := range h.run.Creep {
		extent := fmt.Sprintf("from %s to %s", h.place(m.From), h.place(m.To))
		if from, to := h.commits[m.From], h.commits[m.To]; from != nil && to != nil {
			extent = fmt.Sprintf("over %s, %s", format.Plural(to.Position-from.Position, "commit"), extent)
		}
		rows = append(rows, append(h.moveCells(m, h.inexactMark(m)), extent))
	}
	if len(rows) > 0 {
		h.Blank()
		h.Line("%s", h.Bold("creep"))
		h.Table("llrrl", nil, rows)
	}
}

// whyGap says what a commit has no figures for, or is "".
func (h historyPrinter) whyGap(commit store.Commit) string {
	var failed []string
	reason := ""
	for _, c := range commit.Cases {
		if c.Error != "" {
			failed = append(failed, h.name(c.Key(), c.Backend))
			reason, _, _ = strings.Cut(c.Error, "\n")
		}
	}
	if len(failed) == 0 {
		return format.Text(commit.Gap)
	}
	return format.Some(failed, 3) + ": " + format.Clip(reason, 100)
}

// gaps prints the commits that lack figures. Neighbours with the same reason share a row.
func (h historyPrinter) gaps() {
	var rows [][]string
	previous, length := "", 0
	for _, commit := range h.run.Commits {
		why := h.whyGap(commit)
		switch {
		case why == "":
		case why == previous:
			length++
			rows[len(rows)-1][1] = fmt.Sprintf("and %d more, to %s", length, h.place(commit.Hash))
		default:
			length = 0
			rows = append(rows, []string{h.title(commit.Hash), "", why})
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
			rows = append(rows, []string{h.place(commit.Hash), format.Text(change)})
		}
	}
	if len(rows) > 0 {
		h.Blank()
		h.Line("%s", h.Bold("measured differently from the commit before, which is no step"))
		h.Table("ll", nil, rows)
	}
}

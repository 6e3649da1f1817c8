package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// A History words the commits and the cases of a run that has commits.
type History struct {
	Commits map[string]*store.Commit // by hash

	run     *store.Run
	several bool // Cases need their backends' names.
}

// NewHistory indexes a run's commits.
func NewHistory(run *store.Run) History {
	h := History{Commits: map[string]*store.Commit{}, run: run, several: len(run.BackendNames()) > 1}
	for i := range run.Commits {
		h.Commits[run.Commits[i].Hash] = &run.Commits[i]
	}
	return h
}

// ShortHash is the start of a commit's hash.
func ShortHash(hash string) string { return Text(hash[:min(len(hash), 10)]) }

// Place names a commit by its hash, and by a tag if it has one.
func (h History) Place(hash string) string {
	if c := h.Commits[hash]; c != nil && len(c.Tags) > 0 {
		return fmt.Sprintf("%s (%s)", ShortHash(hash), Clip(c.Tags[0], 40))
	}
	return ShortHash(hash)
}

// Title is Place with the commit's subject.
func (h History) Title(hash string) string {
	if c := h.Commits[hash]; c != nil {
		return h.Place(hash) + " " + Clip(c.Subject, 72)
	}
	return h.Place(hash)
}

// Name names a case, with its backend if the run has several.
func (h History) Name(key, backend string) string {
	if h.several {
		return ID(key) + " (" + Text(backend) + ")"
	}
	return ID(key)
}

// Headline sums up the history, as in "12 commits from a to b: 2 steps, 1 gap".
func (h History) Headline() string {
	commits := h.run.Commits
	first, last := commits[0], commits[len(commits)-1]
	extent := Plural(len(commits), "commit")
	if all := last.Position - first.Position + 1; all > len(commits) {
		extent = fmt.Sprintf("%d of the %d commits", len(commits), all)
	}
	found := []string{Plural(len(h.run.Steps), "step")}
	if len(h.run.Steps) == 0 {
		found = []string{"no step"}
	}
	if h.run.Incomplete {
		found = []string{"incomplete", found[0] + " found so far"}
	}
	if len(h.run.Creep) > 0 {
		found = append(found, Plural(len(h.run.Creep), "creep"))
	}
	if gaps := len(slices.DeleteFunc(slices.Clone(commits), func(c store.Commit) bool { return c.Gap == "" })); gaps > 0 {
		found = append(found, Plural(gaps, "gap"))
	}
	return fmt.Sprintf("%s from %s to %s: %s", extent, h.Place(first.Hash), h.Place(last.Hash), strings.Join(found, ", "))
}

// PointText writes a measured point, marked if its repeats differed.
func PointText(p Point) string {
	return Inexact(new(p.Spread == 0)) + Count(p.Value)
}

// InexactMark returns "~" if a move's figure is inexact at either end.
func (h History) InexactMark(m store.Move) string {
	for _, hash := range []string{m.From, m.To} {
		if commit := h.Commits[hash]; commit != nil && slices.ContainsFunc(commit.Cases, func(c store.Case) bool {
			return c.Backend == m.Backend && c.Key() == m.Key && PointOf(&c, m.Metric).Spread > 0
		}) {
			return Inexact(new(false))
		}
	}
	return ""
}

// TopLine returns the place and the text of the line that did most of a move, or else its function.
func TopLine(step store.Step, m store.Move) []string {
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
			return []string{Text(LinePlace(l)), Clip(strings.TrimSpace(l.Source), 60)}
		}
	}
	for _, f := range c.Functions {
		if isWork && along(f.Was, f.Now) {
			return []string{Clip(Brief(f.Name), 60)}
		}
	}
	return nil
}

// WhyGap says what a commit has no figures for, or is "".
func (h History) WhyGap(commit store.Commit) string {
	var failed []string
	reason := ""
	for _, c := range commit.Cases {
		if c.Error != "" {
			failed = append(failed, h.Name(c.Key(), c.Backend))
			reason, _, _ = strings.Cut(c.Error, "\n")
		}
	}
	if len(failed) == 0 {
		return Text(commit.Gap)
	}
	return Some(failed, 3) + ": " + Clip(reason, 100)
}

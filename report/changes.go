package report

import (
	"fmt"
	"math"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// How many cases of each trend come before the explanations. Then, for Markdown,
// how many are explained, and by how many lines and functions.
const (
	leadingCases   = 25
	explainedCases = 10
	explainedRows  = 5
)

// changeSections lead with what got worse, and why.
func (v *view) changeSections() []*section {
	byTrend := map[format.Trend][]*store.Comparison{}
	var large []*store.Comparison
	for _, c := range format.Ranked(v.run) {
		if format.Large(v.run, c) {
			large = append(large, c)
			continue
		}
		trend := format.TrendOf(v.run, c)
		byTrend[trend] = append(byTrend[trend], c)
	}
	unmatched := &section{Title: "On one side only"}
	if len(v.run.OnlyNow) > 0 {
		unmatched.Notes = append(unmatched.Notes, "Only now: "+format.Some(v.run.OnlyNow, v.room(20)))
	}
	if len(v.run.OnlySaved) > 0 {
		unmatched.Notes = append(unmatched.Notes, "Only before: "+format.Some(v.run.OnlySaved, v.room(20)))
	}
	return []*section{
		v.trendSection("Worse", byTrend[format.Worse], explainedCases),
		v.trendSection("Mixed", byTrend[format.Mixed], explainedCases),
		v.failures(),
		v.unmeasured(),
		v.trendSection("Better", byTrend[format.Better], 3),
		v.trendSection("Large changes, with too few samples for a verdict", large, 0),
		v.trendSection("Inconclusive", byTrend[format.Undecided], 3),
		v.trendSection("Slight changes", byTrend[format.Slight], 3),
		v.unsteady(),
		v.remarks(byTrend[format.Same]),
		v.otherFigures(),
		unmatched,
	}
}

// room returns how many items a list may have, given what Markdown has room for.
func (v *view) room(inMarkdown int) int {
	if v.page {
		return math.MaxInt
	}
	return inMarkdown
}

// remarks gives the page what was noted of cases that did not move.
func (v *view) remarks(unchanged []*store.Comparison) *section {
	if !v.page {
		return nil
	}
	var noted []store.Case
	for _, c := range unchanged {
		noted = append(noted, store.Case{ID: v.name(c), Notes: format.Remarks(c)})
	}
	return &section{Title: "Remarks on unchanged cases", Notes: format.NotesAmong(noted, v.cases)}
}

func (v *view) otherFigures() *section {
	s := &section{Title: "Other figures"}
	rows, leftOut := format.OtherFigures(v.run)
	t := new(table).words("case", "unit").numbers("change", "median", "p").words("verdict")
	for _, r := range rows {
		t.row(caseCell(v.name(r.Case)), word(r.Name), word(r.Percent()), figure(r.Figures, r.Change.Now), word(r.P), word(r.Answer).toned(r.Trend))
	}
	s.addTable(t)
	if leftOut > 0 {
		s.Notes = append(s.Notes, format.LeftOutFigures(leftOut))
	}
	return s
}

func (v *view) trendSection(title string, list []*store.Comparison, explained int) *section {
	s := &section{Title: title}
	leading := list[:min(len(list), leadingCases)]
	v.addChanges(s, leading)
	if !v.page {
		v.addExplanations(s, list, explained)
	}
	// Hundreds of rows would bury the explanations.
	if rest := list[len(leading):]; len(rest) > 0 {
		s.Text = []string{fmt.Sprintf("The first %d of %s; the others follow.", len(leading), format.Plural(len(list), "case"))}
		others := &section{Title: title + ": " + format.Plural(len(rest), "other case"), Folded: true}
		v.addChanges(others, rest)
		s.add(others)
	}
	if v.page {
		v.addCards(s, list, min(explained, openCards))
	}
	return s
}

func (v *view) name(c *store.Comparison) string {
	return caseName{c.Key, c.Backend}.text(v.severalCompared)
}

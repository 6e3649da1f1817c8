package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// A historyView makes the sections of a run that has commits.
type historyView struct {
	format.History
	run   *store.Run
	page  bool
	index map[string]int // of each commit, by hash
	found map[courseName][]finding
}

// A courseName tells a course from the others of its history.
type courseName struct{ key, backend, metric string }

// A finding is a move, with its step. That is nil for creep.
type finding struct {
	move store.Move
	step *store.Step
}

func newHistoryView(run *store.Run, page bool) *historyView {
	h := &historyView{History: format.NewHistory(run), run: run, page: page, index: map[string]int{}, found: map[courseName][]finding{}}
	for i, commit := range run.Commits {
		h.index[commit.Hash] = i
	}
	add := func(m store.Move, step *store.Step) {
		name := courseName{m.Key, m.Backend, m.Metric}
		h.found[name] = append(h.found[name], finding{m, step})
	}
	for i := range run.Steps {
		for _, m := range run.Steps[i].Moves {
			add(m, &run.Steps[i])
		}
	}
	for _, m := range run.Creep {
		add(m, nil)
	}
	return h
}

func (h *historyView) findings(c format.Course) []finding {
	return h.found[courseName{c.Key, c.Backend, c.Metric}]
}

func (v *view) historySections() []*section {
	h := newHistoryView(v.run, v.page)
	moved, quiet := h.courses()
	if !v.page {
		return []*section{h.steps(), h.creep(), h.gaps(), h.changes(), h.courseTable(slices.Concat(moved, quiet))}
	}
	return []*section{
		h.charts("Cases that moved", moved, false), h.steps(), h.creep(), h.gaps(), h.changes(), h.explanations(),
		h.charts("Cases without a step or creep", quiet, len(moved) > 0 && len(quiet) > leadingCases), h.commits(),
	}
}

// courses returns each case's first figure, and any other that is not constant. They are parted by whether their case has a finding.
func (h *historyView) courses() (moved, quiet []format.Course) {
	hasFinding, seen := map[caseName]bool{}, map[caseName]bool{}
	for name := range h.found {
		hasFinding[caseName{name.key, name.backend}] = true
	}
	for _, c := range format.Courses(h.run) {
		name := caseName{c.Key, c.Backend}
		switch low, high := extent(c.Points); {
		case seen[name] && low == high:
		case hasFinding[name]:
			moved = append(moved, c)
		default:
			quiet = append(quiet, c)
		}
		seen[name] = true
	}
	return moved, quiet
}

// stepID names the explanation of one case's move, or of the whole step if that case has none.
func stepID(step *store.Step, key, backend string) string {
	if !slices.ContainsFunc(step.Comparisons, func(c store.Comparison) bool { return c.Key == key && c.Backend == backend }) {
		return anchor("step-" + step.Commit)
	}
	return anchor("step-" + step.Commit + "-" + key + "-" + backend)
}

// moveCells fill the columns of moveColumns.
func (h *historyView) moveCells(m store.Move) []cell {
	mark := h.InexactMark(m)
	change := relativeCell(store.CountChange{Was: m.Was, Now: m.Now}).toned(trendOfCost(m.Now - m.Was))
	return []cell{caseCell(h.Name(m.Key, m.Backend)), word(format.EventName(m.Metric)), change, figure(mark+format.Count(m.Was)+" → "+mark+format.Count(m.Now), m.Now)}
}

func (t *table) moveColumns() *table {
	return t.words("case", "per call").numbers("change", "was → now")
}

func (h *historyView) steps() *section {
	s := &section{Title: "Steps"}
	t := new(table).words("commit", "subject").moveColumns().words("top line", "source")
	for i := range h.run.Steps {
		step := &h.run.Steps[i]
		for _, m := range step.Moves {
			commit := code(h.Place(step.Commit))
			commit.Link = stepID(step, m.Key, m.Backend)
			top := append(format.TopLine(*step, m), "", "")
			t.row(slices.Concat([]cell{commit, word(step.Subject)}, h.moveCells(m), []cell{code(top[0]), code(top[1])})...)
		}
		if doubt := suspects(step); doubt != "" {
			s.Notes = append(s.Notes, format.ShortHash(step.Commit)+": "+doubt)
		}
	}
	s.addTable(t)
	return s
}

// suspects says which gaps may hold the true cause of a step, or is "".
func suspects(step *store.Step) string {
	var hashes []string
	for _, m := range step.Moves {
		for _, hash := range m.Suspects {
			if short := format.ShortHash(hash); !slices.Contains(hashes, short) {
				hashes = append(hashes, short)
			}
		}
	}
	if len(hashes) == 0 {
		return ""
	}
	return "the cause may also be in a gap before it: " + format.Some(hashes, 20)
}

func (h *historyView) creep() *section {
	t := new(table).moveColumns().numbers("commits").words("from", "to")
	for _, m := range h.run.Creep {
		var commits cell
		if from, to := h.Commits[m.From], h.Commits[m.To]; from != nil && to != nil {
			commits = countFigure(float64(to.Position - from.Position))
		}
		t.row(append(h.moveCells(m), commits, code(h.Place(m.From)), code(h.Place(m.To)))...)
	}
	if len(t.Rows) == 0 {
		return nil
	}
	s := &section{Title: "Creep", Text: []string{"These passed their limits over several commits, none of which is a step."}}
	s.addTable(t)
	return s
}

func (h *historyView) gaps() *section {
	s := &section{Title: "Gaps"}
	for _, commit := range h.run.Commits {
		if why := h.WhyGap(commit); why != "" {
			s.Notes = append(s.Notes, h.Title(commit.Hash)+": "+why)
		}
	}
	return s
}

func (h *historyView) changes() *section {
	s := &section{Title: "Measured differently"}
	for _, commit := range h.run.Commits {
		for _, change := range commit.Changed {
			s.Text = []string{"A difference from the commit before is no step at these commits."}
			s.Notes = append(s.Notes, h.Place(commit.Hash)+": "+change)
		}
	}
	return s
}

// courseTable is what Markdown has in place of charts.
func (h *historyView) courseTable(courses []format.Course) *section {
	s := &section{Title: "Courses"}
	t := new(table).words("case", "per call", "course").numbers("first → last", "change")
	for _, c := range courses {
		figures, change := endToEnd(c)
		t.row(caseCell(h.Name(c.Key, c.Backend)), word(format.EventName(c.Metric)), word(format.Sparkline(c.Points, len(h.findings(c)) == 0)), word(figures), word(change))
	}
	s.addTable(t)
	return s
}

// endToEnd words the first and the last figure of a course, and the change between them.
func endToEnd(c format.Course) (figures, change string) {
	measured := slices.DeleteFunc(slices.Clone(c.Points), func(p format.Point) bool { return !p.Measured })
	first, last := measured[0], measured[len(measured)-1]
	return format.PointText(first) + " → " + format.PointText(last), format.CountChange(store.CountChange{Was: first.Value, Now: last.Value})
}

// explanations has a section for each step, with a card for each of its cases.
func (h *historyView) explanations() *section {
	s := &section{Title: "What each step did"}
	for i := range h.run.Steps {
		step := &h.run.Steps[i]
		part := &section{Title: h.Title(step.Commit), ID: stepID(step, "", "")}
		part.Text = []string{"Commit " + step.Commit + byline(h.Commits[step.Commit]) + "."}
		if doubt := suspects(step); doubt != "" {
			part.Notes = []string{doubt}
		}
		if len(step.Comparisons) == 0 {
			part.Notes = append(part.Notes, "the run holds no explanation of this step")
		}
		for j := range step.Comparisons {
			c := &step.Comparisons[j]
			card := comparisonCard(h.Name(c.Key, c.Backend), c, format.TrendOf(h.run, c))
			card.ID, card.Folded = stepID(step, c.Key, c.Backend), j > 0 || i >= openCards
			part.add(card)
		}
		s.add(part)
	}
	return s
}

func byline(c *store.Commit) string {
	if c == nil || c.Author == "" {
		return ""
	}
	return fmt.Sprintf(", by %s on %s", c.Author, c.Date)
}

// commits lists every commit, in the order of the charts' points, which the script reads their names from.
func (h *historyView) commits() *section {
	t := new(table).words("commit", "date", "author", "remark")
	t.Plain, t.ID = true, "commits"
	for _, c := range h.run.Commits {
		remarks := slices.DeleteFunc(append([]string{h.WhyGap(c)}, c.Changed...), func(remark string) bool { return remark == "" })
		t.row(code(h.Title(c.Hash)), word(c.Date), word(c.Author), word(strings.Join(remarks, "; ")))
	}
	s := &section{Title: "Commits", Folded: true}
	s.addTable(t)
	return s
}

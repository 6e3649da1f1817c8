package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/store"
)

// A view is a run, indexed for making sections.
type view struct {
	run             *store.Run
	page            bool // the sections are for HTML, which has room for everything
	baselines       map[caseName]*store.Case
	cases           []store.Case // without the baseline's
	backends        []string
	event           string // the count that the tables show; "" for the clock
	byName          map[caseName]*store.Case
	comparisons     map[caseName]*store.Comparison
	severalCompared bool // the comparisons are of more than one backend
	areas           []*area
	outcomes        map[string]format.Outcome // by key
}

func newView(run *store.Run) *view {
	v := &view{run: run, cases: run.Now(), byName: map[caseName]*store.Case{}, comparisons: comparisonsByCase(run)}
	v.backends = (&store.Run{Backends: run.Backends, Cases: v.cases}).BackendNames()
	if events := format.Events(v.cases); len(events) > 0 {
		v.event = events[0]
	}
	for i := range v.cases {
		v.byName[nameOf(&v.cases[i])] = &v.cases[i]
	}
	v.baselines = map[caseName]*store.Case{}
	for i := range run.Cases {
		if c := &run.Cases[i]; c.Side == store.Was {
			v.baselines[nameOf(c)] = c
		}
	}
	v.severalCompared = slices.ContainsFunc(run.Comparisons, func(c store.Comparison) bool { return c.Backend != run.Comparisons[0].Backend })
	v.outcomes = format.Outcomes(v.cases)
	v.findAreas()
	return v
}

// opening gives the answer, and whatever puts it in doubt.
func (v *view) opening() *section {
	s := &section{Title: format.CaseTally(v.cases)}
	if len(v.backends) > 1 {
		keys := map[string]bool{}
		for name := range v.byName {
			keys[name.key] = true
		}
		s.Title = format.Plural(len(keys), "case") + " on " + strings.Join(v.backends, ", ")
	}
	if v.run.Compared() {
		s.Title = format.Tally(v.run)
	}
	if v.isHistory() {
		s.Title = format.NewHistory(v.run).Headline()
	}
	if v.run.Incomplete {
		s.Notes = append(s.Notes, "Warning: the run is incomplete.")
	}
	if v.run.Shard != "" {
		s.Notes = append(s.Notes, "This is only shard "+v.run.Shard+".")
	}
	for _, warning := range v.run.Warnings {
		s.Notes = append(s.Notes, "Warning: "+warning)
	}
	s.add(v.checks(store.Disagrees, "Results that disagree"))
	switch {
	case v.isHistory():
		s.add(v.historySections()...)
	case v.run.Compared():
		s.add(v.changeSections()...)
	default:
		s.add(v.failures(), v.unmeasured(), v.unsteady())
	}
	return s
}

func (v *view) isHistory() bool { return len(v.run.Commits) > 0 }

// whole is the report with nothing left out.
func (v *view) whole() *section {
	s := v.opening()
	notes := &section{Title: "Notes", Notes: v.run.Notes}
	// On a long page, a few notes would be lost at the end. They may hold the answer of bisect or growth.
	const fewNotes = 8
	if v.page && len(notes.Notes) <= fewNotes {
		s.Notes, notes = append(s.Notes, notes.Notes...), nil
	}
	if !v.isHistory() {
		s.add(v.summary())
		s.add(v.groupSections()...)
		s.add(v.areaSections()...)
	}
	s.add(v.checks(store.Unchecked, "Unchecked"), v.method(), v.drift(), notes, v.facts())
	return s
}

func (v *view) failures() *section {
	s := &section{Title: "Could not be measured"}
	for i := range v.cases {
		c := &v.cases[i]
		problem := c.Error
		if d := v.comparisons[nameOf(c)]; d != nil {
			problem = cmp.Or(problem, d.Error)
		}
		if problem != "" {
			s.Notes = append(s.Notes, nameOf(c).text(len(v.backends) > 1)+": "+problem)
		}
	}
	// A baseline that failed has no comparison to carry its error, if the run is not compared.
	for i := range v.run.Cases {
		if c := &v.run.Cases[i]; c.Side == store.Was && c.Error != "" && v.comparisons[nameOf(c)] == nil {
			s.Notes = append(s.Notes, nameOf(c).text(len(v.backends) > 1)+", in the baseline: "+c.Error)
		}
	}
	return s
}

// checks lists the cases of one status, with each detail said once.
func (v *view) checks(status store.CheckStatus, title string) *section {
	var noted []store.Case
	for _, c := range v.cases {
		if c.Check != nil && c.Check.Status == status {
			c.Notes = []string{cmp.Or(c.Check.Detail, string(status))}
			noted = append(noted, c)
		}
	}
	return &section{Title: title, Notes: format.NotesAmong(noted, v.cases)}
}

func (v *view) method() *section {
	return &section{Title: "Sampling", Notes: format.Method(v.run, v.cases)}
}

func (v *view) drift() *section {
	d := v.run.Drift
	if d == nil || len(d.Medians) < 2 {
		return nil
	}
	text := fmt.Sprintf("%s was timed %d times during the run, from %s to %s: a drift of %s. Ratios closer to 1 than that may be noise.",
		caseName{d.ID, d.Backend}.text(true), len(d.Medians), format.Time(slices.Min(d.Medians)), format.Time(slices.Max(d.Medians)), format.Share(d.Spread))
	if d.Retimed > 0 {
		text += " Next to slow moments, " + format.Plural(d.Retimed, "case") + " had to be timed again."
	}
	return &section{Title: "Drift", Text: []string{text}, Charts: []*chart{{Caption: "The sentinel's median, over the run", drift: d.Medians}}}
}

func (v *view) facts() *section {
	s := &section{Title: "Machine and build", Folded: true}
	t := new(table).words("fact", "value")
	add := func(name, value string) {
		if value != "" {
			t.row(word(name), word(value))
		}
	}
	if !v.run.Saved.IsZero() {
		add("saved", v.run.Saved.UTC().Format(time.RFC3339))
	}
	add("machine", v.run.Machine)
	add("engine", v.run.Engine)
	add("baseline", v.run.Baseline)
	for _, name := range slices.Sorted(maps.Keys(v.run.Header)) {
		var byKey map[string]json.RawMessage
		fact, _ := json.Marshal(v.run.Header[name])
		if json.Unmarshal(fact, &byKey) != nil {
			add(name, factText(fact))
		}
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			add(name+": "+key, factText(byKey[key]))
		}
	}
	s.addTable(t)
	return s
}

func factText(fact json.RawMessage) string {
	var text string
	var byKey map[string]json.RawMessage
	switch {
	case json.Unmarshal(fact, &text) == nil:
		return text
	case json.Unmarshal(fact, &byKey) != nil:
		return string(fact)
	}
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		parts = append(parts, key+" "+factText(byKey[key]))
	}
	return strings.Join(parts, ", ")
}

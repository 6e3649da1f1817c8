package report

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// A card is a section of the page with all that the run holds of one case.
// So many of each trend are open at first.
const openCards = 3

func cardID(name string) string { return anchor("case-" + name) }

var unsafeInAnchor = regexp.MustCompile(`[^\w.-]+`)

// anchor makes an ID that a link can hold as it is. Text that had to change gets a hash, so that IDs stay distinct.
func anchor(text string) string {
	id := unsafeInAnchor.ReplaceAllString(text, "_")
	if id == text {
		return id
	}
	return fmt.Sprintf("%.80s-%08x", id, crc32.ChecksumIEEE([]byte(text)))
}

// hasCard reports whether a case moved, and the run has more to say of it than its row does.
func (v *view) hasCard(c *store.Comparison) bool {
	if trend := format.TrendOf(v.run, c); !v.page || trend == format.Same || trend == format.Failed {
		return false
	}
	return len(c.Counts)+len(c.Amounts())+len(format.Remarks(c)) > 0
}

func (v *view) addCards(s *section, list []*store.Comparison, open int) {
	for i, c := range list {
		if !v.hasCard(c) {
			continue
		}
		card := comparisonCard(v.name(c), c, format.TrendOf(v.run, c))
		card.ID, card.Folded = cardID(v.name(c)), i >= open
		now, was := v.byName[caseName{c.Key, c.Backend}], v.baselines[caseName{c.Key, c.Backend}]
		if doubt := v.clockDoubt(c); doubt != "" {
			card.Notes = append(card.Notes, "the time is in doubt: "+doubt)
		}
		for _, note := range ownNotes(now) {
			if !slices.Contains(card.Notes, note) {
				card.Notes = append(card.Notes, note)
			}
		}
		card.addProfiles(now, "")
		card.addProfiles(was, " of the baseline")
		s.add(card)
	}
}

// ownNotes returns what is noted of a case, which may be nil.
func ownNotes(c *store.Case) []string {
	if c == nil {
		return nil
	}
	notes := slices.Concat(c.Notes, missingNotes(c))
	if why := whyUnsteady(c); why != "" && len(c.Notes) == 0 {
		notes = append(notes, "unsteady: "+why)
	}
	return notes
}

func comparisonCard(name string, c *store.Comparison, trend format.Trend) *section {
	answer := format.Answer(c)
	if c.Moved() {
		answer = format.CountChange(c.Counts[c.Event()]) + ", " + answer
	}
	if mark := format.GateMark(c); mark != "" {
		answer += "; " + mark
	}
	s := &section{Title: name, Answer: word(answer).toned(trend), Notes: format.Remarks(c), Listing: newListing(c), Flames: flameGraphs(c)}
	s.Case = name + " " + withoutDigits(format.ShortAnswer(c)+" "+format.GateMark(c))
	s.addTable(comparedFigures(c))
	if c.Moved() && !c.LayoutOnly && len(s.Flames) == 0 {
		s.Notes = append(s.Notes, "there is no flame graph, since the run holds no stacks of this case")
	}
	functions := &section{Title: format.Plural(len(c.Functions), "function") + " whose own cost changed", Folded: s.Listing != nil}
	functions.addTable(functionChanges(c.Functions))
	s.add(functions)
	s.addProfile("The difference", c.Profile)
	return s
}

func (s *section) addProfile(purpose, path string) {
	if path != "" {
		s.Commands = append(s.Commands, command{purpose, format.Command("attrib", "view", path)})
	}
}

func (s *section) addProfiles(c *store.Case, whose string) {
	if c != nil {
		s.addProfile("The profile"+whose, c.Profile)
		s.addProfile("The allocations"+whose, c.HeapProfile)
	}
}

// comparedFigures has a row for each figure of a comparison, moved or not.
func comparedFigures(c *store.Comparison) *table {
	t := new(table).words("per call").numbers("was → now", "change").words("remark")
	t.Plain = true
	add := func(name, figures string, count store.CountChange, remark string) {
		change := word(format.CountChange(count))
		if count.Moved && !c.LayoutOnly {
			change = change.toned(trendOfCost(count.Now - count.Was))
		}
		if count.Spread > 0 {
			remark = "inexact, spread " + format.Count(count.Spread)
		}
		if limit, limited := c.Limits[name]; limited && limit.Over {
			remark = strings.TrimPrefix(remark+"; past the limit of "+limit.Limit, "; ")
		}
		t.row(word(format.EventName(name)), word(figures), change, word(remark))
	}
	for _, event := range c.Events() {
		count, mark, remark := c.Counts[event], format.Inexact(c.Exact), ""
		if event == c.Event() && c.Exact != nil {
			remark = "inexact"
			if *c.Exact {
				remark = "exact"
			}
		}
		add(event, mark+format.Count(count.Was)+" → "+mark+format.Count(count.Now), count, remark)
	}
	amounts := c.Amounts()
	for _, name := range metric.Names(amounts) {
		add(name, format.AmountChange(amounts[name]), amounts[name], "")
	}
	for _, unit := range format.UnitRows(c) {
		t.row(word(unit.Name), word(unit.Figures), word(unit.Percent()).toned(unit.Trend), word(unit.Answer+", p = "+unit.P))
	}
	if time := c.Time; time != nil {
		remark := fmt.Sprintf("%s %s, p = %s", format.Interval(time), time.Verdict, format.P(time.P))
		if time.Layouts > 0 {
			remark += " over " + format.Layouts(time)
		}
		t.row(word("clock"), word(format.Times(time)), word(format.ClockChange(time.Change)), word(strings.TrimSpace(remark)))
	}
	return t
}

// caseCards has a card for each case of an area that was looked at in depth, and did not move.
func (v *view) caseCards(a *area) (cards []*section) {
	for i := range a.cases {
		c := &a.cases[i]
		inDepth := len(v.cases) == 1 || c.Profile+c.HeapProfile != "" || len(c.AmountLines)+len(c.Leaks) > 0
		if d := v.comparisons[nameOf(c)]; inDepth && (d == nil || !v.hasCard(d)) {
			card := caseCard(nameOf(c).text(len(v.backends) > 1), c)
			card.Folded = len(v.cases) > openCards
			cards = append(cards, card)
		}
	}
	return cards
}

func caseCard(name string, c *store.Case) *section {
	s := &section{Title: name, ID: cardID(name), Case: name}
	functions := new(table).words("function").numbers("own "+format.EventName(c.Event()), "calls").words("place")
	short := format.NamesOf(c.Functions, format.WideName, func(f store.Function) string { return f.Name })
	for _, f := range c.Functions {
		var calls cell
		if f.Calls > 0 {
			calls = countFigure(f.Calls)
		}
		functions.row(functionCell(f.Name, short[f.Name]), countFigure(f.Self), calls, code(format.Place(f.File, f.Line)))
	}
	s.addTable(functions)
	s.addTable(allocatingLines(c))
	for _, leak := range c.Leaks {
		s.Notes = append(s.Notes, format.Leak(leak))
	}
	s.addProfiles(c, "")
	return s
}

func allocatingLines(c *store.Case) *table {
	placed := map[string]float64{}
	for _, l := range c.AmountLines {
		maps.Copy(placed, l.Amounts)
	}
	names := metric.Names(placed)
	t := new(table).words("line").numbers(amountLabels(names)...).words("function", "source")
	for _, l := range c.AmountLines {
		row := []cell{code(format.LinePlace(store.LineChange{File: l.File, Line: l.Line}))}
		for _, name := range names {
			row = append(row, countFigure(l.Amounts[name]))
		}
		t.row(append(row, functionCell(l.Function, format.Brief(l.Function)), code(strings.TrimSpace(l.Source)))...)
	}
	return t
}

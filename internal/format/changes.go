package format

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// A Trend sorts comparisons by how much they need attention.
type Trend int

// The trends. Where count and clock disagree, the clock decides.
const (
	Failed Trend = iota
	Worse
	Mixed // An amount rose, while something else got better.
	Better
	Slight // The count moved through layout alone, or the only figure moved by less than its threshold.
	Undecided
	Same
)

// TrendOf says which way a case went.
func TrendOf(run *store.Run, c *store.Comparison) Trend { return withAmounts(countTrend(run, c), c) }

// countTrend goes by the count and the clock alone.
func countTrend(run *store.Run, c *store.Comparison) Trend {
	if row, ok := unitsOnly(c); ok {
		return row.Trend
	}
	count := c.Counts[c.Event()]
	verdict := store.Inconclusive
	if c.Time != nil && !run.OtherMachine {
		verdict = c.Time.Verdict
	}
	switch {
	case c.Error != "":
		return Failed
	case c.OverLimit || verdict == store.Slower:
		return Worse
	case c.Inconclusive:
		return Undecided
	case verdict == store.Faster:
		return Better
	case count.Moved && c.LayoutOnly:
		return Slight
	case count.Moved && c.Change() > 0:
		return Worse
	case count.Moved:
		return Better
	case len(c.Counts) == 0 && verdict == store.Inconclusive:
		return Undecided
	case len(c.Counts) == 0 && verdict == store.SmallChange, c.First != nil:
		return Slight
	}
	return Same
}

// Ranked returns the run's comparisons by trend. Those that fail the gate come
// first in theirs, then the largest changes.
func Ranked(run *store.Run) []*store.Comparison {
	type entry struct {
		c          *store.Comparison
		rank, size float64
	}
	entries := make([]entry, len(run.Comparisons))
	for i := range entries {
		c := &run.Comparisons[i]
		trend := TrendOf(run, c)
		e := entry{c: c, rank: float64(trend)}
		if c.OverLimit || c.FailSlower {
			e.rank -= 0.5
		}
		if count := c.Counts[c.Event()]; count.Moved {
			e.size = math.Abs(math.Log1p(c.Change() / count.Was))
		} else if trend != Same && c.Time != nil && c.Time.Change != nil {
			e.size = math.Abs(math.Log1p(*c.Time.Change))
		}
		entries[i] = e
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.size, a.size)) })
	ranked := make([]*store.Comparison, len(entries))
	for i, e := range entries {
		ranked[i] = e.c
	}
	return ranked
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Against names a run's other side.
func Against(run *store.Run) string {
	switch {
	case !commitHash.MatchString(run.Baseline):
		return cmp.Or(run.Baseline, "the baseline")
	case strings.HasPrefix(run.Baseline, run.BaselineName):
		return run.Baseline[:10]
	}
	return fmt.Sprintf("%s (%.7s)", run.BaselineName, run.Baseline)
}

// Tally sums up a comparison, as in "480 cases against main: 2 worse, 478 unchanged".
func Tally(run *store.Run) string {
	var trends [Same + 1]int
	over, large, layout := 0, 0, 0
	for i := range run.Comparisons {
		c := &run.Comparisons[i]
		trends[TrendOf(run, c)]++
		if c.LayoutOnly && TrendOf(run, c) == Slight {
			layout++
		}
		if c.OverLimit {
			over++
		}
		if Large(run, c) {
			large++
		}
	}
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, Count(float64(n))+" "+what)
		}
	}
	worse := "worse"
	if over > 0 {
		worse += fmt.Sprintf(" (%d past the limit)", over)
	}
	undecided := "without a verdict"
	if large > 0 {
		undecided += fmt.Sprintf(" (%d with a large change)", large)
	}
	add(trends[Failed], "failed")
	add(trends[Worse], worse)
	add(trends[Mixed], "mixed")
	add(trends[Better], "better")
	add(trends[Slight]-layout, "changed slightly")
	add(layout, "moved by layout alone")
	add(trends[Undecided], undecided)
	add(trends[Same], "unchanged")
	if len(parts) == 0 {
		return "no case compared with " + Against(run)
	}
	return fmt.Sprintf("%s against %s: %s", Plural(len(run.Comparisons), "case"), Against(run), strings.Join(parts, ", ")) + amountTally(run)
}

// EventName is what people call an event or an amount.
func EventName(name string) string { return metric.Of(name).Label }

// Answer is a comparison in a few words, as in "slower, confirmed; bytes +50%".
func Answer(c *store.Comparison) string {
	if moved := AmountsMoved(c); moved != "" {
		return ShortAnswer(c) + "; " + moved
	}
	return ShortAnswer(c)
}

// ShortAnswer is Answer for a table that has the amounts in columns.
func ShortAnswer(c *store.Comparison) string {
	if row, ok := unitsOnly(c); ok {
		return row.Name + " " + row.Answer
	}
	moved := "fewer " + EventName(c.Event())
	if c.Change() > 0 {
		moved = "more " + EventName(c.Event())
	}
	verdict := string(store.Inconclusive)
	if c.Time != nil {
		verdict = string(c.Time.Verdict)
	}
	switch {
	case c.Error != "":
		return "failed"
	case c.Finding == "":
		return verdict
	case c.Finding == store.AmountOnly:
		return "same " + EventName(c.Event())
	case c.Finding == store.Unchanged && c.First != nil:
		return "unchanged but for the first call"
	case c.Finding == store.Unchanged || c.Finding == store.Undecided:
		return string(c.Finding)
	case c.Finding == store.Confirmed || c.Finding == store.ClockOnly:
		return verdict + ", " + string(c.Finding)
	case c.Finding == store.Contradicted:
		return moved + " but " + verdict + ", " + string(c.Finding)
	}
	return moved + ", " + string(c.Finding)
}

// GateMark says how a comparison stands to the gate, if that needs saying.
func GateMark(c *store.Comparison) string {
	switch {
	case c.OverLimit && c.Layout != 0:
		return Change(c.Change()/c.Counts[c.Event()].Was) + " without layout, past the limit of " + limitsPassed(c)
	case c.OverLimit:
		return "past the limit of " + limitsPassed(c)
	case c.FailSlower:
		return "fails --fail-slower"
	case c.LayoutOnly && !c.Moved():
		return "identical builds"
	case c.LayoutOnly:
		return "only data layout"
	case c.Layout != 0:
		return Change(c.Change()/c.Counts[c.Event()].Was) + " without layout"
	}
	return ""
}

// Inexact marks a count that differs from one process to the next.
func Inexact(exact *bool) string {
	if exact != nil && !*exact {
		return "~"
	}
	return ""
}

// CountChange writes the relative change of a count, or the difference where
// it rose from zero.
func CountChange(c store.CountChange) string {
	if c.Was == 0 {
		return Signed(c.Now)
	}
	return Change((c.Now - c.Was) / c.Was)
}

// Times writes a change of time, as in "9.00 → 10.14 µs" or "950.00 ns → 28.60 µs".
func Times(t *store.TimeChange) string {
	was := TimeBefore(t)
	name, size := TimeUnit(was)
	if other, _ := TimeUnit(t.Now); other != name {
		return Time(was) + " → " + Time(t.Now)
	}
	return fmt.Sprintf("%.2f → %.2f %s", was/size, t.Now/size, name)
}

// ClockChange writes a change that the clock measured, which merits one decimal.
func ClockChange(change *float64) string {
	if change == nil {
		return Missing
	}
	return fmt.Sprintf("%+.1f%%", 100**change)
}

// Interval writes the 95% interval of a change, if it has one.
func Interval(t *store.TimeChange) string {
	if t.Lo == nil || t.Hi == nil {
		return ""
	}
	return "[" + ClockChange(t.Lo) + ", " + ClockChange(t.Hi) + "]"
}

// P writes a p value.
func P(p float64) string {
	if p < 0.001 {
		return fmt.Sprintf("%.1e", p)
	}
	return fmt.Sprintf("%.3f", p)
}

// Remarks returns what a reader must know beside a comparison's figures.
func Remarks(c *store.Comparison) []string {
	var remarks []string
	if c.Error != "" {
		remarks = append(remarks, c.Error)
	}
	if first := c.First; first != nil {
		remarks = append(remarks, fmt.Sprintf("the first call moved: %s → %s %s (%s). No limit applies to it", Count(first.Was), Count(first.Now), EventName(c.Event()), CountChange(*first)))
	}
	if c.Inconclusive {
		remarks = append(remarks, fmt.Sprintf("the count varies by %s, which leaves open whether it is within the limit of %s", Count(c.Counts[c.Event()].Spread), c.Limit))
	}
	switch t := c.Time; {
	case t == nil:
	case t.Needed > 0:
		remarks = append(remarks, fmt.Sprintf("the clock has no verdict: it needs %d samples on each side", t.Needed))
	case c.Finding == store.Unconfirmed && t.Verdict == store.SmallChange:
		remarks = append(remarks, "the clock moved by less than the threshold")
		fallthrough
	case c.Finding == store.Unconfirmed:
		if t.Lo != nil && t.Hi != nil {
			remarks = append(remarks, fmt.Sprintf("the clock still allows any change from %s to %s", ClockChange(t.Lo), ClockChange(t.Hi)))
			if t.Verdict == store.NoChange && t.P > t.PRaw && (*t.Lo > 0 || *t.Hi < 0) {
				remarks = append(remarks, "that interval is for this case alone; among all the cases timed it may be chance, so time it by itself")
			}
		}
	}
	remarks = append(remarks, luckRemarks(c.Time)...)
	return append(remarks, c.Notes...)
}

// Calls writes how often a function is called, as in "14 → 17".
func Calls(f store.FunctionChange) string {
	switch {
	case f.CallsWas == nil || f.CallsNow == nil:
		return ""
	case *f.CallsWas == *f.CallsNow:
		return Count(*f.CallsNow)
	}
	return Count(*f.CallsWas) + " → " + Count(*f.CallsNow)
}

// Place writes "file:line", or as much of it as is known.
func Place(file string, line int) string {
	if file == "" || line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// LinePlace is Place for a changed line.
func LinePlace(l store.LineChange) string {
	if l.File == "" {
		return "(outside the project)"
	}
	if l.Removed {
		return Place(l.File, l.Line) + " (removed)"
	}
	return Place(l.File, l.Line)
}

// Through names the library functions through which a line's cost changed.
func Through(l store.LineChange) string {
	if len(l.Through) == 0 {
		return ""
	}
	return "→ " + Briefs(l.Through, 3)
}

// InexactLegend explains the mark of Inexact.
const InexactLegend = "~ inexact: the median of repeats that differed"

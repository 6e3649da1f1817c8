package format

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// Units names every unit that any of the cases reported.
func Units(cases []store.Case) []string {
	all := map[string]store.Unit{}
	for i := range cases {
		maps.Copy(all, cases[i].Units)
	}
	return slices.Sorted(maps.Keys(all))
}

// UnitMedian writes the median of a unit's samples and, if they differ, half their interquartile range.
func UnitMedian(samples []float64) string {
	if len(samples) == 0 {
		return ""
	}
	q1, median, q3 := stats.Quartiles(samples)
	if q1 == q3 {
		return Figure(median)
	}
	return Figure(median) + " ± " + Figure((q3-q1)/2)
}

// Figure writes a sampled value of any size, with four digits, or more if it is a whole number.
func Figure(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e15 {
		return Count(math.Round(v))
	}
	return fmt.Sprintf("%.4g", v)
}

// A UnitRow is one figure of one case on both sides, beside its counts and its time.
type UnitRow struct {
	Case    *store.Comparison
	Name    string
	Change  store.CountChange
	Figures string // as in "7 → 14"
	P       string
	Answer  string
	Trend   Trend
}

// UnitRows returns the changes of a case's units.
func UnitRows(c *store.Comparison) (rows []UnitRow) {
	for _, name := range slices.Sorted(maps.Keys(c.Units)) {
		u := c.Units[name]
		moved := u.Verdict == store.Higher || u.Verdict == store.Lower
		row := UnitRow{
			Case: c, Name: name, Change: store.CountChange{Was: u.Was, Now: u.Now, Moved: moved},
			Figures: Figure(u.Was) + " → " + Figure(u.Now), P: P(u.P), Answer: string(u.Verdict), Trend: Undecided,
		}
		switch {
		case u.Verdict == store.NoChange:
			row.Trend = Same
		case u.Verdict == store.SmallChange:
			row.Trend = Slight
		case moved && u.Better == string(u.Verdict):
			row.Trend, row.Answer = Better, row.Answer+", better"
		case moved && (u.Better == store.Higher || u.Better == store.Lower):
			row.Trend, row.Answer = Worse, row.Answer+", worse"
		}
		rows = append(rows, row)
	}
	return rows
}

// Percent writes the relative change or, from a value that is not above zero, the difference.
func (r UnitRow) Percent() string {
	if r.Change.Was <= 0 {
		return fmt.Sprintf("%+.4g", r.Change.Now-r.Change.Was)
	}
	return ClockChange(new(r.Change.Now/r.Change.Was - 1))
}

// notable reports whether the figure moved, or has no verdict but differs widely.
func (r UnitRow) notable() bool {
	was, now := math.Abs(r.Change.Was), math.Abs(r.Change.Now)
	return r.Change.Moved || r.Trend == Undecided && math.Abs(r.Change.Now-r.Change.Was) > largeChange*min(was, now)
}

// OtherFigures returns the rows of a table for what a run's main table lacks: the
// units, and the amounts that moved in cases that have no count to explain them.
// Of many rows it keeps the notable ones, and says how many it left out.
func OtherFigures(run *store.Run) (rows []UnitRow, leftOut int) {
	for _, c := range Ranked(run) {
		rows = append(rows, UnitRows(c)...)
		amounts := c.Amounts()
		for _, name := range metric.Names(amounts) {
			if a := amounts[name]; a.Moved && len(c.Counts) == 0 {
				rows = append(rows, UnitRow{Case: c, Name: metric.Of(name).Unit, Change: a, Figures: Count(a.Was) + " → " + Count(a.Now), Trend: Undecided})
			}
		}
	}
	all := len(rows)
	if all > 25 {
		rows = slices.DeleteFunc(rows, func(r UnitRow) bool { return !r.notable() })
	}
	return rows, all - len(rows)
}

// LeftOutFigures words the second result of OtherFigures.
func LeftOutFigures(n int) string {
	return "Left out, with no clear change: " + Plural(n, "other figure") + "."
}

// unitsOnly returns the row that speaks for a case that has nothing but units.
func unitsOnly(c *store.Comparison) (row UnitRow, ok bool) {
	if len(c.Counts) > 0 || c.Time != nil || len(c.Units) == 0 || c.Error != "" {
		return row, false
	}
	// A figure that moved in no known direction must not hide behind a slight change.
	order := []Trend{Worse, Better, Undecided, Slight, Same}
	return slices.MinFunc(UnitRows(c), func(a, b UnitRow) int { return slices.Index(order, a.Trend) - slices.Index(order, b.Trend) }), true
}

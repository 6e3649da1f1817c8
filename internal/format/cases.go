package format

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// CaseTally sums up cases, as in "480 cases: 478 exact, 2 inexact".
func CaseTally(cases []store.Case) string {
	kinds := map[string]int{}
	for i := range cases {
		switch c := &cases[i]; {
		case c.Error != "":
			kinds["failed"]++
		case c.Exact != nil && *c.Exact:
			kinds["exact"]++
		case c.Exact != nil:
			kinds["inexact"]++
		}
	}
	var parts []string
	for _, kind := range []string{"failed", "exact", "inexact"} {
		if kinds[kind] > 0 {
			parts = append(parts, Count(float64(kinds[kind]))+" "+kind)
		}
	}
	return strings.TrimSuffix(Plural(len(cases), "case")+": "+strings.Join(parts, ", "), ": ")
}

// Events names every event that any of the cases has.
func Events(cases []store.Case) []string {
	all := store.Case{Counts: map[string]float64{}}
	for i := range cases {
		for event := range cases[i].Counts {
			all.Counts[event] = 0
		}
	}
	return all.Events()
}

// Median writes the median of samples, and half their interquartile range.
func Median(samples []float64) string {
	q1, median, q3 := stats.Quartiles(samples)
	switch len(samples) {
	case 0:
		return ""
	case 1:
		return Time(median)
	}
	return TimeSpread(median, (q3-q1)/2)
}

// TopFunction names the case's costliest function, with its share.
func TopFunction(c *store.Case) string {
	total := cmp.Or(c.Named, c.Counts[c.Event()])
	if len(c.Functions) == 0 || total <= 0 {
		return ""
	}
	top := slices.MaxFunc(c.Functions, func(a, b store.Function) int { return cmp.Compare(a.Self, b.Self) })
	return fmt.Sprintf("%3.0f%% %s", 100*top.Self/total, Short(top.Name, 50))
}

// CaseNotes gives each note of the cases once, after the cases that have it.
func CaseNotes(cases []store.Case) []string { return NotesAmong(cases, cases) }

// NotesAmong is CaseNotes for some of a run's cases. It says "every case" only
// of a note that all of them have, on every backend.
func NotesAmong(cases, all []store.Case) []string {
	var notes []string
	keys := map[string][]string{}
	for i := range cases {
		for _, note := range cases[i].Notes {
			if keys[note] == nil {
				notes = append(notes, note)
			}
			if key := cases[i].Key(); !slices.Contains(keys[note], key) {
				keys[note] = append(keys[note], key)
			}
		}
	}
	for i, note := range notes {
		who := Some(keys[note], 2)
		if len(keys[note]) > 2 && len(cases) == len(all) && !slices.ContainsFunc(cases, func(c store.Case) bool { return !slices.Contains(c.Notes, note) }) {
			who = "every case"
		}
		notes[i] = who + ": " + note
	}
	return notes
}

// Area is the part of an id before its first dot, or "" if it has none.
func Area(id string) string {
	if area, _, ok := strings.Cut(id, "."); ok {
		return area
	}
	return ""
}

// ByArea splits items by the Area of their ids, keeping their order.
func ByArea[T any](items []T, id func(T) string) (areas []string, byArea map[string][]T) {
	byArea = map[string][]T{}
	for _, item := range items {
		area := Area(id(item))
		if byArea[area] == nil {
			areas = append(areas, area)
		}
		byArea[area] = append(byArea[area], item)
	}
	return areas, byArea
}

// Histogram draws samples from their minimum up. The last bar also holds the
// slowest 5%, which would otherwise squeeze the rest into the first.
func Histogram(samples []float64) string {
	if len(samples) == 0 {
		return ""
	}
	x := slices.Sorted(slices.Values(samples))
	low, high := x[0], x[len(x)-1-len(x)/20]
	var bins [10]int
	for _, v := range x {
		bin := 0
		if v > low {
			bin = int(min((v-low)/(high-low)*float64(len(bins)), float64(len(bins)-1)))
		}
		bins[bin]++
	}
	bars, tallest := []rune(" ▁▂▃▄▅▆▇█"), slices.Max(bins[:])
	var out []rune
	for _, n := range bins {
		out = append(out, bars[int(math.Ceil(float64(8*n)/float64(tallest)))])
	}
	return string(out)
}

// Amounts names every amount that any of the cases has.
func Amounts(cases []store.Case) []string {
	all := map[string]float64{}
	for i := range cases {
		maps.Copy(all, cases[i].Amounts())
	}
	return metric.Names(all)
}

package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// OwnLines returns the project's lines in one profile, the costliest first. Each has
// in Now its own cost and that of the library code which it calls or inlines, so
// that they add up to the total. There are none if no line is the project's.
//
// source returns the text of a file. One without a text is taken for a library's.
func OwnLines(p *profile.Profile, event string, source func(file string) string) []Line {
	d := &difference{in: Input{Source: source}, calls: 1, sources: map[string][]string{}}
	found := func(file string) bool { return len(d.text(file)) > 1 || d.text(file)[0] != "" }
	t, err := newTally(Side{Profile: p}, event, 1, tallying{own: found})
	if err != nil || len(t.lines) == 1 && t.lines[place{}] != nil {
		return nil
	}
	var rows []Line
	for _, at := range slices.SortedFunc(maps.Keys(t.lines), place.compare) {
		cost := t.lines[at]
		if cost.total == 0 {
			continue
		}
		rows = append(rows, Line{
			File: at.file, Line: at.line, Function: costliest(cost.functions), Source: d.source(at),
			Now: float64(cost.total), Through: cost.mainCallees(),
		})
	}
	largestFirst(rows, func(l Line) float64 { return l.Now })
	return rows
}

// mainCallees names the library functions that have a fifth of a line's cost or more, the costliest first.
func (c *lineCost) mainCallees() []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.through)), func(name string) bool { return 5*c.through[name] < c.total })
	largestFirst(names, func(name string) float64 { return float64(c.through[name]) })
	return names
}

// text returns today's lines of a file. There is always one.
func (d *difference) text(file string) []string {
	if d.sources[file] == nil {
		d.sources[file] = strings.Split(d.in.Source(file), "\n")
	}
	return d.sources[file]
}

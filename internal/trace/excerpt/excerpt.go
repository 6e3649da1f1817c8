// Package excerpt cuts the source around some lines out of a project's files,
// so that a saved run can show them after the files have changed.
package excerpt

import (
	"maps"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/attrib/attrib/store"
)

const (
	// context is how many lines are kept on each side of a wanted one.
	context = 2
	// longestLine cuts generated code, where a line can hold a whole table.
	longestLine = 240
)

// Around returns the wanted lines of each file with their neighbours, in order.
// text returns "" for a file that is not known, which then has no excerpts.
func Around(wanted map[string][]int, text func(file string) string, edited func(file string, line int) bool) (excerpts []store.Excerpt) {
	for _, file := range slices.Sorted(maps.Keys(wanted)) {
		lines := slices.Collect(strings.Lines(text(file)))
		for _, s := range spans(wanted[file], len(lines)) {
			e := store.Excerpt{File: file, Line: s.first}
			for number := s.first; number <= s.last; number++ {
				line := strings.ToValidUTF8(strings.TrimRight(lines[number-1], " \t\r\n"), "\uFFFD")
				e.Text = append(e.Text, runewidth.Truncate(line, longestLine, "…"))
				if edited(file, number) {
					e.Edited = append(e.Edited, number)
				}
			}
			excerpts = append(excerpts, e)
		}
	}
	return excerpts
}

type span struct{ first, last int }

// spans widens lines by their context, in a file of so many lines.
func spans(wanted []int, length int) (list []span) {
	for _, line := range slices.Sorted(slices.Values(wanted)) {
		if line < 1 || line > length {
			continue
		}
		next := span{max(1, line-context), min(length, line+context)}
		// The mark for a gap takes as much room as one line.
		if len(list) > 0 && next.first <= list[len(list)-1].last+2 {
			list[len(list)-1].last = next.last
			continue
		}
		list = append(list, next)
	}
	return list
}

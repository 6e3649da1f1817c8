package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Widths for the names of functions.
const (
	WideName   = 64 // in a table of functions
	NarrowName = 40 // beside a line of source, or in a list
)

// Names returns a short form of each function's name, safe for a terminal. A name
// that is wider than width loses its arguments and then its outer scopes, and keeps
// its type and method. Names that would then look alike are followed by the words
// that tell them apart, as in "vector<…>::clear() [int]".
func Names(names []string, width int) map[string]string {
	short := make(map[string]string, len(names))
	alike := map[string][]string{}
	for _, name := range names {
		if _, seen := short[name]; !seen {
			short[name] = Short(name, width)
			alike[short[name]] = append(alike[short[name]], name)
		}
	}
	for form, group := range alike {
		if len(group) == 1 {
			continue
		}
		slices.Sort(group)
		used := map[string]bool{}
		for i, words := range differences(group) {
			tag := Clip(strings.Join(words, " "), NarrowName/2+4)
			if used[tag] {
				tag = fmt.Sprintf("%s #%d", tag, i+1)
			}
			used[tag] = true
			if tag != "" {
				short[group[i]] = form + " [" + tag + "]"
			}
		}
	}
	return short
}

// NamesOf is Names for the rows of a table.
func NamesOf[Row any](rows []Row, width int, name func(Row) string) map[string]string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = name(row)
	}
	return Names(names, width)
}

// Brief is Names for a function that stands alone.
func Brief(name string) string { return Short(name, WideName) }

// Briefs is Some for the names of functions.
func Briefs(names []string, most int) string {
	short := Names(names[:min(len(names), most)], NarrowName)
	brief := make([]string, len(names))
	for i, name := range names {
		brief[i] = short[name]
	}
	return Some(brief, most)
}

var nameWord = regexp.MustCompile(`[\pL\pN_]+|[&*]+`)

// differences returns, for each name, the words at which it first parts from the others.
func differences(names []string) [][]string {
	words, found := make([][]string, len(names)), make([][]string, len(names))
	var all []int
	for i, name := range names {
		words[i] = nameWord.FindAllString(name, -1)
		all = append(all, i)
	}
	var part func(group []int, at int)
	part = func(group []int, at int) {
		if len(group) < 2 {
			return
		}
		byWord := map[string][]int{}
		for _, i := range group {
			if at < len(words[i]) {
				byWord[words[i][at]] = append(byWord[words[i][at]], i)
			}
		}
		for word, members := range byWord {
			if len(members) < len(group) {
				for _, i := range members {
					found[i] = append(found[i], word)
				}
			}
			part(members, at+1)
		}
	}
	part(all, 0)
	return found
}

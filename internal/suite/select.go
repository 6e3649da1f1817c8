package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/gobwas/glob"

	"github.com/attrib/attrib/store"
)

// A Case is one thing to measure: a row of the catalog, or a case that a kit
// worker names.
type Case struct {
	ID     string            `json:"id"`
	Labels map[string]string `json:"labels"`

	// A variant carries its group's settings.
	Group   string `json:"group"`
	Calls   int    `json:"calls"`
	Samples int    `json:"samples"`
	Mode    string `json:"mode"`

	Row   *Row `json:"-"` // nil for a named case
	Named int  `json:"-"` // a named case's place among its worker's named cases
}

// Key is the id and the labels, which together tell cases apart.
func (c Case) Key() string {
	return (&store.Case{ID: c.ID, Labels: c.Labels}).Key()
}

// Parts returns the area, name and size of an id of the form area.name.bits.
// Those that it lacks are empty; a size may also come from a row or a label.
func (c Case) Parts() (area, name, bits string) {
	// A Go benchmark's area is its package, whose path may hold dots.
	if pkg, rest, ok := strings.Cut(c.ID, ".Benchmark"); ok && c.Row == nil {
		return pkg, "Benchmark" + rest, ""
	}
	area, name, _ = strings.Cut(c.ID, ".")
	dot := strings.LastIndexByte(name, '.')
	if _, err := strconv.Atoi(name[dot+1:]); err == nil {
		name, bits = name[:max(dot, 0)], name[dot+1:]
	}
	if c.Row != nil {
		bits = strconv.Itoa(c.Row.Bits)
	}
	return area, name, cmp.Or(bits, c.Labels["bits"])
}

// EndsIn reports whether name is the last part of the case's id.
func (c Case) EndsIn(name string) bool {
	return slices.ContainsFunc([]string{".", ".Benchmark", "::", "/"}, func(joint string) bool { return strings.HasSuffix(c.ID, joint+name) })
}

// Matcher returns a test for ids that match any of the globs, in which * also
// matches / and dots. An id always matches itself, whatever it holds.
func Matcher(patterns ...string) func(id string) bool {
	var globs []func(string) bool
	for _, pattern := range patterns {
		if g, err := glob.Compile(pattern); err == nil {
			globs = append(globs, g.Match)
		}
	}
	return func(id string) bool {
		return slices.Contains(patterns, id) || slices.ContainsFunc(globs, func(match func(string) bool) bool { return match(id) })
	}
}

// A Selection picks cases. Within a field any value may match; every field
// that is set must.
type Selection struct {
	Cases, Areas, Ops, Bits []string
	Partial                 bool // a part of an id selects it too
}

type criterion struct {
	flag, value string
	names       func(Case) []string // what the value is held against
	match       func(string) bool
}

func (c criterion) holds(of Case) bool { return slices.ContainsFunc(c.names(of), c.match) }

func (s Selection) criteria() (all [][]criterion) {
	add := func(flag string, values []string, names func(Case) []string) {
		var either []criterion
		for _, value := range values {
			match := Matcher(value)
			if s.Partial && flag == "--case" && !strings.ContainsAny(value, "*?") {
				match = func(id string) bool { return strings.Contains(id, value) }
			}
			either = append(either, criterion{flag, value, names, match})
		}
		if either != nil {
			all = append(all, either)
		}
	}
	add("--case", s.Cases, func(c Case) []string { return []string{c.ID, c.Key(), c.Group} })
	add("--area", s.Areas, func(c Case) []string { area, _, _ := c.Parts(); return []string{area} })
	add("--op", s.Ops, func(c Case) []string {
		_, name, _ := c.Parts()
		if c.Row != nil {
			return []string{name, c.Row.Op}
		}
		return []string{name}
	})
	add("--bits", s.Bits, func(c Case) []string { _, _, bits := c.Parts(); return []string{bits} })
	return all
}

// Filter returns a test for the selected cases.
func (s Selection) Filter() func(Case) bool {
	criteria := s.criteria()
	return func(c Case) bool {
		for _, either := range criteria {
			if !slices.ContainsFunc(either, func(one criterion) bool { return one.holds(c) }) {
				return false
			}
		}
		return true
	}
}

// Check returns an error, with the nearest names, if a value of the selection
// matches none of the suite's cases.
func (s Selection) Check(all []Case) error {
	for _, one := range slices.Concat(s.criteria()...) {
		if slices.ContainsFunc(all, one.holds) {
			continue
		}
		var known []string
		for _, c := range all {
			known = append(known, one.names(c)[0])
		}
		what := fmt.Sprintf("no case matches %s %q", one.flag, one.value)
		if one.flag == "--case" {
			what = fmt.Sprintf("no case matches %q", one.value)
		}
		if near := Nearest(one.value, known, 5); len(near) > 0 {
			what += ". The nearest:\n  " + strings.Join(near, "\n  ")
		}
		return fmt.Errorf("%s\n`attrib list` shows them all", what)
	}
	return nil
}

// Nearest returns up to n distinct names that are most like want: those that
// contain it first, then by edit distance.
func Nearest(want string, names []string, n int) []string {
	want = strings.ToLower(want)
	distance := map[string]int{}
	var distinct []string
	for _, name := range names {
		if _, seen := distance[name]; seen || name == "" {
			continue
		}
		// Among equals, a name with the same letters wins: two were swapped.
		lower := strings.ToLower(name)
		distance[name] = 2 * levenshtein.ComputeDistance(want, lower)
		if sorted(want) == sorted(lower) {
			distance[name]--
		}
		if strings.Contains(lower, want) {
			distance[name] -= 1 << 20
		}
		distinct = append(distinct, name)
	}
	slices.SortStableFunc(distinct, func(a, b string) int { return distance[a] - distance[b] })
	return distinct[:min(n, len(distinct))]
}

func sorted(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }

// Has returns a test for the ids that the backend's cases select. A glob that starts
// with ! excludes, wherever it stands. Without any other glob, the rest is selected.
func (b Backend) Has() func(id string) bool {
	var included, excluded []string
	for _, pattern := range b.Cases {
		if rest, excludes := strings.CutPrefix(pattern, "!"); excludes {
			excluded = append(excluded, rest)
		} else {
			included = append(included, pattern)
		}
	}
	in, out := Matcher(included...), Matcher(excluded...)
	return func(id string) bool { return (len(included) == 0 || in(id)) && !out(id) }
}

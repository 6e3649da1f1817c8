// Package groups ranks the variants of a group: by their samples with a
// [Referee], and by counts with [ByCount].
package groups

import (
	"cmp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// Enabled returns a test for the cases that groups' modes leave in: no group
// that is off and, if one of all is marked only, no group that is not.
func Enabled(all []suite.Case) func(suite.Case) bool {
	only := slices.ContainsFunc(all, func(c suite.Case) bool { return c.Mode == "only" })
	return func(c suite.Case) bool {
		return c.Group == "" || c.Mode == "only" || c.Mode != "off" && !only
	}
}

// A Group is the cases that are ranked together.
type Group struct {
	Name    string
	Members []int    // indexes of cases
	IDs     []string // what the ranking calls each member
}

// Split finds the groups among cases, in their order. A group that holds an id
// twice was registered for several inputs, and is split by its labels.
func Split(cases []store.Case) []*Group {
	type key struct{ backend, group, rest string }
	seen, repeats := map[key]bool{}, map[key]bool{}
	for i := range cases {
		c := &cases[i]
		if id := (key{c.Backend, c.Group, c.ID}); seen[id] {
			repeats[key{c.Backend, c.Group, ""}] = true
		} else {
			seen[id] = true
		}
	}
	var all []*Group
	byKey := map[key]*Group{}
	for i := range cases {
		c := &cases[i]
		if c.Group == "" {
			continue
		}
		k, id := key{c.Backend, c.Group, ""}, c.ID
		if repeats[k] {
			k.rest, id = strings.TrimPrefix(c.Key(), c.ID), c.Key()
		}
		if byKey[k] == nil {
			byKey[k] = &Group{Name: c.Group + k.rest}
			all = append(all, byKey[k])
		}
		g := byKey[k]
		g.Members, g.IDs = append(g.Members, i), append(g.IDs, id)
	}
	return all
}

// inexactMargin is the least lead between counts that vary from run to run.
const inexactMargin = 0.001

// ByCount ranks the groups among a run's own counted cases.
func ByCount(run *store.Run) []store.Group {
	cases := run.Now()
	var ranked []store.Group
	for _, g := range Split(cases) {
		var out store.Group
		byID, failed := map[string]*store.Case{}, false
		for j, i := range g.Members {
			c := &cases[i]
			out.Name, out.Backend, out.Event = g.Name, c.Backend, cmp.Or(out.Event, c.Event())
			if count := c.Counts[out.Event]; count > 0 && c.Error == "" {
				byID[g.IDs[j]] = c
				out.Variants = append(out.Variants, store.Variant{ID: g.IDs[j], Count: count})
			} else {
				failed = true
			}
		}
		if len(out.Variants) < 2 {
			continue
		}
		slices.SortStableFunc(out.Variants, func(a, b store.Variant) int { return cmp.Compare(a.Count, b.Count) })
		best := out.Variants[0]
		out.Winner = best.ID
		for i := 1; i < len(out.Variants); i++ {
			v := &out.Variants[i]
			v.Change = new(v.Count/best.Count - 1)
			if v.Count-best.Count <= doubt(byID[best.ID], best.Count)+doubt(byID[v.ID], v.Count) {
				out.Winner = ""
			}
		}
		if failed {
			out.Notes = append(out.Notes, failedNote)
		}
		ranked = append(ranked, out)
	}
	return ranked
}

const failedNote = "Variants that failed are not ranked."

// doubt is how far a case's count may be from that of another run.
func doubt(c *store.Case, count float64) float64 {
	switch {
	case c.Exact != nil && *c.Exact:
		return 0
	case c.CountSpread != nil:
		return max(*c.CountSpread, count*inexactMargin)
	}
	return count * inexactMargin
}

package growth

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

var (
	namedPart    = regexp.MustCompile(`/([^/=]+)=([^/]*)`) // as in Go's Sort/n=1000
	lastWord     = regexp.MustCompile(`[ =:(\[<]+(\d+)[)\]>]?$`)
	trailingSize = regexp.MustCompile(`([./_-])(\d+)$`)
)

// split takes a case apart into its operation and its parameters: labels, and
// the parts of its id that stand for labels.
func split(c suite.Case) (operation string, parameters map[string]string) {
	parameters = map[string]string{}
	for _, part := range namedPart.FindAllStringSubmatch(c.ID, -1) {
		parameters[part[1]] = part[2]
	}
	maps.Copy(parameters, c.Labels)
	operation = withoutArguments(namedPart.ReplaceAllString(c.ID, ""), c.Labels)
	if m := trailingSize.FindStringSubmatch(operation); m != nil {
		operation = strings.TrimSuffix(operation, m[0])
		name := "size"
		if m[1] == "." || c.Row != nil {
			name = "bits"
		}
		// A label with the same number says better what it is.
		if !slices.Contains(slices.Collect(maps.Values(parameters)), m[2]) {
			parameters[name] = m[2]
		}
	} else if c.Row != nil {
		parameters["bits"] = strconv.Itoa(c.Row.Bits)
	}
	return operation, parameters
}

// withoutArguments takes from an id the parts that only repeat its labels, as in
// a framework's Insert/1024/width:8, or its "sort 1000".
func withoutArguments(id string, labels map[string]string) string {
	repeats := func(part string) bool {
		name, value, named := strings.Cut(part, ":")
		if named {
			return value != "" && labels[name] == value
		}
		_, isSize := size(part)
		return (isSize || part == "0") && slices.Contains(slices.Collect(maps.Values(labels)), part)
	}
	parts := strings.Split(id, "/")
	id = strings.Join(append(parts[:1], slices.DeleteFunc(parts[1:], repeats)...), "/")
	if m := lastWord.FindStringSubmatch(id); m != nil && repeats(m[1]) {
		return strings.TrimSuffix(id, m[0])
	}
	return id
}

// size reads a parameter that has a logarithm.
func size(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && value > 0 && !math.IsInf(value, 0)
}

// Matcher returns a test for the cases of an operation, which may be a glob.
func Matcher(operation string) func(suite.Case) bool {
	match := suite.Matcher(operation)
	return func(c suite.Case) bool {
		name, _ := split(c)
		return match(name) || match(c.ID)
	}
}

// Unknown returns the error for an operation that none of a suite's cases has.
func Unknown(operation string, all []suite.Case) error {
	var names []string
	for _, c := range all {
		name, _ := split(c)
		names = append(names, name)
	}
	if near := suite.Nearest(operation, names, 5); len(near) > 0 {
		return fmt.Errorf("no operation matches %q. The nearest:\n  %s", operation, strings.Join(near, "\n  "))
	}
	return fmt.Errorf("no operation matches %q.\nSee the cases with: attrib list", operation)
}

// A Plan sorts cases into series.
type Plan struct {
	by      string
	members map[string]member // by the case's key
	// Left lists the keys of the cases that are in no series, for lack of a
	// size above 0 or of a second size.
	Left []string
}

type member struct {
	series string
	size   float64
}

// NewPlan sorts cases by the parameter by or, if that is empty, by the one
// that varies. Cases that differ in anything else are in different series.
func NewPlan(cases []suite.Case, by string) (*Plan, error) {
	var names []string
	for _, c := range cases {
		_, parameters := split(c)
		names = slices.AppendSeq(names, maps.Keys(parameters))
	}
	slices.Sort(names)
	plans := map[string]*Plan{}
	for _, name := range slices.Compact(names) {
		if plan := planBy(cases, name); len(plan.members) > 0 {
			plans[name] = plan
		}
	}
	usable := slices.Sorted(maps.Keys(plans))
	switch {
	case len(plans) == 0:
		return nil, fmt.Errorf("%s has no second size to compare with.\nName an operation that has several: ids that end in them, as in area.op.1024, or a numeric label", cases[0].Key())
	case plans[by] != nil:
		return plans[by], nil
	case by != "":
		return nil, fmt.Errorf("the cases have no sizes under %q.\nGive --by one of: %s", by, strings.Join(usable, ", "))
	case len(plans) == 1 || plans["bits"] != nil:
		return cmp.Or(plans["bits"], plans[usable[0]]), nil
	}
	return nil, fmt.Errorf("several labels could be the size.\nGive --by one of: %s", strings.Join(usable, ", "))
}

func planBy(cases []suite.Case, by string) *Plan {
	p := &Plan{by: by, members: map[string]member{}}
	sizes := map[string]map[float64]string{} // by series: each size's key
	for _, c := range cases {
		operation, parameters := split(c)
		value, ok := size(parameters[by])
		if !ok {
			continue
		}
		delete(parameters, by)
		series := suite.Case{ID: operation, Labels: parameters}.Key()
		if sizes[series] == nil {
			sizes[series] = map[float64]string{}
		}
		sizes[series][value] = cmp.Or(sizes[series][value], c.Key())
	}
	for series, keys := range sizes {
		for value, key := range keys {
			if len(keys) > 1 {
				p.members[key] = member{series, value}
			}
		}
	}
	for _, c := range cases {
		if !p.Has(c) && !slices.Contains(p.Left, c.Key()) {
			p.Left = append(p.Left, c.Key())
		}
	}
	return p
}

// Has reports whether a case is in a series.
func (p *Plan) Has(c suite.Case) bool {
	_, ok := p.members[c.Key()]
	return ok
}

// Fit returns the series of a run's cases, leaving out those with fewer than
// two counts. A series is set against the baseline's if that has every one of
// its sizes, since an exponent depends on the range.
func (p *Plan) Fit(cases []store.Case) []*Series {
	type identity struct{ name, backend, side string }
	var order []identity
	counted := map[identity][]sized{}
	for i := range cases {
		c := &cases[i]
		m, ok := p.members[c.Key()]
		if !ok || c.Counts[c.Event()] <= 0 {
			continue
		}
		id := identity{m.series, c.Backend, c.Side}
		if counted[id] == nil && c.Side != store.Was {
			order = append(order, id)
		}
		counted[id] = append(counted[id], sized{m.size, c})
	}
	var all []*Series
	for _, id := range order {
		now := counted[id]
		if len(now) < 2 {
			continue
		}
		blank := Series{Name: id.name, Backend: id.backend, By: p.by}
		s := fit(blank, now)
		was := slices.DeleteFunc(counted[identity{id.name, id.backend, store.Was}], func(old sized) bool {
			return !slices.ContainsFunc(now, func(c sized) bool { return c.size == old.size })
		})
		if len(was) == len(now) {
			s.setAgainst(fit(blank, was))
		}
		all = append(all, s)
	}
	return all
}

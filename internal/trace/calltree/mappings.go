package calltree

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// objectShift moves each object's addresses apart from the others', since pprof
// takes all of a profile's addresses to be in one process.
const objectShift = 40

// mapping returns an object's mapping, whose flags tell pprof that it needs no symbols.
// Without addresses an object goes by its base name, since its folder may be a temporary one.
func (l *locations) mapping(file string) *profile.Mapping {
	var object *symbols.Object
	if l.Addresses {
		object = l.object(file)
	}
	if object == nil && file != "" {
		file = path.Base(file)
	}
	m := l.mappings[file]
	if m != nil {
		return m
	}
	m = &profile.Mapping{
		ID: uint64(len(l.p.Mapping) + 1), File: file,
		HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
	}
	if object != nil {
		start, limit, offset := object.Text()
		m.Start, m.Limit, m.Offset, m.BuildID = m.ID<<objectShift+start, m.ID<<objectShift+limit, offset, object.ID()
	}
	l.p.Mapping = append(l.p.Mapping, m)
	l.mappings[file] = m
	return m
}

// address returns a site's address in the profile, or 0 if it is not kept.
func (l *locations) address(s site, m *profile.Mapping) uint64 {
	address := m.ID<<objectShift + s.Address
	if s.Address == 0 || address < m.Start || address >= m.Limit || l.unaddressed[[2]string{s.name, s.object}] {
		return 0
	}
	return address
}

// cheapest returns the functions that must do without addresses, by name and object. Each
// instruction under each stack is a sample, and a large program has millions of those.
func (t *Tree) cheapest() map[[2]string]bool {
	const mostPlaces, leastFunctions = 30_000, 10
	costs, places := map[[2]string]int64{}, map[[2]string]int{}
	for _, c := range t.Contexts {
		function := [2]string{c.Stack[0], c.Object}
		costs[function] += c.Total(0)
		places[function] += len(c.Self)
	}
	byCost := func(a, b [2]string) int { return cmp.Or(cmp.Compare(costs[b], costs[a]), slices.Compare(a[:], b[:])) }
	left, room := map[[2]string]bool{}, mostPlaces
	for i, function := range slices.SortedFunc(maps.Keys(costs), byCost) {
		room -= places[function]
		if room < 0 && i >= leastFunctions {
			left[function] = true
		}
	}
	return left
}

package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// A place is a line of today's source or, if removed, of the baseline's.
type place struct {
	file    string
	line    int
	removed bool
}

func (p place) compare(q place) int {
	c := cmp.Or(cmp.Compare(p.file, q.file), cmp.Compare(p.line, q.line))
	switch {
	case c != 0 || p.removed == q.removed:
		return c
	case p.removed:
		return -1
	}
	return 1
}

// A frame is one level of a stack.
type frame struct {
	name, symbol string // in the source, and in the profile
	object       string
	at           place
	project      bool
	edited       bool
	inlined      bool // into the next frame
}

// A tally is one profile's cost, summed in the ways that rows need.
type tally struct {
	total     int64
	functions map[string]*functionCost
	lines     map[place]*lineCost // by the project's innermost line; the zero place for none
	edits     map[place]int64     // by the innermost edited line, if that is not the innermost of the project's
	called    map[string]float64  // by symbol, over the difference's calls
	// stringCost is the self cost of libc's string and memory routines, by function.
	stringCost map[string]int64
}

type functionCost struct {
	self    int64
	file    string
	object  string
	symbols map[string]bool  // those under which it is called; none if it is only inlined
	inlined bool             // anywhere
	at      map[place]int64  // self cost by line
	under   map[string]int64 // self cost by caller
	inside  map[string]int64 // self cost by the function that it is inlined into
}

type lineCost struct {
	total     int64
	functions map[string]int64 // by the function that holds the line
	through   map[string]int64 // by the library function that it calls
}

// tallying says what is known of a profile's files.
type tallying struct {
	lines    LineMap // may be nil
	baseline bool
	own      func(file string) bool // if set, it can rule out that a file is the project's
}

func newTally(side Side, event string, scale int64, how tallying) (*tally, error) {
	var events []string
	for _, kind := range side.Profile.SampleType {
		events = append(events, kind.Type)
	}
	column := slices.Index(events, event)
	if column < 0 {
		return nil, fmt.Errorf("has no %s, only: %s", event, strings.Join(events, ", "))
	}
	t := &tally{functions: map[string]*functionCost{}, lines: map[place]*lineCost{}, edits: map[place]int64{}, stringCost: map[string]int64{}}
	if side.Called != nil {
		t.called = map[string]float64{}
		for symbol, n := range side.Called {
			t.called[symbol] = n * float64(scale)
		}
	}
	known := map[*profile.Location][]frame{}
	var stack []frame
	for _, sample := range side.Profile.Sample {
		cost := sample.Value[column] * scale
		if cost == 0 {
			continue
		}
		stack = stack[:0]
		locations := sample.Location
		if len(locations) == 0 {
			locations = []*profile.Location{{}}
		}
		for _, location := range locations {
			if known[location] == nil {
				known[location] = t.frames(location, how)
			}
			stack = append(stack, known[location]...)
		}
		t.add(stack, cost)
	}
	return t, nil
}

// frames returns a location's frames, innermost first, and notes their functions.
func (t *tally) frames(location *profile.Location, how tallying) []frame {
	object, lines := objectName(location.Mapping), how.lines
	entries := location.Line
	if len(entries) == 0 {
		entries = []profile.Line{{Function: &profile.Function{}}}
	}
	frames := make([]frame, len(entries))
	for i, entry := range entries {
		file := entry.Function.Filename
		f := frame{
			name: sourceName(entry.Function, object), symbol: entry.Function.Name, object: object,
			at: place{file: file, line: int(entry.Line)}, project: symbols.InProject(file, object), inlined: i < len(entries)-1,
		}
		f.project = f.project && (how.own == nil || how.own(file))
		if f.project && lines != nil && how.baseline {
			if newFile, newLine, ok := lines.Map(file, f.at.line); ok {
				f.at = place{file: newFile, line: newLine}
			} else {
				f.at.removed = true
			}
		}
		f.edited = f.project && lines != nil && f.at.line > 0 && (f.at.removed || lines.Edited(f.at.file, f.at.line))
		frames[i] = f

		cost := t.functions[f.name]
		if cost == nil {
			cost = &functionCost{
				file: f.at.file, object: object, symbols: map[string]bool{},
				at: map[place]int64{}, under: map[string]int64{}, inside: map[string]int64{},
			}
			t.functions[f.name] = cost
		}
		if f.inlined {
			cost.inlined = true
		} else {
			cost.symbols[f.symbol] = true
		}
	}
	return frames
}

func (t *tally) add(stack []frame, cost int64) {
	t.total += cost
	leaf, callers := stack[0], stack[1:]
	if len(callers) > 0 && perfmap.Serves(leaf.object, callers[0].object) {
		leaf, callers = callers[0], callers[1:]
	}
	function := t.functions[leaf.name]
	function.self += cost
	function.at[leaf.at] += cost
	if len(callers) > 0 {
		function.under[callers[0].name] += cost
	}
	if leaf.inlined {
		function.inside[stack[1].name] += cost
	}
	if isStringRoutine(stack) {
		t.stringCost[leaf.name] += cost
	}

	var owner frame
	i := slices.IndexFunc(stack, func(f frame) bool { return f.project })
	if i >= 0 {
		owner = stack[i]
	}
	if k := slices.IndexFunc(stack, func(f frame) bool { return f.edited }); k > i {
		t.edits[stack[k].at] += cost
	}
	line := t.lines[owner.at]
	if line == nil {
		line = &lineCost{functions: map[string]int64{}, through: map[string]int64{}}
		t.lines[owner.at] = line
	}
	line.total += cost
	line.functions[owner.name] += cost
	if i > 0 {
		line.through[stack[i-1].name] += cost
	}
}

// function returns a function's costs, which are zero if it is not in the profile.
func (t *tally) function(name string) *functionCost {
	return cmp.Or(t.functions[name], &functionCost{})
}

// calls returns how often a function was called, if that is known.
func (t *tally) calls(name string) (n float64, known bool) {
	function := t.functions[name]
	if t.called == nil || function == nil {
		return 0, t.called != nil
	}
	n = t.called[name]
	for symbol := range function.symbols {
		// A call that goes on into a fragment is still one call.
		if symbol != name && !symbols.IsFragment(symbol, function.file) {
			n += t.called[symbol]
		}
	}
	return n, n > 0 && !function.inlined
}

// keysOf returns the keys of two maps in order.
func keysOf[K comparable, V any](a, b map[K]V, compare func(K, K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, compare)
	return slices.Compact(keys)
}

// costliest returns the name with the most cost, and "" if there is none.
func costliest(costs map[string]int64) (name string) {
	for _, candidate := range slices.Sorted(maps.Keys(costs)) {
		if name == "" || costs[candidate] > costs[name] {
			name = candidate
		}
	}
	return name
}

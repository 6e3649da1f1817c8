package profiles

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// A Summary says where one event of a profile goes.
type Summary struct {
	Event     string
	Unit      string
	Total     int64
	Truncated int64      // the cost under calltree.Truncated
	Functions []Function // all of them, by self cost
	Lines     []Line     // the hottest, by self cost
	// Unlined is the self cost that is on no known line, and UnlinedIn the
	// object that has most of it.
	Unlined   int64
	UnlinedIn string
}

// A Function is the costs of one name. Inlined functions count as their own, and a compiler's clones as their original.
type Function struct {
	Name, File      string
	Self, Inclusive int64
	Inlined         bool // somewhere, so that not all its calls were counted
}

// A Line is the self cost of a source line. Text is empty if the file was not found.
type Line struct {
	File     string
	Line     int
	Function string
	Self     int64
	Text     string
}

const hottestLines = 20

// DefaultEvent returns the index of the sample type that pprof shows first.
func DefaultEvent(p *profile.Profile) int {
	if i, err := p.SampleIndexByName(""); err == nil {
		return i
	}
	return len(p.SampleType) - 1
}

// Summarize sums the profile's default event. Source files with relative
// paths are looked for in sourceDirs, then in the working folder.
func Summarize(p *profile.Profile, sourceDirs ...string) Summary {
	event := DefaultEvent(p)
	if event < 0 {
		return Summary{}
	}
	s := Summary{Event: p.SampleType[event].Type, Unit: p.SampleType[event].Unit}
	type tally struct {
		Function
		sample   int // the last that counted towards Inclusive
		fileCost int64
	}
	byName := map[string]*tally{}
	byFunction := make(map[*profile.Function]*tally, len(p.Function))
	for _, f := range p.Function {
		name := symbols.SourceName(f.Name, f.Filename)
		if byName[name] == nil {
			byName[name] = &tally{Function: Function{Name: name}, sample: -1}
		}
		byFunction[f] = byName[name]
	}
	// An interpreter's lines are left out on purpose where the script's are known.
	scripted := slices.ContainsFunc(p.Mapping, func(m *profile.Mapping) bool { return m.File == perfmap.Object })
	own, unlined := map[profile.Line]int64{}, map[string]int64{}
	for n, sample := range p.Sample {
		v := sample.Value[event]
		s.Total += v
		for depth, location := range sample.Location {
			for i, line := range location.Line {
				t := byFunction[line.Function]
				if t == nil {
					continue
				}
				if depth == 0 && i == 0 {
					t.Self += v
					own[profile.Line{Function: line.Function, Line: line.Line}] += v
					if line.Line == 0 && location.Mapping != nil && !scripted {
						unlined[location.Mapping.File] += v
					}
				}
				if t.sample != n {
					t.sample, t.Inclusive = n, t.Inclusive+v
				}
				if line.Function.Filename != "" && (t.File == "" || abs(v) > t.fileCost) {
					t.File, t.fileCost = line.Function.Filename, abs(v)
				}
				t.Inlined = t.Inlined || i < len(location.Line)-1
			}
		}
	}
	for _, t := range byName {
		if t.Name == calltree.Truncated {
			s.Truncated = t.Inclusive
		}
		if t.Self != 0 || t.Inclusive != 0 {
			s.Functions = append(s.Functions, t.Function)
		}
	}
	slices.SortFunc(s.Functions, func(a, b Function) int {
		return cmp.Or(cmp.Compare(abs(b.Self), abs(a.Self)), cmp.Compare(abs(b.Inclusive), abs(a.Inclusive)), strings.Compare(a.Name, b.Name))
	})
	for _, object := range slices.Sorted(maps.Keys(unlined)) {
		if s.Unlined += unlined[object]; unlined[object] > unlined[s.UnlinedIn] {
			s.UnlinedIn = object
		}
	}
	s.Lines = hottest(own, NewSources(sourceDirs...))
	return s
}

func abs(v int64) int64 { return max(v, -v) }

func hottest(own map[profile.Line]int64, sources *Sources) []Line {
	order := func(a, b Line) int {
		return cmp.Or(cmp.Compare(abs(b.Self), abs(a.Self)), strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), strings.Compare(a.Function, b.Function))
	}
	var parts []Line
	for at, v := range own {
		if at.Line > 0 && at.Function.Filename != "" && v != 0 {
			parts = append(parts, Line{File: at.Function.Filename, Line: int(at.Line), Function: at.Function.Name, Self: v})
		}
	}
	// A template's line is in many functions, and goes by the costliest.
	slices.SortFunc(parts, order)
	var lines []Line
	index := map[Line]int{}
	for _, part := range parts {
		key := Line{File: part.File, Line: part.Line}
		if i, ok := index[key]; ok {
			lines[i].Self += part.Self
		} else {
			index[key], lines = len(lines), append(lines, part)
		}
	}
	slices.SortFunc(lines, order)
	lines = lines[:min(len(lines), hottestLines)]
	for i, line := range lines {
		lines[i].Text = sources.Line(line.File, line.Line)
	}
	return lines
}

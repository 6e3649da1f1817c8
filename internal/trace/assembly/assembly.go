// Package assembly sets a profile's costs beside the instructions that have them.
// It reads the binaries that the profile names, as long as they are unchanged.
package assembly

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

var errNoAddresses = errors.New("the profile has no addresses for it")

// A Program is the functions of one profile, as the compiler left them: with
// all that it inlined, and with their clones and cold parts.
type Program struct {
	Total     int64
	Functions []*Function // the costliest first
}

// A Function is the self cost of one function's instructions.
type Function struct {
	Name, Object string
	Cost         int64

	mapping *profile.Mapping
	at      map[uint64]*place // by address in the profile; 0 for what has none
	cache   *symbols.Cache
}

type place struct {
	cost   int64
	frames []profile.Line
}

// A Line is the source of an instruction: the innermost line of the project's, if there is one.
type Line struct {
	File   string
	Number int
	Inside string // the library function that is inlined there
}

// An Instruction has its cost over the whole profile.
type Instruction struct {
	Address uint64 // in its object
	Text    string
	Callee  string // follows Text, in place of an address
	Cost    int64
	Line    Line
	// AfterGap says that the instructions before it are left out, since they have no cost.
	AfterGap    bool
	BoundsCheck bool
	Vector      bool
	Repeats     bool // Valgrind counts it once for each repeat.
	Stubbed     bool // It calls through a stub, whose cost Callgrind adds to its own.

	form string // its operation and the kinds of its operands
}

// Read sums an event of a profile by function.
func Read(p *profile.Profile, event int, cache *symbols.Cache) *Program {
	type key struct {
		name    string
		mapping *profile.Mapping
	}
	program, byKey := &Program{}, map[key]*Function{}
	for location, cost := range selfCosts(p, event) {
		program.Total += cost
		k, object := key{"???", location.Mapping}, ""
		if n := len(location.Line); n > 0 {
			k.name = symbols.SourceName(location.Line[n-1].Function.Name, location.Line[n-1].Function.Filename)
		}
		if k.mapping != nil {
			object = k.mapping.File
		}
		f := byKey[k]
		if f == nil {
			f = &Function{Name: k.name, Object: object, mapping: k.mapping, at: map[uint64]*place{}, cache: cache}
			byKey[k] = f
		}
		if f.at[location.Address] == nil {
			f.at[location.Address] = &place{frames: location.Line}
		}
		f.at[location.Address].cost += cost
		f.Cost += cost
	}
	program.Functions = slices.SortedFunc(maps.Values(byKey), func(a, b *Function) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Name, b.Name), strings.Compare(a.Object, b.Object))
	})
	return program
}

func selfCosts(p *profile.Profile, event int) map[*profile.Location]int64 {
	costs := map[*profile.Location]int64{}
	for _, sample := range p.Sample {
		if len(sample.Location) > 0 && sample.Value[event] != 0 {
			costs[sample.Location[0]] += sample.Value[event]
		}
	}
	return costs
}

// Hottest returns the costliest functions, until they hold a share of the cost.
func (p *Program) Hottest(share float64) []*Function {
	var sum int64
	for i, f := range p.Functions {
		sum += f.Cost
		if float64(sum) >= share*float64(p.Total) {
			return p.Functions[:i+1]
		}
	}
	return p.Functions
}

// HasLinesIn reports whether any of the function's cost is in a file, given the end of its path.
func (f *Function) HasLinesIn(file string) bool {
	tail := "/" + strings.TrimPrefix(path.Clean(filepath.ToSlash(file)), "/")
	for _, at := range f.at {
		if slices.ContainsFunc(at.frames, func(line profile.Line) bool { return strings.HasSuffix("/"+line.Function.Filename, tail) }) {
			return true
		}
	}
	return false
}

// Instructions returns those that have a cost, in the order of their addresses, and
// short stretches between them that have none. Their costs add up to the function's.
func (f *Function) Instructions() ([]Instruction, error) {
	if f.at[0] != nil {
		return nil, errNoAddresses
	}
	b, err := openBinary(f.mapping, f.cache)
	if err != nil {
		return nil, err
	}
	l := lister{binary: b}
	for _, address := range slices.Sorted(maps.Keys(f.at)) {
		at := f.at[address]
		gap := !l.bridge(address - b.shift)
		l.add(Instruction{Address: address - b.shift, Cost: at.cost, Line: lineOf(at.frames, f.Object), AfterGap: gap})
	}
	return l.list, nil
}

func lineOf(frames []profile.Line, object string) Line {
	if len(frames) == 0 {
		return Line{}
	}
	i := slices.IndexFunc(frames, func(frame profile.Line) bool { return symbols.InProject(frame.Function.Filename, object) })
	if i < 0 {
		return Line{File: frames[0].Function.Filename, Number: int(frames[0].Line)}
	}
	line := Line{File: path.Clean(frames[i].Function.Filename), Number: int(frames[i].Line)}
	if i > 0 {
		line.Inside = frames[i-1].Function.Name
	}
	return line
}

// A lister decodes instructions in the order of their addresses.
type lister struct {
	binary     *binary
	list       []Instruction
	end        uint64 // of the last instruction
	comparison int    // how long the list was after the instruction that set the flags
}

// bridge adds the instructions up to an address if they are few, and reports whether it is reached.
func (l *lister) bridge(address uint64) bool {
	const shortGap = 16 // bytes
	if len(l.list) == 0 {
		return true
	}
	end := l.end
	for end < address && address-l.end <= shortGap {
		end += uint64(l.binary.decode(end).length)
	}
	if end != address {
		return false
	}
	for l.end < address {
		l.add(Instruction{Address: l.end, Line: l.list[len(l.list)-1].Line})
	}
	return true
}

func (l *lister) add(in Instruction) {
	d := l.binary.decode(in.Address)
	in.form, in.Text, in.Vector, in.Repeats = d.op+d.kinds, d.text, d.vector, d.repeat
	in.BoundsCheck = l.binary.checksBounds(in.Address, d)
	// A loop may start at its function's first instruction.
	if start, _ := l.binary.object.Span(in.Address); d.flow == calls || d.target != start || d.slot != 0 {
		in.Callee, in.Stubbed = l.binary.callee(d)
	}
	if in.Callee != "" {
		in.Text = in.Text[:max(0, strings.LastIndexByte(in.Text, ' '))]
	}
	// Compilers put a move or two between a comparison and its branch.
	if in.BoundsCheck && !in.AfterGap && l.comparison > 0 && len(l.list)-l.comparison <= 2 {
		l.list[l.comparison-1].BoundsCheck = true
	}
	l.list, l.end = append(l.list, in), in.Address+uint64(d.length)
	switch {
	case d.flow == compares:
		l.comparison = len(l.list)
	case d.flow != next:
		l.comparison = 0
	}
}

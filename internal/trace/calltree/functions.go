package calltree

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// TellApart puts its file before the name of each function that shares that name
// with one in another file, as static functions may. It comes after the last location.
func (b *Builder) TellApart() {
	homes := map[string][]string{}
	for key := range b.locations.functions {
		name := symbols.SourceName(key.name, key.file)
		if key.home != "" && !slices.Contains(homes[name], key.home) {
			homes[name] = append(homes[name], key.home)
		}
	}
	for key, f := range b.locations.functions {
		if files := homes[symbols.SourceName(key.name, key.file)]; len(files) > 1 && key.home != "" {
			f.Name = symbols.Namesake(key.name, key.home, files)
		}
	}
}

// A Function is one function of the source. A compiler's clones count for their original.
type Function struct {
	Name string
	Self int64 // of the first event
	// Calls are those made from the tree's contexts. They are 0 if a call cannot be told from a loop.
	Calls int64
}

// Functions returns every function that has a cost or is called, the costliest
// first, under the names that Profile gives. An inlined function of the project's
// stands for itself. Other inlined code counts towards the function that it is in.
func (t *Tree) Functions(opts Options) []Function {
	opts.Addresses = false
	b := NewBuilder(t.Events, opts)
	self := map[*profile.Function]int64{}
	entered := map[identity]*profile.Function{}
	for _, c := range t.Contexts {
		in := b.locations.in(c.Stack[0], c.Object)
		at := func(place Place) []profile.Line {
			id := b.locations.id(in, place)
			lines := b.Tables().Location[id-1].Line
			if key := (identity{c.Stack[0], c.File, c.Object}); entered[key] == nil {
				entered[key] = lines[len(lines)-1].Function
			}
			return lines
		}
		for _, cost := range c.Self {
			self[owner(at(cost.Place), c.Object)] += cost.Values[0]
		}
		// A namesake may show only in the frames of a call.
		for _, call := range c.Calls {
			at(call.Place)
		}
	}
	b.TellApart()

	byName := map[string]Function{}
	add := func(f *profile.Function, cost, calls int64) {
		name := symbols.SourceName(f.Name, f.Filename)
		byName[name] = Function{name, byName[name].Self + cost, byName[name].Calls + calls}
	}
	for f, cost := range self {
		add(f, cost, 0)
	}
	for callee, calls := range t.calls(b.locations.object) {
		f := entered[callee]
		if f == nil {
			f = &profile.Function{Name: b.locations.name(callee.name), Filename: callee.file}
		}
		// A call that goes on into a fragment is still one call.
		if !symbols.IsFragment(f.Name, f.Filename) {
			add(f, 0, calls)
		}
	}
	maps.DeleteFunc(byName, func(_ string, f Function) bool { return f.Self == 0 && f.Calls == 0 })
	return slices.SortedFunc(maps.Values(byName), func(a, b Function) int {
		return cmp.Or(cmp.Compare(b.Self, a.Self), strings.Compare(a.Name, b.Name))
	})
}

// owner returns the innermost function of the project's among some frames, or else the outermost.
func owner(lines []profile.Line, object string) *profile.Function {
	for _, line := range lines[:len(lines)-1] {
		if symbols.InProject(line.Function.Filename, object) {
			return line.Function
		}
	}
	return lines[len(lines)-1].Function
}

// calls returns how often each function was called. Callgrind takes a jump to a
// function's first instruction for a call, even one from within, which is a loop.
func (t *Tree) calls(open func(path string) *symbols.Object) map[identity]int64 {
	counts, unsure := map[identity]int64{}, map[identity]bool{}
	for _, c := range t.Contexts {
		for _, call := range c.Calls {
			callee := identity{call.Callee, call.CalleeFile, call.CalleeObject}
			kind := symbols.Calls
			// A script's function, whose object is a mark such as [script], has no jumps.
			if callee == (identity{c.Stack[0], c.File, c.Object}) && !strings.HasPrefix(c.Object, "[") {
				kind = open(c.Object).Transfer(call.Address)
			}
			unsure[callee] = unsure[callee] || kind == symbols.Unreadable
			if kind == symbols.Calls {
				counts[callee] += call.Count
			}
		}
	}
	maps.DeleteFunc(counts, func(callee identity, _ int64) bool { return unsure[callee] })
	return counts
}

// CallCounts returns the calls of Functions by name.
func (t *Tree) CallCounts(opts Options) map[string]int64 {
	counts := map[string]int64{}
	for _, f := range t.Functions(opts) {
		counts[f.Name] = f.Calls
	}
	return counts
}

// Entries returns how often each symbol was entered from another. Unlike
// CallCounts it reads no object. A nil tree has none.
func (t *Tree) Entries() map[string]int64 {
	if t == nil {
		return nil
	}
	raw, entries := map[string]int64{}, map[string]int64{}
	for _, c := range t.Contexts {
		for _, call := range c.Calls {
			if call.Callee != c.Stack[0] {
				raw[call.Callee] += call.Count
			}
		}
	}
	for symbol, n := range raw {
		entries[symbols.Demangle(symbol)] += n
	}
	return entries
}

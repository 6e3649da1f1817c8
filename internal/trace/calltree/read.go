package calltree

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/attrib/attrib/callgrind"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// Read reads a dump that Valgrind wrote, summing its parts. A dump without
// costs, or a file without any bytes, gives an empty tree. One that was cut
// short is an error.
func Read(r io.Reader) (*Tree, error) {
	var first [1]byte
	if _, err := io.ReadFull(r, first[:]); errors.Is(err, io.EOF) {
		return &Tree{}, nil
	} else if err != nil {
		return nil, err
	}
	reader := callgrind.NewReader(io.MultiReader(strings.NewReader(string(first[:])), r))
	var sum *Tree
	err := ReadParts(reader, nil, func(_ *callgrind.Part, t *Tree, _ bool) error {
		if sum == nil {
			sum = t
		} else {
			sum.Add(t, 1)
		}
		return nil
	})
	if err == nil && reader.CutShort() {
		err = errors.New("the dump is cut short: it has no totals: line")
	}
	if err != nil {
		return nil, err
	}
	return sum, nil
}

// ReadParts gives use a tree for each part that has costs, or one empty tree
// if none has. If objects is not nil, places are told apart only as far as its
// DWARF tells them apart, which takes much less time and memory.
func ReadParts(r *callgrind.Reader, objects *symbols.Cache, use func(part *callgrind.Part, t *Tree, last bool) error) error {
	var (
		rec      callgrind.Record
		part     *partReader
		function *callgrind.Function
		context  *Context
		contexts []*Context // of the part, by function
		garbage  int
		alike    func(address uint64) uint64
	)
	if objects != nil {
		byObject := map[string]func(uint64) uint64{}
		r.Addresses = func(object string) bool {
			var ok bool
			if alike, ok = byObject[object]; !ok {
				alike = objects.Open(object).Alike()
				byObject[object] = alike
			}
			return alike != nil
		}
	}
	for {
		err := r.Read(&rec)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err != nil && part == nil {
			part = &partReader{header: r.Part()}
		}
		if part != nil && (err != nil || rec.Part != part.header) {
			for _, index := range part.functions {
				contexts[index] = nil
			}
			header, tree := part.header, part.tree()
			garbage, part, context = garbage+part.entries, nil, nil
			if useErr := use(header, tree, err != nil); err != nil || useErr != nil {
				return useErr
			}
			// Left to itself the collector would let several parts pile up.
			if garbage > 50_000 {
				garbage = 0
				runtime.GC()
			}
		}
		if part == nil {
			part, function = &partReader{header: rec.Part}, nil
		}
		if rec.Function != function {
			for function = rec.Function; function.Index >= len(contexts); {
				contexts = append(contexts, nil)
			}
			part.close()
			if context = contexts[function.Index]; context == nil {
				context = part.context(function)
				contexts[function.Index] = context
			}
		}
		if rec.Address != 0 && alike != nil {
			rec.Address = alike(rec.Address)
		}
		part.add(context, &rec)
	}
}

// A partReader gathers one part. Until the end its contexts and calls have
// names as written.
type partReader struct {
	header    *callgrind.Part
	contexts  []*Context
	names     []string
	functions []int
	entries   int
	store     slab

	// A new context fills these, and gets copies of just the right size.
	open  *Context
	self  []Cost
	calls []Call
}

func (p *partReader) close() {
	if c := p.open; c != nil {
		p.open, p.self, p.calls = nil, c.Self[:0], c.Calls[:0]
		c.Self, c.Calls = append([]Cost(nil), c.Self...), append([]Call(nil), c.Calls...)
	}
}

func (p *partReader) context(f *callgrind.Function) *Context {
	p.open = &Context{Object: known(f.Object), File: known(f.File), Self: p.self, Calls: p.calls}
	p.contexts, p.names, p.functions = append(p.contexts, p.open), append(p.names, f.Name), append(p.functions, f.Index)
	return p.open
}

func known(name string) string {
	if name == "???" {
		return ""
	}
	return name
}

// recent is how many of a context's latest entries are searched for a place.
// Xdebug writes a block for every call, so the same few places come up for ever.
const recent = 8

func (p *partReader) add(c *Context, rec *callgrind.Record) {
	place := Place{rec.Address, known(rec.File), rec.Line}
	if rec.Callee == nil {
		for i := len(c.Self) - 1; i >= 0 && i >= len(c.Self)-recent; i-- {
			if old := &c.Self[i]; old.Address == place.Address && old.Line == place.Line && old.File == place.File {
				add(old.Values, rec.Costs)
				return
			}
		}
		c.Self = append(makeRoom(c.Self, compactSelf), p.cost(place, rec))
		return
	}
	call := Call{Cost{Place: place}, rec.Callee.Name, known(rec.Callee.File), known(rec.Callee.Object), rec.Calls}
	for i := len(c.Calls) - 1; i >= 0 && i >= len(c.Calls)-recent; i-- {
		if old := &c.Calls[i]; old.Place == place && old.Callee == call.Callee && old.CalleeFile == call.CalleeFile && old.CalleeObject == call.CalleeObject {
			add(old.Values, rec.Costs)
			old.Count += rec.Calls
			return
		}
	}
	call.Cost = p.cost(place, rec)
	c.Calls = append(makeRoom(c.Calls, compactCalls), call)
}

// makeRoom compacts a long list that is full, so that memory follows the
// number of places and not the size of the file.
func makeRoom[T any](list []T, compact func([]T) []T) []T {
	if len(list) < 256 || len(list) < cap(list) {
		return list
	}
	list = compact(list)
	return slices.Grow(list, len(list))
}

func (p *partReader) cost(place Place, rec *callgrind.Record) Cost {
	p.entries++
	values := p.store.take(len(rec.Costs))
	copy(values, rec.Costs)
	return Cost{place, values}
}

func (p *partReader) tree() *Tree {
	p.close()
	t := &Tree{Events: p.header.Events, Contexts: p.contexts}
	hasContext := ContextTest(p.header.Creator, p.names)
	// With one copy of each function's name, later steps find it in the CPU's cache.
	copies := map[string]string{}
	byName := make(map[string]*named, len(p.names))
	own := make([]*named, len(p.names))
	var stack []string
	for i, name := range p.names {
		if stack = append(stack[:0], name); hasContext(name) {
			stack = Split(stack[:0], name)
		}
		for j, function := range stack {
			if stack[j] = copies[function]; stack[j] == "" {
				stack[j], copies[function] = function, function
			}
		}
		p.contexts[i].Stack = slices.Clone(stack)
		if own[i] = byName[name]; own[i] == nil {
			own[i] = &named{leaf: stack[0], depth: len(stack)}
			byName[name] = own[i]
		}
	}
	p.resolveCalls(hasContext, own, byName)
	t.Merge()
	return t
}

// named stands for the contexts that have one name as written.
type named struct {
	leaf   string
	depth  int
	cut    bool
	deeper []*named
}

// resolveCalls takes the callers off callees' names, and finds the contexts
// that are cut: those that are not one frame deeper than a whole caller.
func (p *partReader) resolveCalls(hasContext func(string) bool, own []*named, byName map[string]*named) {
	var cut []*named
	for i, c := range p.contexts {
		caller := own[i]
		for j := range c.Calls {
			call := &c.Calls[j]
			callee := byName[call.Callee]
			if callee == nil {
				if hasContext(call.Callee) {
					call.Callee, _ = Leaf(call.Callee)
				}
				continue
			}
			switch call.Callee = callee.leaf; {
			case callee.depth == caller.depth+1:
				caller.deeper = append(caller.deeper, callee)
			case callee.leaf != caller.leaf || caller.depth == 1:
				cut = append(cut, callee)
			}
		}
	}
	for len(cut) > 0 {
		n := cut[len(cut)-1]
		if cut = cut[:len(cut)-1]; !n.cut {
			n.cut, cut = true, append(cut, n.deeper...)
		}
	}
	for i, c := range p.contexts {
		c.Cut = own[i].cut
	}
}

// ContextTest returns a test of whether quotes in a name may set off callers
// and recursion depths, given the file's creator and its functions' names. Only
// Valgrind writes those. Where the writer is unknown, they must be borne out by
// the other names, so that Haskell's go' and PHP's require::/o'neil.php stay whole.
func ContextTest(creator string, names []string) func(name string) bool {
	if creator != "" {
		valgrind := strings.HasPrefix(creator, "callgrind") || strings.HasPrefix(creator, "valgrind")
		return func(string) bool { return valgrind }
	}
	leaves := make(map[string]bool, len(names))
	for _, name := range names {
		leaf, _ := Leaf(name)
		leaves[leaf] = true
	}
	var stack []string
	return func(name string) bool {
		stack = Split(stack[:0], name)
		return len(stack) == 1 || slices.ContainsFunc(stack[1:], func(caller string) bool { return leaves[caller] })
	}
}

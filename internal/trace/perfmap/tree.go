package perfmap

import (
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/trace/calltree"
)

// Name returns a tree of Callgrind's with the map's functions in place of their addresses, and
// with CPython's plumbing folded. Its total is the same. If the map names nothing in it, it is t itself.
func (m *Map) Name(t *calltree.Tree) *calltree.Tree {
	if m == nil || t == nil {
		return t
	}
	n := namer{objects: objectsOf(t), functions: map[string]Function{}}
	for name, object := range n.objects {
		// Callgrind calls code that is in no file by its address.
		if address, err := hex(name); err == nil && object == "" && strings.HasPrefix(name, "0x") {
			if f, ok := m.Lookup(address); ok {
				n.functions[name] = f
			}
		}
	}
	if len(n.functions) == 0 {
		return t
	}
	n.python = InterpreterIn(t) != ""
	named := &calltree.Tree{Events: t.Events}
	for _, c := range t.Contexts {
		named.Contexts = append(named.Contexts, n.context(c))
	}
	named.Merge()
	return named
}

// objectsOf returns the object of each function of a tree, or "" where that is not known.
func objectsOf(t *calltree.Tree) map[string]string {
	objects := map[string]string{}
	enter := func(name, object string) {
		if objects[name] == "" {
			objects[name] = object
		}
	}
	for _, c := range t.Contexts {
		enter(c.Stack[0], c.Object)
		for _, caller := range c.Stack[1:] {
			enter(caller, "")
		}
		for _, call := range c.Calls {
			enter(call.Callee, call.CalleeObject)
		}
	}
	return objects
}

// A namer rewrites the contexts of one tree.
type namer struct {
	objects   map[string]string   // by Callgrind's name
	functions map[string]Function // likewise
	python    bool
	folder    Folder
}

// fold returns the frames that stay of a stack, and the index in it of the innermost.
func (n *namer) fold(stack []string) (frames []Frame, leaf int) {
	for _, name := range stack {
		if f, ok := n.functions[name]; ok {
			frames = append(frames, Frame{f.Name, Object})
		} else {
			frames = append(frames, Frame{name, n.objects[name]})
		}
	}
	if !n.python {
		return frames, 0
	}
	kept, entry := n.folder.Fold(frames)
	if entry >= 0 {
		frames[entry].Name = Interpreter
	}
	for to, from := range kept {
		frames[to] = frames[from]
	}
	return frames[:len(kept)], kept[0]
}

func (n *namer) context(c *calltree.Context) *calltree.Context {
	frames, leaf := n.fold(c.Stack)
	f := n.functions[c.Stack[leaf]]
	named := &calltree.Context{Object: frames[0].Object, File: f.File, Cut: c.Cut}
	for _, frame := range frames {
		named.Stack = append(named.Stack, frame.Name)
	}
	// A library keeps its own places. Any other function has one, where it is defined.
	own := leaf == 0 && named.Object != Object && !IsInterpreter(named.Object)
	if own {
		named.Object, named.File = c.Object, c.File
	}
	moved := func(cost calltree.Cost) calltree.Cost {
		cost.Values = slices.Clone(cost.Values)
		if !own {
			cost.Place = calltree.Place{File: f.File, Line: f.Line}
		}
		return cost
	}
	for _, cost := range c.Self {
		named.Self = append(named.Self, moved(cost))
	}
	for _, call := range c.Calls {
		callee, leaf := n.fold(append([]string{call.Callee}, c.Stack...))
		if leaf != 0 {
			continue
		}
		if callee[0].Object == Object || IsInterpreter(callee[0].Object) {
			call.CalleeFile, call.CalleeObject = n.functions[call.Callee].File, callee[0].Object
		}
		call.Cost, call.Callee = moved(call.Cost), callee[0].Name
		named.Calls = append(named.Calls, call)
	}
	return named
}

// Named reports whether a tree has functions that a map named. The tree may be nil.
func Named(t *calltree.Tree) bool {
	return t != nil && slices.ContainsFunc(t.Contexts, func(c *calltree.Context) bool { return c.Object == Object })
}

// Charged returns a tree in which each Python function has the cost of the built-in functions
// and operators that it calls, as [Serves] says. A tree without named functions is returned as it is.
func Charged(t *calltree.Tree) *calltree.Tree {
	if !Named(t) {
		return t
	}
	t = t.Clone()
	scripts := map[string]*calltree.Context{}
	for _, c := range t.Contexts {
		if c.Object == Object {
			scripts[c.Stack[0]] = c
		}
	}
	for _, c := range t.Contexts {
		if len(c.Stack) < 2 {
			continue
		}
		if caller := scripts[c.Stack[1]]; caller != nil && Serves(c.Object, caller.Object) {
			c.Stack, c.Object, c.File = c.Stack[1:], caller.Object, caller.File
			for i := range c.Self {
				c.Self[i].Place = calltree.Place{File: caller.File}
			}
		}
	}
	t.Merge()
	return t
}

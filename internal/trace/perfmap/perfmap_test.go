package perfmap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/trace/calltree"
)

func TestLookup(t *testing.T) {
	m := Parse("1000 100 early\nnonsense\n0x1080 10 JS:*parse /src/a b.js:12:3\n2000 8 py::_find:<frozen importlib._bootstrap>\n" +
		"2020 8 py::f.<locals>.<lambda>:/no/a:b/pkg/__init__.py\n2040 8 py::_loop:/kit/attrib.py\n3000 8 cut sho")
	for address, want := range map[uint64]Function{
		0xfff: {}, 0x1000: {Name: "early"}, 0x1085: {"JS:*parse", "/src/a b.js", 12}, 0x10ff: {Name: "early"}, 0x1100: {},
		0x2005: {Name: "importlib._bootstrap._find"}, 0x2020: {"pkg.f.<lambda>", "/no/a:b/pkg/__init__.py", 0},
		0x2040: {Name: "attrib._loop"}, 0x3000: {},
	} {
		if got, ok := m.Lookup(address); got != want || ok != (want != Function{}) {
			t.Errorf("at %#x: %v, %t; want %v", address, got, ok, want)
		}
	}
}

const source = `"""A docstring with
def decoy(): ("""
class Shop:
    @property
    def size(self): return 1
    @size.setter
    def size(self, n): pass
# def comment(
    async def sell(
self, text="it's \" (",
    ):
        def inner(): pass
        return sum(x for x in [y for y in text])
@overload
def größe(a: int): ...
def größe(a):
    f = lambda: 1
    g = \
lambda: 2
from typing import overload
def plain(): pass
@t.overload
def aliased(a: int): ...
def aliased(a): pass
`

func TestDefinitions(t *testing.T) {
	found := findDefinitions(source)
	for name, want := range map[string]int{
		"decoy": 0, "Shop": 3, "Shop.size": 0, "Shop.sell": 9, "Shop.sell.inner": 12, "Shop.sell.<genexpr>": 13,
		"größe": 16, "größe.<lambda>": 16, "<module>": 0, "plain": 21, "aliased": 24,
	} {
		if got := found.line(name); got != want {
			t.Errorf("%s is at line %d, want %d", name, got, want)
		}
	}
}

const python = "/usr/lib/libpython3.12.so.1.0"

// In these stacks the outermost frame is first. A frame is the interpreter's, unless it says otherwise.
func TestFold(t *testing.T) {
	objects := map[string]string{"py": Object, "c": "/lib/libc.so.6", "ext": "/site/_ext.so", "stub": ""}
	for stack, want := range map[string]string{
		"py:f _PyEval_EvalFrameDefault PyObject_Vectorcall py_trampoline_evaluator py:g _PyEval_EvalFrameDefault": "f g",
		"py:f PySequence_Contains list_contains PyObject_RichCompare c:memcmp":                                    "f list_contains",
		"py:f _PyLong_Add allocate_from_new_pool c:malloc":                                                        "f",
		"py:f 0x1234 stub:0x99 c:memcpy":                                                                          "f",
		"py:f cfunction_vectorcall_O builtin_sorted list_sort_impl py:key":                                        "f builtin_sorted key",
		"py:f PyNumber_Add ext:array_add ext:loop c:memcpy":                                                       "f array_add loop memcpy",
		"py:f ext:parse PyList_New _PyObject_Malloc":                                                              "f parse PyList_New",
		"c:start main Py_RunMain c:read":                                                                          "start [interpreter]",
		"c:start main Py_RunMain py:f":                                                                            "start [interpreter] f",
	} {
		var frames []Frame
		for _, word := range slices.Backward(strings.Fields(stack)) {
			frame := Frame{word, python}
			if object, name, ok := strings.Cut(word, ":"); ok {
				frame = Frame{name, objects[object]}
			}
			frames = append(frames, frame)
		}
		kept, entry := new(Folder).Fold(frames)
		if entry >= 0 {
			frames[entry].Name = Interpreter
		}
		var got []string
		for _, i := range slices.Backward(kept) {
			got = append(got, frames[i].Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\nfolds to %q, want %q", stack, got, want)
		}
	}
}

func TestNameKeepsEveryInstruction(t *testing.T) {
	file := filepath.Join(t.TempDir(), "m.py")
	if err := os.WriteFile(file, []byte("def f():\n    g()\ndef g(): pass\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	context := func(object string, self int64, stack ...string) *calltree.Context {
		return &calltree.Context{Stack: stack, Object: object, Self: []calltree.Cost{{Place: calltree.Place{Address: 7}, Values: []int64{self}}}}
	}
	const eval = "_PyEval_EvalFrameDefault"
	tree := &calltree.Tree{Events: []string{"Ir"}, Contexts: []*calltree.Context{
		context("", 1, "0x10"),
		context(python, 20, eval, "0x10"),
		context("", 300, "0x20", eval, "0x10"),
		context(python, 4000, "list_contains", "0x20", eval, "0x10"),
		context(python, 50000, "long_richcompare", "list_contains", "0x20", eval, "0x10"),
	}}
	tree.Contexts[1].Calls = []calltree.Call{{Cost: calltree.Cost{Values: []int64{54300}}, Callee: "0x20", Count: 3}}
	before := fmt.Sprint(tree.Functions(calltree.Options{}))

	named := Parse("10 8 py::f:" + file + "\n20 8 py::g:" + file + "\n").Name(tree)
	if got, want := fmt.Sprint(named.Functions(calltree.Options{})), "[{list_contains 54000 0} {m.g 300 3} {m.f 21 0}]"; got != want {
		t.Errorf("named: %s, want %s", got, want)
	}
	if got, want := fmt.Sprint(Charged(named).Functions(calltree.Options{})), "[{m.g 54300 3} {m.f 21 0}]"; got != want {
		t.Errorf("charged: %s, want %s", got, want)
	}
	if at := named.Contexts[1].Self[0].Place; at != (calltree.Place{File: file, Line: 3}) {
		t.Errorf("g is at %v", at)
	}
	if after := fmt.Sprint(tree.Functions(calltree.Options{})); after != before || Parse("90 8 other\n").Name(tree) != tree {
		t.Errorf("the tree changed from %s to %s, or a map that names nothing made a new one", before, after)
	}
}

func TestTooOld(t *testing.T) {
	for object, want := range map[string]bool{
		"/usr/bin/python3.11": true, "/lib/libpython3.9.so.1.0": true, "python2.7": true, python: false, "python3.14t": false, ".venv/bin/python": false,
	} {
		if _, old := TooOld(object); old != want || !IsInterpreter(object) {
			t.Errorf("%s: old is %t", object, old)
		}
	}
	if IsInterpreter("/lib/python3.12/_json.cpython-312-x86_64-linux-gnu.so") {
		t.Error("an extension is taken for the interpreter")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("10 8 JS:f /a.js:1:2\nffffffffffffffff ffffffffffffffff x\n", uint64(0x12))
	f.Fuzz(func(t *testing.T, text string, address uint64) {
		// A Python function's file would be read.
		m := Parse(strings.ReplaceAll(text, "py::", "js::"))
		holds := slices.ContainsFunc(m.entries, func(e entry) bool { return e.start <= address && address-e.start < e.size })
		if function, ok := m.Lookup(address); ok != holds || ok && function.Name == "" {
			t.Errorf("at %#x: %v, %t", address, function, ok)
		}
	})
}

func FuzzDefinitions(f *testing.F) {
	f.Add(source)
	f.Fuzz(func(t *testing.T, text string) {
		found := findDefinitions(text)
		for name := range found {
			if line := found.line(name); line < 0 || line > strings.Count(text, "\n")+1 {
				t.Errorf("%s is at line %d", name, line)
			}
		}
	})
}

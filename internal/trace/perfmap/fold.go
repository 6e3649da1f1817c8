package perfmap

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Interpreter stands for all that CPython does outside any Python function, such as starting and ending.
const Interpreter = "[interpreter]"

// A Frame is one function of a stack.
type Frame struct{ Name, Object string }

// A kind is what a frame is to a reader of Python.
type kind int

const (
	script       kind = iota // a function that a map names
	native                   // an extension, or any other library
	system                   // the C library
	dispatch                 // the interpreter on its way to a function, or code without a name
	housekeeping             // the interpreter at work on objects, as in adding or freeing them
	builtin                  // a function or an operator of the interpreter's, such as builtin_sorted or list_contains
)

var (
	systemObject = regexp.MustCompile(`^(lib[cm][.-]|libpthread|ld-)`)
	dispatchName = regexp.MustCompile(`(?i)vectorcall|^(_?Py(Eval|Number|Sequence|Mapping|Iter)_|_?PyObject_(Call|MakeTp|Fast|RichCompare|[GS]etItem|Str|Repr)|` +
		`_TAIL_CALL_|py_trampoline|cfunction_|method_|slot_|wrap|type_call|gen_|binary_i?op|do_richcompare|property_descr|0x|\[)`)
	housekeepingName = regexp.MustCompile(`^_?Py|alloc|free|clear|initialize_locals|lookup|insertdict|specialize|_next\b|iternext|_iter\b`)
)

func kindOf(f Frame) kind {
	switch {
	case f.Object == Object:
		return script
	case f.Object == "" && strings.HasPrefix(f.Name, "0x"):
		// It is a stub on the way to a library, or a function that a forked child's map lacks.
		return dispatch
	case systemObject.MatchString(path.Base(f.Object)):
		return system
	case !IsInterpreter(f.Object):
		return native
	case dispatchName.MatchString(f.Name):
		return dispatch
	case housekeepingName.MatchString(f.Name):
		return housekeeping
	}
	return builtin
}

// A Folder takes CPython's plumbing out of stacks. The zero Folder is ready for use.
type Folder struct{ kinds map[Frame]kind }

// Fold returns the indices of the frames that stay, of a stack whose leaf is first. They are Python's functions,
// native libraries, and the interpreter's first function beneath either. Its other work belongs to the
// caller. Where a stack enters the interpreter outside any Python function, the frame there stands for [Interpreter],
// and its index is entry. Otherwise entry is -1.
func (f *Folder) Fold(stack []Frame) (kept []int, entry int) {
	entry = -1
	last, inPython := native, false
	for i, frame := range slices.Backward(stack) {
		k := f.kindOf(frame)
		switch {
		case !inPython && IsInterpreter(frame.Object):
			entry, k = i, builtin
		case k == script || k == native:
		case k == dispatch && inPython:
			continue
		case last == housekeeping || last == builtin:
			continue
		case last == script && k != builtin:
			last = housekeeping
			continue
		}
		kept, last = append(kept, i), k
		inPython = inPython || k == script || entry >= 0
	}
	slices.Reverse(kept)
	return kept, entry
}

func (f *Folder) kindOf(frame Frame) kind {
	k, known := f.kinds[frame]
	if !known {
		if f.kinds == nil {
			f.kinds = map[Frame]kind{}
		}
		k = kindOf(frame)
		f.kinds[frame] = k
	}
	return k
}

// Serves reports whether a function is the interpreter's own, at work for the Python function
// that called it. Its cost is that function's, wherever a table is to name the cause of a change.
func Serves(object, callerObject string) bool { return callerObject == Object && IsInterpreter(object) }

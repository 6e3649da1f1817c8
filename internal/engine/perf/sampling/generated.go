package sampling

import (
	"slices"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// generated returns the function that holds a frame, if its runtime's perf map names it.
// perf gives such a frame the map for its object, and its address for its offset.
func (s *Symbolizer) generated(f Frame) (perfmap.Function, bool) {
	m, known := s.maps[f.Object]
	if !known {
		if pid, ok := perfmap.Process(f.Object); ok {
			m = perfmap.Read(pid)
		}
		s.maps[f.Object] = m
	}
	return m.Lookup(f.Offset)
}

// A locator gives stacks the locations of a profile.
type locator struct {
	builder *calltree.Builder
	names   *Symbolizer
	folder  perfmap.Folder
	found   map[Frame]located
}

func newLocator(b *calltree.Builder, cache *symbols.Cache) *locator {
	return &locator{builder: b, names: NewSymbolizer(cache), found: map[Frame]located{}}
}

type located struct {
	perfmap.Frame
	function perfmap.Function // if a map names it
	address  uint64
}

func (l *locator) find(f Frame) located {
	at, known := l.found[f]
	if known {
		return at
	}
	if function, ok := l.names.generated(f); ok {
		at = located{Frame: perfmap.Frame{Name: function.Name, Object: perfmap.Object}, function: function}
	} else {
		at.Object = f.Object
		at.Name, at.address = l.names.Function(f)
	}
	l.found[f] = at
	return at
}

func (l *locator) isGenerated(f Frame) bool {
	_, isMap := perfmap.Process(f.Object)
	return isMap && l.find(f).Object == perfmap.Object
}

func (l *locator) anyGenerated(r *Recording) bool {
	return slices.ContainsFunc(r.Stacks, func(s Stack) bool { return slices.ContainsFunc(s.Frames, l.isGenerated) })
}

// fold takes CPython's plumbing out of a stack.
func (l *locator) fold(stack []Frame) (folded []located) {
	var frames []perfmap.Frame
	for _, f := range stack {
		frames = append(frames, l.find(f).Frame)
	}
	// Python's generated code has no tables to unwind by, so anything above it is a guess.
	if first := slices.IndexFunc(stack, l.isGenerated); first >= 0 {
		frames = frames[:first+1]
	}
	kept, entry := l.folder.Fold(frames)
	for _, i := range kept {
		at := l.find(stack[i])
		if i == entry {
			at.Name = perfmap.Interpreter
		}
		if perfmap.IsInterpreter(at.Object) {
			at.address = 0
		}
		folded = append(folded, at)
	}
	return folded
}

// locations returns a stack's locations, with at most depth callers. named says that its process named its functions.
func (l *locator) locations(stack []Frame, depth int, named bool) (locations []*profile.Location) {
	var frames []located
	if named && slices.ContainsFunc(stack, func(f Frame) bool { return perfmap.IsInterpreter(f.Object) }) {
		frames = l.fold(stack)
	} else {
		for _, f := range stack {
			frames = append(frames, l.find(f))
		}
	}
	if len(frames) == 0 {
		frames = append(frames, l.find(Mark(Unknown)))
	} else if len(frames) > depth+1 {
		frames = append(frames[:depth+1], l.find(Mark(calltree.Truncated)))
	}
	for _, at := range frames {
		place := calltree.Place{Address: at.address, File: at.function.File, Line: at.function.Line}
		locations = append(locations, l.builder.LocationAt(at.Name, at.Object, place))
	}
	return locations
}

// PythonNotes says what the recording's samples of Python lack, if it has any.
func (r *Recording) PythonNotes() []string {
	for _, stack := range r.Stacks {
		at := slices.IndexFunc(stack.Frames, func(f Frame) bool { return perfmap.IsInterpreter(f.Object) })
		if at < 0 {
			continue
		}
		if note, old := perfmap.TooOld(stack.Frames[at].Object); old {
			return []string{note}
		}
		if newLocator(nil, &symbols.Cache{}).anyGenerated(r) {
			return []string{"a sample has the Python function that was running but not its callers, which perf cannot unwind to. Naming makes each Python call slower"}
		}
		break
	}
	return nil
}

package symbols

import (
	"cmp"
	"debug/dwarf"
	"math"
	"path"
	"slices"
	"sort"
)

// debugInfo is an index of compilation units, each read when first needed.
type debugInfo struct {
	data    *dwarf.Data
	units   []span[*unit]
	origins map[dwarf.Offset]origin
}

// A span gives a value to the addresses from low up to high.
type span[T any] struct {
	low, high uint64
	value     T
}

func sortSpans[T any](spans []span[T]) {
	slices.SortStableFunc(spans, func(a, b span[T]) int { return cmp.Compare(a.low, b.low) })
}

func find[T any](spans []span[T], address uint64) (value T, ok bool) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].low > address }) - 1
	if i < 0 || address >= spans[i].high {
		return value, false
	}
	return spans[i].value, true
}

type unit struct {
	entry     *dwarf.Entry
	end       dwarf.Offset // where the next unit starts
	language  int64
	read      bool
	dir       string
	files     []*dwarf.LineFile
	lines     []span[position]
	functions []span[*scope]
}

type position struct {
	file *dwarf.LineFile
	line int
}

// A scope is a function, or a copy of one inlined at call.
type scope struct {
	offset  dwarf.Offset
	ranges  [][2]uint64
	call    position
	start   uint64 // of a function: its first address
	read    bool   // of a function: whether inlined is filled
	inlined []*scope
}

func readDebugInfo(m *image) *debugInfo {
	sections := m.dwarf()
	data, err := dwarf.New(sections["abbrev"], nil, nil, sections["info"], sections["line"], nil, sections["ranges"], sections["str"])
	if err != nil {
		return &debugInfo{}
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		_ = data.AddSection(".debug_"+name, sections[name])
	}
	d := &debugInfo{data: data, origins: map[dwarf.Offset]origin{}}
	previous := &unit{}
	for r := data.Reader(); ; r.SkipChildren() {
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		u := &unit{entry: entry, end: math.MaxUint32}
		u.language, _ = entry.Val(dwarf.AttrLanguage).(int64)
		previous.end, previous = entry.Offset, u
		for _, at := range d.ranges(entry) {
			d.units = append(d.units, span[*unit]{at[0], at[1], u})
		}
	}
	sortSpans(d.units)
	return d
}

// ranges leaves out code that the linker dropped, which it moves to address 0 or 1.
func (d *debugInfo) ranges(entry *dwarf.Entry) [][2]uint64 {
	ranges, _ := d.data.Ranges(entry)
	return slices.DeleteFunc(ranges, func(r [2]uint64) bool { return r[0] <= 1 || r[1] <= r[0] })
}

func (d *debugInfo) frames(address uint64) []Frame {
	u, ok := find(d.units, address)
	if !ok {
		return nil
	}
	if !u.read {
		u.read = true
		d.readLines(u)
		d.readFunctions(u)
	}
	at, hasLine := find(u.lines, address)
	s, ok := find(u.functions, address)
	if !ok {
		if !hasLine {
			return nil
		}
		return []Frame{u.frame("", at)}
	}
	if !s.read {
		s.read = true
		r := d.data.Reader()
		r.Seek(s.offset)
		if entry, _ := r.Next(); entry != nil && entry.Children {
			d.readInlined(r, u, s)
		}
	}
	var frames []Frame
	for inner := s.inlinedAt(address); inner != nil; s, inner = inner, inner.inlinedAt(address) {
		frames = append(frames, d.frameIn(u, s, inner.call))
	}
	frames = append(frames, d.frameIn(u, s, at))
	slices.Reverse(frames)
	return frames
}

func (s *scope) inlinedAt(address uint64) *scope {
	for _, inner := range s.inlined {
		for _, r := range inner.ranges {
			if r[0] <= address && address < r[1] {
				return inner
			}
		}
	}
	return nil
}

func (u *unit) frame(function string, at position) Frame {
	if at.file == nil {
		return Frame{Function: function}
	}
	// debug/dwarf leaves DWARF 5's directories relative to the unit's.
	name := at.file.Name
	if !path.IsAbs(name) && path.IsAbs(u.dir) {
		name = path.Join(u.dir, name)
	}
	return Frame{Function: function, File: path.Clean(name), Line: at.line}
}

func (d *debugInfo) readLines(u *unit) {
	u.dir, _ = u.entry.Val(dwarf.AttrCompDir).(string)
	r, err := d.data.LineReader(u.entry)
	if r == nil || err != nil {
		return
	}
	var row, last dwarf.LineEntry
	last.EndSequence = true
	dropped := false
	for r.Next(&row) == nil {
		if last.EndSequence {
			dropped = row.Address <= 1
		} else if !dropped && row.Address > last.Address {
			u.lines = append(u.lines, span[position]{last.Address, row.Address, position{last.File, last.Line}})
		}
		last = row
	}
	u.files = r.Files()
	sortSpans(u.lines)
}

// flatLanguages have all their functions at the top of a unit: C89, C, C99,
// Go, C11 and C17.
var flatLanguages = []int64{0x01, 0x02, 0x0c, 0x16, 0x1d, 0x2c}

func (d *debugInfo) readFunctions(u *unit) {
	r := d.data.Reader()
	r.Seek(u.entry.Offset)
	flat := slices.Contains(flatLanguages, u.language)
	for depth := 0; ; {
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		if entry.Tag == dwarf.TagSubprogram {
			s := &scope{offset: entry.Offset}
			for _, at := range d.ranges(entry) {
				s.start = cmp.Or(s.start, at[0])
				u.functions = append(u.functions, span[*scope]{at[0], at[1], s})
			}
		}
		switch {
		case entry.Tag == 0:
			depth--
		case flat && depth > 0 || entry.Tag == dwarf.TagInlinedSubroutine || entry.Tag == dwarf.TagEnumerationType:
			// Anything else may hold a function: a namespace, a class, or a
			// function with a lambda.
			r.SkipChildren()
		case entry.Children:
			depth++
		}
		if depth <= 0 {
			break
		}
	}
	sortSpans(u.functions)
}

// readInlined adds to s the inlined calls among the children at which r stands.
func (d *debugInfo) readInlined(r *dwarf.Reader, u *unit, s *scope) {
	for {
		entry, err := r.Next()
		if entry == nil || err != nil || entry.Tag == 0 {
			return
		}
		into := s
		switch entry.Tag {
		case dwarf.TagInlinedSubroutine:
			into = &scope{offset: entry.Offset, ranges: d.ranges(entry)}
			if i, ok := entry.Val(dwarf.AttrCallFile).(int64); ok && i >= 0 && i < int64(len(u.files)) {
				line, _ := entry.Val(dwarf.AttrCallLine).(int64)
				into.call = position{u.files[i], int(line)}
			}
			s.inlined = append(s.inlined, into)
		case dwarf.TagLexDwarfBlock, dwarf.TagTryDwarfBlock, dwarf.TagCatchDwarfBlock:
		default:
			r.SkipChildren()
			continue
		}
		if entry.Children {
			d.readInlined(r, u, into)
		}
	}
}

package symbols

import (
	"cmp"
	"debug/dwarf"
)

// attrMIPSLinkageName is the linkage name before DWARF 4.
const attrMIPSLinkageName dwarf.Attr = 0x2007

// In these languages a function's name holds its package.
const (
	languageGo   = 0x16
	languageRust = 0x1c
)

// An origin is what DWARF says of a function as the source has it.
type origin struct {
	name     string
	home     string
	line     int
	declared bool // An entry names its file, though perhaps in another unit, so that home is empty.
}

// frameIn returns the frame of a position in a scope.
func (d *debugInfo) frameIn(u *unit, s *scope, at position) Frame {
	o, known := d.origins[s.offset]
	if !known {
		o = d.readOrigin(u, s.offset)
		d.origins[s.offset] = o
	}
	frame := u.frame(o.name, at)
	if at.line == 0 && o.home != "" {
		frame.Declared = Position{o.home, o.line}
	}
	switch {
	case u.language == languageGo || u.language == languageRust:
	case o.declared:
		frame.Home = o.home
	case s.start != 0:
		// Clang's line tables say nothing of declarations.
		first, _ := find(u.lines, s.start)
		if inner := s.inlinedAt(s.start); inner != nil {
			first = inner.call
		}
		frame.Home = u.frame("", first).File
	case at.line != 0:
		frame.Home = frame.File
	}
	return frame
}

// readOrigin follows an entry's origin and declaration to its fullest name.
func (d *debugInfo) readOrigin(u *unit, offset dwarf.Offset) (o origin) {
	r := d.data.Reader()
	linked := false
	// The bound is for damaged files, in which references can form a loop.
	for range 8 {
		r.Seek(offset)
		entry, _ := r.Next()
		if entry == nil {
			break
		}
		if file, ok := entry.Val(dwarf.AttrDeclFile).(int64); ok && !o.declared {
			line, _ := entry.Val(dwarf.AttrDeclLine).(int64)
			o.declared, o.line = true, int(line)
			if offset > u.entry.Offset && offset < u.end && file >= 0 && file < int64(len(u.files)) {
				o.home = u.frame("", position{file: u.files[file]}).File
			}
		}
		// In C a linkage name is an alias, such as glibc's __GI_ ones.
		if linkage, _ := cmp.Or(entry.Val(dwarf.AttrLinkageName), entry.Val(attrMIPSLinkageName)).(string); IsMangled(linkage) && !linked {
			o.name, linked = Demangle(linkage), true
		}
		if linked && o.declared {
			break
		}
		if o.name == "" {
			o.name, _ = entry.Val(dwarf.AttrName).(string)
		}
		next, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		offset = next
	}
	return o
}

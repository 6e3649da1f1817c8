package symbols

import "debug/dwarf"

// A Code is one stretch of an object's instructions, by its first address and its line.
type Code struct {
	Address uint64
	File    string
	Line    int
}

// CodeIn returns the object's code from the files that want accepts. It asks
// about each file once for each compilation unit.
func (o *Object) CodeIn(want func(file string) bool) (found []Code) {
	if !o.HasDWARF() {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	info := o.info()
	seen := map[*unit]bool{}
	for _, span := range info.units {
		u := span.value
		if seen[u] {
			continue
		}
		seen[u] = true
		// Asking about any address of a unit has it read.
		info.frames(span.low)
		wanted := map[*dwarf.LineFile]bool{}
		for _, row := range u.lines {
			if _, asked := wanted[row.value.file]; !asked {
				wanted[row.value.file] = want(u.frame("", row.value).File)
			}
			if wanted[row.value.file] && row.value.line > 0 {
				found = append(found, Code{row.low, u.frame("", row.value).File, row.value.line})
			}
		}
	}
	return found
}

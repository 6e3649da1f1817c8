package symbols

import (
	"debug/elf"
	"debug/gosym"
	"strings"
)

// readGoTable returns the table of functions and lines that a Go program keeps
// for its tracebacks, even when it is stripped. It is nil if there is none to trust.
func (o *Object) readGoTable() *gosym.Table {
	data, text := o.main.bytes(o.main.Section(".gopclntab")), o.main.Section(".text")
	if data == nil || text == nil {
		return nil
	}
	table, err := gosym.NewTable(nil, gosym.NewLineTable(data, text.Addr))
	if err != nil {
		return nil
	}
	// A C linker puts other code first, which shifts all the table's addresses.
	entry := table.PCToFunc(o.main.Entry)
	if entry == nil || entry.Entry != o.main.Entry || !strings.HasPrefix(entry.Name, "_rt0_") {
		return nil
	}
	return table
}

// GoTable returns the table of a Go program that has no DWARF, or nil.
func (o *Object) GoTable() *gosym.Table {
	if o == nil || o.HasDWARF() {
		return nil
	}
	return o.goTable()
}

// IsStripped reports whether the object lacks a symbol table of its own.
func (o *Object) IsStripped() bool { return o.main.Section(".symtab") == nil }

func (o *Object) goSymbols() (symbols []elf.Symbol) {
	table := o.GoTable()
	if table == nil {
		return nil
	}
	for _, f := range table.Funcs {
		symbols = append(symbols, elf.Symbol{Name: f.Name, Info: byte(elf.STT_FUNC), Section: elf.SHN_ABS, Value: f.Entry, Size: f.End - f.Entry})
	}
	return symbols
}

package symbols

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
)

// Machine returns the processor that the object is for.
func (o *Object) Machine() elf.Machine { return o.main.Machine }

// IsGo reports whether Go's linker made the object.
func (o *Object) IsGo() bool { return o.main.Section(".go.buildinfo") != nil }

// ID tells one build of an object from another: by its build id, or else by its code.
func (o *Object) ID() string {
	if id := o.main.buildID(); id != "" {
		return id
	}
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(o.main.bytes(o.main.Section(".text"))))
}

// Text returns where the object's instructions lie, as a loader would map them:
// from the start of a page. The offset is that of start in the file.
func (o *Object) Text() (start, limit, offset uint64) {
	for _, p := range o.main.Progs {
		if p.Type != elf.PT_LOAD || p.Flags&elf.PF_X == 0 {
			continue
		}
		if limit == 0 {
			before := p.Vaddr % max(p.Align, 1)
			start, offset = p.Vaddr-before, p.Off-before
		}
		limit = p.Vaddr + p.Memsz
	}
	return start, limit, offset
}

// Code returns the object's bytes from an address to the end of its segment, or nil.
func (o *Object) Code(address uint64) []byte {
	if o == nil {
		return nil
	}
	for _, p := range o.main.Progs {
		size := uint64(len(o.main.data))
		whole := p.Off <= size && p.Filesz <= size-p.Off
		if p.Type == elf.PT_LOAD && whole && address >= p.Vaddr && address-p.Vaddr < p.Filesz {
			return o.main.data[p.Off+address-p.Vaddr : p.Off+p.Filesz]
		}
	}
	return nil
}

// Slots returns the functions whose addresses the loader writes into the object,
// by the addresses that it writes to. Calls to libraries go through these.
func (o *Object) Slots() map[uint64]string {
	slots := map[uint64]string{}
	imported, _ := o.main.DynamicSymbols()
	for _, section := range o.main.Sections {
		if section.Type != elf.SHT_RELA || o.main.Class != elf.ELFCLASS64 { //nolint:misspell // ELF names it so.
			continue
		}
		size := binary.Size(elf.Rela64{})
		for entry := range slices.Chunk(o.main.bytes(section), size) {
			if len(entry) < size {
				break
			}
			word := o.main.ByteOrder.Uint64
			slot, symbol, addend := word(entry), int(elf.R_SYM64(word(entry[8:]))), word(entry[16:])
			if symbol > 0 && symbol <= len(imported) {
				// DynamicSymbols leaves out the table's first entry, which is empty.
				slots[slot] = Demangle(imported[symbol-1].Name)
			} else if start, _ := o.Span(addend); start == addend && start != 0 {
				slots[slot] = o.Symbol(addend)
			}
		}
	}
	return slots
}

package symbols

import (
	"debug/elf"
	"encoding/binary"
	"strings"
)

// Unreferenced returns those of some addresses that lie in functions which nothing
// can call: no instruction, pointer, relocation or exported symbol names their start.
// Bytes that only look like a reference count as one, so it may return too few.
// It returns none for Go, whose tables name every function, or for other processors than amd64.
func (o *Object) Unreferenced(addresses []uint64) map[uint64]bool {
	if o == nil || len(addresses) == 0 || o.Machine() != elf.EM_X86_64 || o.IsGo() {
		return nil
	}
	// The key is the low half of a function's start, which is all that a short pointer has.
	unnamed := map[uint32]bool{}
	for _, address := range addresses {
		symbol := o.symbolAt(address)
		// A function's cold part is entered in the middle.
		if symbol.Name != "" && !strings.Contains(symbol.Name, ".cold") && symbol.Value != o.main.Entry {
			unnamed[uint32(symbol.Value)] = true
		}
	}
	name := func(target uint32) { delete(unnamed, target) }
	for _, section := range o.main.Sections {
		// The unwinder's tables name every function, and call none.
		unwinding := strings.HasPrefix(section.Name, ".eh_frame") || section.Name == ".sframe"
		if section.Flags&elf.SHF_ALLOC == 0 || section.Type == elf.SHT_NOBITS || unwinding {
			continue
		}
		if section.Flags&elf.SHF_EXECINSTR != 0 {
			eachTargetInCode(o.main.bytes(section), uint32(section.Addr), name)
		} else {
			eachTargetInData(o.main.bytes(section), uint32(section.Addr), name)
		}
	}
	found := map[uint64]bool{}
	for _, address := range addresses {
		if start, _ := o.Span(address); unnamed[uint32(start)] {
			found[address] = true
		}
	}
	return found
}

// eachTargetInCode visits every address that amd64 code may name, wherever its instructions begin.
func eachTargetInCode(code []byte, base uint32, visit func(uint32)) {
	for i := 1; i < len(code); i++ {
		op, at := code[i-1], base+uint32(i)
		if shortJump := op == 0xeb || op&0xf0 == 0x70; shortJump {
			visit(at + 1 + uint32(int8(code[i])))
		}
		if i+4 > len(code) {
			continue
		}
		operand := binary.LittleEndian.Uint32(code[i:])
		visit(operand)
		callOrJump := op == 0xe8 || op == 0xe9 || op&0xf0 == 0x80
		fromRIP := op&0xc7 == 0x05
		if callOrJump || fromRIP {
			visit(at + 4 + operand)
		}
	}
}

// eachTargetInData visits every address that data may hold, whole or as a distance from its own place.
func eachTargetInData(data []byte, base uint32, visit func(uint32)) {
	for i := 0; i+4 <= len(data); i++ {
		word := binary.LittleEndian.Uint32(data[i:])
		visit(word)
		if at := base + uint32(i); at%4 == 0 {
			visit(at + word)
		}
	}
}

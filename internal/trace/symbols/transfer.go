package symbols

import (
	"debug/elf"
	"encoding/binary"
)

// A Transfer is how an instruction passes control on.
type Transfer int

// The kinds of Transfer.
const (
	Unreadable Transfer = iota
	Other               // a conditional jump, or none
	Calls
	Jumps
	Returns
)

// Transfer says what the instruction at an address does.
func (o *Object) Transfer(address uint64) Transfer {
	code := o.Code(address)
	if address == 0 || code == nil {
		return Unreadable
	}
	var start [4]byte
	copy(start[:], code)
	return classify(o.main.Machine, start)
}

// JumpTarget returns where the instruction at an address always jumps to, or 0.
func (o *Object) JumpTarget(address uint64) uint64 {
	var code [5]byte
	copy(code[:], o.Code(address))
	switch word := binary.LittleEndian.Uint32(code[:]); {
	case o.main.Machine == elf.EM_X86_64 && code[0] == 0xe9:
		return address + 5 + uint64(int32(binary.LittleEndian.Uint32(code[1:])))
	case o.main.Machine == elf.EM_X86_64 && code[0] == 0xeb:
		return address + 2 + uint64(int8(code[1]))
	case o.main.Machine == elf.EM_AARCH64 && word>>26 == 0b000101:
		// The low 26 bits are a signed number of words.
		return address + uint64(int32(word<<6)>>4)
	}
	return 0
}

// classify goes by the first bytes of an instruction.
func classify(machine elf.Machine, start [4]byte) Transfer {
	switch machine {
	case elf.EM_X86_64:
		op := start[:]
		// Linkers pad a call with the first of these prefixes. The others guard indirect branches.
		if op[0] == 0x67 || op[0] == 0xf2 || op[0] == 0x3e {
			op = op[1:]
		}
		// A REX prefix only chooses a higher register.
		if op[0]&0xf0 == 0x40 {
			op = op[1:]
		}
		switch {
		case op[0] == 0xe8, op[0] == 0xff && op[1]>>3&7 == 2:
			return Calls
		case op[0] == 0xe9, op[0] == 0xeb, op[0] == 0xff && op[1]>>3&7 == 4:
			return Jumps
		case op[0] == 0xc3:
			return Returns
		}
	case elf.EM_AARCH64:
		const register = 0x1f << 5
		switch word := binary.LittleEndian.Uint32(start[:]); {
		case word>>26 == 0b100101, word&^register == 0xd63f0000:
			return Calls
		case word>>26 == 0b000101, word&^register == 0xd61f0000:
			return Jumps
		case word&^register == 0xd65f0000:
			return Returns
		}
	default:
		return Unreadable
	}
	return Other
}

package record

import (
	"debug/elf"
	"encoding/binary"
)

// A transfer is how an instruction passes control on.
type transfer int

const (
	other transfer = iota
	calls
	jumps
	returns
)

// code reads the instructions of a program.
type code struct {
	file *elf.File // nil if it cannot be read
	seen map[uint64]transfer
}

func openCode(path string) *code {
	file, _ := elf.Open(path)
	return &code{file, map[uint64]transfer{}}
}

func (c *code) close() {
	if c.file != nil {
		c.file.Close()
	}
}

func (c *code) transfer(address uint64) transfer {
	kind, ok := c.seen[address]
	if ok || c.file == nil {
		return kind
	}
	for _, p := range c.file.Progs {
		if p.Type == elf.PT_LOAD && address >= p.Vaddr && address-p.Vaddr < p.Filesz {
			var start [4]byte
			_, _ = p.ReadAt(start[:], int64(address-p.Vaddr))
			kind = classify(c.file.Machine, start)
		}
	}
	c.seen[address] = kind
	return kind
}

// classify goes by the first bytes of an instruction.
func classify(machine elf.Machine, start [4]byte) transfer {
	switch machine {
	case elf.EM_X86_64:
		op := start[:]
		// A REX prefix only chooses a higher register.
		if op[0]&0xf0 == 0x40 {
			op = op[1:]
		}
		switch {
		case op[0] == 0xe8, op[0] == 0xff && op[1]>>3&7 == 2:
			return calls
		case op[0] == 0xe9, op[0] == 0xeb, op[0] == 0xff && op[1]>>3&7 == 4:
			return jumps
		case op[0] == 0xc3:
			return returns
		}
	case elf.EM_AARCH64:
		const register = 0x1f << 5
		switch word := binary.LittleEndian.Uint32(start[:]); {
		case word>>26 == 0b100101, word&^register == 0xd63f0000:
			return calls
		case word>>26 == 0b000101, word&^register == 0xd61f0000:
			return jumps
		case word&^register == 0xd65f0000:
			return returns
		}
	}
	return other
}

package record

import (
	"debug/elf"
	"testing"
)

// The bytes are what GNU as gives.
func TestClassify(t *testing.T) {
	for text, test := range map[string]struct {
		machine elf.Machine
		start   [4]byte
		want    transfer
	}{
		"call f":      {elf.EM_X86_64, [4]byte{0xe8}, calls},
		"call *%r12":  {elf.EM_X86_64, [4]byte{0x41, 0xff, 0xd4}, calls},
		"jmp f":       {elf.EM_X86_64, [4]byte{0xe9}, jumps},
		"jmp *%rbx":   {elf.EM_X86_64, [4]byte{0xff, 0xe3}, jumps},
		"incl (%rax)": {elf.EM_X86_64, [4]byte{0xff, 0x00}, other},
		"retq":        {elf.EM_X86_64, [4]byte{0xc3}, returns},
		"bl .":        {elf.EM_AARCH64, [4]byte{0, 0, 0, 0x94}, calls},
		"blr x1":      {elf.EM_AARCH64, [4]byte{0x20, 0, 0x3f, 0xd6}, calls},
		"b .":         {elf.EM_AARCH64, [4]byte{0, 0, 0, 0x14}, jumps},
		"br x6":       {elf.EM_AARCH64, [4]byte{0xc0, 0, 0x1f, 0xd6}, jumps},
		"ret":         {elf.EM_AARCH64, [4]byte{0xc0, 0x03, 0x5f, 0xd6}, returns},
	} {
		if got := classify(test.machine, test.start); got != test.want {
			t.Errorf("%s: got %d; want %d", text, got, test.want)
		}
	}
}

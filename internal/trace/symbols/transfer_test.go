package symbols

import (
	"debug/elf"
	"testing"
)

// The bytes are what GNU as gives.
func TestClassify(t *testing.T) {
	for text, test := range map[string]struct {
		machine elf.Machine
		start   [4]byte
		want    Transfer
	}{
		"call f":      {elf.EM_X86_64, [4]byte{0xe8}, Calls},
		"call *%r12":  {elf.EM_X86_64, [4]byte{0x41, 0xff, 0xd4}, Calls},
		"jmp f":       {elf.EM_X86_64, [4]byte{0xe9}, Jumps},
		"jmp *%rbx":   {elf.EM_X86_64, [4]byte{0xff, 0xe3}, Jumps},
		"incl (%rax)": {elf.EM_X86_64, [4]byte{0xff, 0x00}, Other},
		"retq":        {elf.EM_X86_64, [4]byte{0xc3}, Returns},
		"bl .":        {elf.EM_AARCH64, [4]byte{0, 0, 0, 0x94}, Calls},
		"blr x1":      {elf.EM_AARCH64, [4]byte{0x20, 0, 0x3f, 0xd6}, Calls},
		"b .":         {elf.EM_AARCH64, [4]byte{0, 0, 0, 0x14}, Jumps},
		"br x6":       {elf.EM_AARCH64, [4]byte{0xc0, 0, 0x1f, 0xd6}, Jumps},
		"ret":         {elf.EM_AARCH64, [4]byte{0xc0, 0x03, 0x5f, 0xd6}, Returns},
	} {
		if got := classify(test.machine, test.start); got != test.want {
			t.Errorf("%s: got %d; want %d", text, got, test.want)
		}
	}
}

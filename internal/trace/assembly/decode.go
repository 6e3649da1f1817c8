package assembly

import (
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"
)

// A flow is how an instruction passes control on.
type flow int

const (
	next     flow = iota
	compares      // It only sets the flags.
	branches
	jumps
	calls
	stops // It returns, or cannot be decoded.
)

// A decoded is one instruction, apart from any profile.
type decoded struct {
	length int
	op     string
	kinds  string // of its operands, without their values
	text   string
	flow   flow
	target uint64 // of a direct branch, jump or call
	slot   uint64 // from which an indirect one takes its target, if that is fixed
	vector bool
	repeat bool
}

// A decoder decodes the instruction at the start of code. Go's is written as Go's tools write it.
type decoder func(code []byte, address uint64, goSyntax bool) decoded

var decoders = map[elf.Machine]decoder{elf.EM_X86_64: decodeAMD64, elf.EM_AARCH64: decodeARM64}

func unknown(code []byte, length int) decoded {
	return decoded{length: length, op: "?", text: fmt.Sprintf("(unknown: % x)", code[:min(len(code), 4)]), flow: stops}
}

func kindsOf[Operand any](operands []Operand) (kinds string) {
	for _, operand := range operands {
		kinds += fmt.Sprintf(" %T", operand)
	}
	return kinds
}

// packed matches the operations that work on a whole vector register.
var packed = regexp.MustCompile(`^V?(P[A-Z]|MOVDQ|LDDQU|BROADCAST|EXTRACT|INSERT|GATHER)|P[SD]$`)

// misread holds the instructions that the library does not know, or takes to be longer than they are.
var misread = map[string]string{"\xf3\x0f\x1e\xfa": "endbr64", "\xc5\xf8\x77": "vzeroupper", "\xc5\xfc\x77": "vzeroall"}

func decodeAMD64(code []byte, address uint64, goSyntax bool) decoded {
	for bytes, text := range misread {
		if string(code[:min(len(code), len(bytes))]) == bytes {
			return decoded{length: len(bytes), op: strings.ToUpper(text), text: text}
		}
	}
	inst, err := x86asm.Decode(code, 64)
	if err != nil || inst.Op == 0 {
		return unknown(code, 1)
	}
	d := decoded{length: inst.Len, op: inst.Op.String(), text: x86asm.GNUSyntax(inst, address, nil)}
	d.repeat = strings.HasPrefix(d.text, "rep") && inst.Op != x86asm.RET
	if goSyntax {
		d.text = x86asm.GoSyntax(inst, address, nil)
	}
	switch {
	case inst.Op == x86asm.CALL:
		d.flow = calls
	case inst.Op == x86asm.JMP:
		d.flow = jumps
	case inst.Op == x86asm.RET || inst.Op == x86asm.UD2 || inst.Op == x86asm.INT:
		d.flow = stops
	case inst.Op == x86asm.CMP || inst.Op == x86asm.TEST:
		d.flow = compares
	case strings.HasPrefix(d.op, "J"):
		d.flow = branches
	}
	d.kinds = kindsOf(inst.Args[:])
	end := address + uint64(inst.Len)
	switch arg := inst.Args[0].(type) {
	case x86asm.Rel:
		d.target = end + uint64(arg)
	case x86asm.Mem:
		if arg.Base == x86asm.RIP && (d.flow == calls || d.flow == jumps) {
			d.slot = end + uint64(int32(arg.Disp))
		}
	}
	wide := func(arg x86asm.Arg) bool {
		register, ok := arg.(x86asm.Reg)
		return ok && strings.ContainsAny(register.String()[:1], "XYZ")
	}
	// Scalar code clears and copies these registers whole too.
	housekeeping := inst.Args[0] == inst.Args[1] && strings.Contains(d.op, "XOR") || strings.Contains(d.op, "MOV") && wide(inst.Args[0]) && wide(inst.Args[1])
	d.vector = packed.MatchString(d.op) && slices.ContainsFunc(inst.Args[:], wide) && !housekeeping
	return d
}

func decodeARM64(code []byte, address uint64, goSyntax bool) decoded {
	const length = 4
	inst, err := arm64asm.Decode(code)
	if err != nil {
		return unknown(code, length)
	}
	d := decoded{length: length, op: inst.Op.String(), text: strings.TrimSpace(arm64asm.GNUSyntax(inst))}
	if goSyntax {
		d.text = arm64asm.GoSyntax(inst, address, nil, nil)
	}
	d.kinds = kindsOf(inst.Args[:])
	_, conditional := inst.Args[0].(arm64asm.Cond)
	switch inst.Op {
	case arm64asm.BL, arm64asm.BLR:
		d.flow = calls
	case arm64asm.B, arm64asm.BR:
		d.flow = jumps
		if conditional {
			d.flow = branches
		}
	case arm64asm.CBZ, arm64asm.CBNZ, arm64asm.TBZ, arm64asm.TBNZ:
		d.flow = branches
	case arm64asm.RET, arm64asm.BRK:
		d.flow = stops
	case arm64asm.CMP, arm64asm.CMN, arm64asm.TST:
		d.flow = compares
	default:
	}
	for _, arg := range inst.Args {
		switch arg := arg.(type) {
		case arm64asm.PCRel:
			if d.flow != next {
				d.target = address + uint64(arg)
				// Both syntaxes give a distance, which nobody can follow in a listing.
				d.text = fmt.Sprintf("%s %#x", d.text[:strings.LastIndexByte(d.text, ' ')], d.target)
			}
		case arm64asm.RegisterWithArrangement:
			d.vector = true
		}
	}
	return d
}

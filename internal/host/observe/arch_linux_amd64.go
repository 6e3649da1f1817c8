package observe

import "golang.org/x/sys/unix"

// CanTurn reports whether Moves take effect on this kind of machine.
const CanTurn = true

const (
	auditArch  = unix.AUDIT_ARCH_X86_64
	sysFstatat = unix.SYS_NEWFSTATAT
)

// olderCalls are those that newer architectures have only in their …at forms.
var olderCalls = map[uint64]call{
	unix.SYS_OPEN:     {operands: one(none, 0, Read, true), openFlags: 1},
	unix.SYS_CREAT:    {operands: one(none, 0, Written, true)},
	unix.SYS_STAT:     {operands: one(none, 0, Looked, true)},
	unix.SYS_LSTAT:    {operands: one(none, 0, Looked, false)},
	unix.SYS_ACCESS:   {operands: one(none, 0, Looked, true)},
	unix.SYS_READLINK: {operands: one(none, 0, Looked, false), readsLink: true},
	unix.SYS_GETDENTS: {operands: one(0, none, Listed, true)},
	unix.SYS_CHMOD:    {operands: one(none, 0, Looked, true)},
	unix.SYS_MKDIR:    {operands: one(none, 0, Written, false)},
	unix.SYS_RMDIR:    {operands: one(none, 0, Written, false), reshapes: true},
	unix.SYS_UNLINK:   {operands: one(none, 0, Written, false), reshapes: true},
	unix.SYS_SYMLINK:  {operands: one(none, 1, Written, false), reshapes: true, makesLink: true},
	unix.SYS_LINK:     {operands: []operand{{none, 0, Read, false}, {none, 1, Written, false}}},
	unix.SYS_RENAME:   {operands: []operand{{none, 0, Written, false}, {none, 1, Written, false}}, reshapes: true},
}

type registers = unix.PtraceRegs

// replacePaths gives the call at which the thread has stopped other paths, by
// the positions of its arguments. They go into memory that is mapped for the
// purpose, since the space below a goroutine's stack belongs to another. So a
// thread's first such call becomes mmap, and finishCall has it made again.
func (t *thread) replacePaths(paths map[int]string) error {
	var regs registers
	if err := unix.PtraceGetRegs(t.id, &regs); err != nil {
		return err
	}
	t.saved = new(regs)
	if t.buffer == 0 {
		regs.Orig_rax = unix.SYS_MMAP
		regs.Rdi, regs.Rsi, regs.Rdx = 0, 2*unix.PathMax, unix.PROT_READ|unix.PROT_WRITE
		regs.R10, regs.R8, regs.R9 = unix.MAP_PRIVATE|unix.MAP_ANONYMOUS, ^uint64(0), 0
		return unix.PtraceSetRegs(t.id, &regs)
	}
	arguments := []*uint64{&regs.Rdi, &regs.Rsi, &regs.Rdx, &regs.R10}
	at := t.buffer
	for position, path := range paths {
		if len(path) >= unix.PathMax {
			return unix.ENAMETOOLONG
		}
		if _, err := unix.PtracePokeData(t.id, uintptr(at), append([]byte(path), 0)); err != nil {
			return err
		}
		*arguments[position] = at
		at += unix.PathMax
	}
	return unix.PtraceSetRegs(t.id, &regs)
}

// finishCall puts back the registers that replacePaths changed, which the program expects a call to keep.
func (t *thread) finishCall() {
	saved := t.saved
	t.saved = nil
	var regs registers
	if saved == nil || unix.PtraceGetRegs(t.id, &regs) != nil {
		return
	}
	saved.Rax = regs.Rax
	if t.buffer == 0 && int64(regs.Rax) > 0 {
		const syscallLength = 2
		t.buffer = regs.Rax
		saved.Rax = saved.Orig_rax
		saved.Rip -= syscallLength
	}
	_ = unix.PtraceSetRegs(t.id, saved)
}

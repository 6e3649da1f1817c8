package observe

import "golang.org/x/sys/unix"

// CanTurn reports whether Moves take effect on this kind of machine.
// Here a command is only watched, and Uses names the files that it really used.
const CanTurn = false

const (
	auditArch  = unix.AUDIT_ARCH_AARCH64
	sysFstatat = unix.SYS_FSTATAT
)

var olderCalls map[uint64]call

type registers struct{}

func (t *thread) replacePaths(map[int]string) error { return unix.ENOSYS }

func (t *thread) finishCall() {}

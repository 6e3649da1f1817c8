//go:build amd64 || arm64

package observe

import (
	"maps"

	"golang.org/x/sys/unix"
)

// none stands for an argument that a call does not have.
const none = -1

// An operand is a path that a system call takes, by the positions of its arguments.
type operand struct {
	dir, path int
	use       Use
	follow    bool // a link at the end of the path is followed
}

// A call describes a system call that names files.
type call struct {
	operands      []operand
	openFlags     int  // the position of the flags of open, or 0
	atFlags       int  // the position of flags that may hold AT_SYMLINK_NOFOLLOW, or 0
	reshapes      bool // it may change where other paths lead
	makesLink     bool
	readsLink     bool
	changesFolder bool
}

func one(dir, path int, use Use, follow bool) []operand { return []operand{{dir, path, use, follow}} }

var calls = func() map[uint64]call {
	renameAt := call{operands: []operand{{0, 1, Written, false}, {2, 3, Written, false}}, reshapes: true}
	all := map[uint64]call{
		unix.SYS_OPENAT:     {operands: one(0, 1, Read, true), openFlags: 2},
		unix.SYS_OPENAT2:    {operands: one(0, 1, Read, true), openFlags: 2},
		sysFstatat:          {operands: one(0, 1, Looked, true), atFlags: 3},
		unix.SYS_STATX:      {operands: one(0, 1, Looked, true), atFlags: 2},
		unix.SYS_FACCESSAT:  {operands: one(0, 1, Looked, true)},
		unix.SYS_FACCESSAT2: {operands: one(0, 1, Looked, true), atFlags: 3},
		unix.SYS_READLINKAT: {operands: one(0, 1, Looked, false), readsLink: true},
		unix.SYS_CHDIR:      {operands: one(none, 0, Read, true), changesFolder: true},
		unix.SYS_FCHDIR:     {changesFolder: true},
		unix.SYS_GETDENTS64: {operands: one(0, none, Listed, true)},
		unix.SYS_EXECVE:     {operands: one(none, 0, Ran, true)},
		unix.SYS_EXECVEAT:   {operands: one(0, 1, Ran, true), atFlags: 4},
		unix.SYS_TRUNCATE:   {operands: one(none, 0, Written, true)},
		unix.SYS_FCHMODAT:   {operands: one(0, 1, Looked, true)},
		unix.SYS_UTIMENSAT:  {operands: one(0, 1, Looked, true), atFlags: 3},
		unix.SYS_MKDIRAT:    {operands: one(0, 1, Written, false)},
		unix.SYS_UNLINKAT:   {operands: one(0, 1, Written, false), reshapes: true},
		unix.SYS_SYMLINKAT:  {operands: one(1, 2, Written, false), reshapes: true, makesLink: true},
		unix.SYS_LINKAT:     {operands: []operand{{0, 1, Read, false}, {2, 3, Written, false}}},
		unix.SYS_RENAMEAT:   renameAt,
		unix.SYS_RENAMEAT2:  renameAt,
	}
	maps.Copy(all, olderCalls)
	return all
}()

// opening returns what a call of open with these flags does, and whether it follows a last link.
func opening(flags uint64) (use Use, follow bool) {
	follow = flags&unix.O_NOFOLLOW == 0
	switch {
	case flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return Looked, follow
	case flags&unix.O_ACCMODE == unix.O_RDONLY:
		return Read, follow
	case flags&unix.O_ACCMODE == unix.O_WRONLY || flags&(unix.O_TRUNC|unix.O_EXCL) != 0:
		return Written, follow
	}
	return Read | Written, follow
}

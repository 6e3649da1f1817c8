//go:build linux && (amd64 || arm64)

package attrib

import (
	"os"
	"syscall"
)

const canMark = true

// request makes a Valgrind client request that takes no arguments. Outside
// Valgrind it does nothing.
func request(code uintptr)

// takeStdout returns standard output, and sends what others write there, C
// code included, to standard error.
func takeStdout() (*os.File, error) {
	fd, err := syscall.Dup(1)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "answers"), syscall.Dup3(2, 1, 0)
}

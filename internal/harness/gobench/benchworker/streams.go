//go:build linux && go1.21

package benchworker

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// workerFlag is the argument that makes a test binary a worker.
const workerFlag = "-test.run=^TestAttribWorker$"

// commandsVariable names the descriptor that the commands were moved to. A
// TestMain that starts its binary anew hands both on.
const commandsVariable = "ATTRIB_COMMANDS"

// Under go test the standard input is empty. This runs before the package's own
// init functions, which might otherwise read the commands or wait for their end.
var inputErr = emptyInput()

func emptyInput() error {
	if len(os.Args) < 2 || os.Args[1] != workerFlag || os.Getenv(commandsVariable) != "" {
		return nil
	}
	// The lowest descriptors of a child process are its parent's to fill.
	const lowest = 64
	fd, _, errno := syscall.Syscall(syscall.SYS_FCNTL, 0, syscall.F_DUPFD, lowest)
	if errno != 0 {
		return errno
	}
	null, err := syscall.Open(os.DevNull, syscall.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(syscall.Dup3(null, 0, 0), syscall.Close(null), os.Setenv(commandsVariable, strconv.Itoa(int(fd))))
}

// A TestMain may clear the environment, so these are read before it.
var commandsNumber, outDir = inheritedNumber(), os.Getenv("ATTRIB_OUT_DIR")

func inheritedNumber() string {
	if inputErr != nil {
		return ""
	}
	return os.Getenv(commandsVariable)
}

// takeCommands returns the stream that was the standard input.
func takeCommands() (*os.File, error) {
	fd, err := strconv.Atoi(commandsNumber)
	if err != nil {
		return os.Stdin, inputErr
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "commands"), nil
}

// takeAnswers returns the standard output, and sends what others write there to
// standard error.
func takeAnswers() (*os.File, error) {
	fd, err := syscall.Dup(1)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "answers"), syscall.Dup3(2, 1, 0)
}

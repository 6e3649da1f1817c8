package worker

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/attrib/attrib/internal/host/proc"
)

// ErrUnsupported matches, through errors.Is, the failure of a command about a
// case that the worker has no code for.
var ErrUnsupported = errors.New("unsupported case")

// ErrNotServing matches, through errors.Is, the failure of a program that does
// not speak the protocol at all, as against one that lacks a command.
var ErrNotServing = errors.New("not a worker")

// An Error is a command that failed.
type Error struct {
	Worker   string
	Command  string
	Cause    string // what the worker did, such as "died of SIGSEGV"
	Signal   string // the signal that killed it or its forked child, if one did
	Ended    bool   // it, or its forked child, exited or was killed by a signal
	TimedOut bool
	Gone     bool   // the worker takes no more commands
	Output   string // the last lines that it printed besides answers

	kind error // ErrUnsupported, ErrNotServing or nil
}

var goCrash = regexp.MustCompile(`\b(panic|fatal error): `)

func (e *Error) Error() string {
	text := fmt.Sprintf("worker %q %s, at `%s`", e.Worker, e.Cause, e.Command)
	if lines := strings.Split(e.Output, "\n"); e.Output != "" {
		const shown = 15
		from := max(0, len(lines)-shown)
		// Go gives the cause of a crash first, and then the stack.
		if at := slices.IndexFunc(lines, goCrash.MatchString); at >= 0 && e.Ended {
			from = min(from, at)
		}
		text += ". Its last output:\n" + strings.Join(lines[from:min(from+shown, len(lines))], "\n")
	}
	return text
}

// Is makes ErrUnsupported and ErrNotServing match.
func (e *Error) Is(target error) bool { return e.kind != nil && target == e.kind }

func exitError(err error) *Error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return statusError(0, 0)
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return statusError(0, int(status.Signal()))
	}
	return statusError(exit.ExitCode(), 0)
}

func statusError(code, signal int) *Error {
	if signal != 0 {
		name := proc.SignalName(syscall.Signal(signal))
		return &Error{Cause: "died of " + name, Signal: name, Ended: true}
	}
	return &Error{Cause: fmt.Sprintf("exited with status %d", code), Ended: true}
}

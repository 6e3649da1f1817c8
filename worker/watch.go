package worker

import (
	"fmt"
	"os"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
)

const (
	watchInterval = 500 * time.Millisecond
	// A worker with one thread that is reading again has dropped the command.
	// With more, another thread may have it, asleep.
	droppedAfter        = time.Second
	droppedAfterThreads = 15 * time.Second
	deafAfter           = 20 * time.Second
	silentAfter         = 5 * time.Second
	// Start-up may be long, but once version is read there is nothing to compute.
	versionAfter = 20 * time.Second
)

// A watcher sees, long before the time limit, that no answer will come.
type watcher struct {
	pid   int
	stdin *os.File
	probe bool // the worker may lack the command
	quick bool // and if it has it, answers at once

	read  time.Duration // since it read the command
	ticks int64
	idle  time.Duration // since the tree last used the CPU
}

func (w *watcher) stalled() *Error {
	state, ok := proc.Observe(w.pid, w.stdin)
	if !ok {
		return nil
	}
	if w.idle += watchInterval; state.Ticks != w.ticks || state.Running {
		w.ticks, w.idle = state.Ticks, 0
	}
	if state.Unread {
		if w.idle >= deafAfter {
			return &Error{Cause: fmt.Sprintf("does not read its standard input, and has been idle for %v", deafAfter), kind: ErrNotServing}
		}
		return nil
	}
	switch w.read += watchInterval; {
	case w.quick && w.read >= versionAfter:
		return &Error{Cause: fmt.Sprintf("gave no answer within %v of reading the command", versionAfter)}
	case state.Reading && (w.idle >= droppedAfterThreads || w.idle >= droppedAfter && state.Threads == 1):
		return &Error{Cause: "read the command and gave no answer (an answer is one line of JSON, flushed)"}
	case w.probe && w.idle >= silentAfter:
		return &Error{Cause: fmt.Sprintf("gave no answer, and has been idle for %v", silentAfter)}
	}
	return nil
}

package valgrind

import (
	"regexp"
	"strconv"
	"strings"
)

// Room for threads, as in Options.Threads. Valgrind clears a record of 7 KB for
// each at its start and after every fork, so a count begins with little room.
const (
	FewThreads     = 16
	defaultThreads = 500
	// ManyThreads take 6 GB when they all run.
	ManyThreads = 5000
)

// NeedsManyThreads reports whether a process's last output shows that it ran out of the usual room.
func NeedsManyThreads(output string) bool { return outOfThreads(output) == defaultThreads }

var threadStatus = regexp.MustCompile(`Thread (\d{1,9}): status = `)

// outOfThreads returns the room that Valgrind ran out of, or 0. It names the cause first,
// and then lists every thread, so the end of its output may hold only the last of those.
func outOfThreads(output string) int {
	listed := threadStatus.FindAllStringSubmatch(output, -1)
	if listed == nil {
		return 0
	}
	last, _ := strconv.Atoi(listed[len(listed)-1][1])
	// Thread 0 is reserved.
	room := last + 1
	if room == FewThreads || room == defaultThreads || room == ManyThreads || strings.Contains(output, "Max number of threads is too low") {
		return room
	}
	return 0
}

const (
	// Left to itself, Valgrind follows the stack's limit only as far as this.
	usualStack = 16 << 20
	// It finds room for 16 GiB but not for 64, and a stack without a limit needs some size.
	largestStack = 4 << 30
)

// mainStack returns the size of main stack to ask for under a limit, or 0 if Valgrind's own is right.
func mainStack(limit uint64) uint64 {
	if limit <= usualStack {
		return 0
	}
	return min(limit, largestStack)
}

// mostOpenFiles is the kernel's usual ceiling. Valgrind keeps its own descriptors just
// under the limit, and the kernel cannot make a table for the billion that containers allow.
const mostOpenFiles = 1 << 20

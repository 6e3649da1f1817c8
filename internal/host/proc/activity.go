package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Resident returns the bytes of a process that are in memory, or 0 if that is not known.
func Resident(pid int) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, resident int
	_, _ = fmt.Sscan(string(text), &size, &resident)
	return resident * os.Getpagesize()
}

// An Activity is what the threads of one process have done.
type Activity struct {
	Threads int
	Running bool // One of them is on a CPU, or waits for one.
	// Turns rises whenever one of them has been on a CPU.
	Turns int
}

// ActivityOf looks at a process. It finds no threads if the process is gone.
func ActivityOf(pid int) (a Activity) {
	for _, thread := range numbered(fmt.Sprintf("/proc/%d/task", pid)) {
		a.Threads++
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/status", pid, thread))
		for line := range strings.Lines(string(status)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
			if key == "State" {
				a.Running = a.Running || strings.HasPrefix(value, "R")
			} else if strings.HasSuffix(key, "ctxt_switches") {
				switches, _ := strconv.Atoi(value)
				a.Turns += switches
			}
		}
	}
	return a
}

// CPUTime returns how long the threads of a process have run, or 0 if that is not known.
func CPUTime(pid int) time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The program's name may hold spaces, and ends at the last parenthesis.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const userAt, systemAt, tick = 11, 12, 10 * time.Millisecond
	if len(fields) <= systemAt {
		return 0
	}
	user, _ := strconv.Atoi(fields[userAt])
	system, _ := strconv.Atoi(fields[systemAt])
	return time.Duration(user+system) * tick
}

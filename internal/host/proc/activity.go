package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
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

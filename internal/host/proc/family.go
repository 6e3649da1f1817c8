package proc

import (
	"bytes"
	"os"
	"strconv"
)

// Family returns a process and its descendants, and all their threads. It
// returns none if the process is gone, or the system has no /proc.
func Family(pid int) (processes, threads []int) {
	// Not every kernel has /proc/PID/task/TID/children.
	children := map[int][]int{}
	for _, other := range numbered("/proc") {
		// The state and the parent follow the name, which may hold anything.
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(other) + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], other)
		}
	}
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		if own := numbered("/proc/" + strconv.Itoa(queue[0]) + "/task"); len(own) > 0 {
			processes, threads = append(processes, queue[0]), append(threads, own...)
			queue = append(queue, children[queue[0]]...)
		}
	}
	return processes, threads
}

func numbered(dir string) (numbers []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

package perfctr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	perf "github.com/hodgesds/perf-utils"
	"golang.org/x/sys/unix"

	"github.com/attrib/attrib/internal/host/proc"
)

// CoresLike returns the cores of the same type as a CPU.
func CoresLike(cpu int) Cores {
	pmus, _ := perf.AvailablePMUs()
	return coresLike(cpu, pmus, os.DirFS(perf.PMUEventBaseDir))
}

func (c Cores) attr(event string) (attr unix.PerfEventAttr) {
	switch event {
	case "instructions":
		attr = perf.CPUInstructionsEventAttr()
	case "cycles":
		attr = perf.CPUCyclesEventAttr()
	case "branches", "branch-misses":
		// perf-utils has no constructor for these two.
		attr = perf.CPUInstructionsEventAttr()
		if attr.Config = unix.PERF_COUNT_HW_BRANCH_MISSES; event == "branches" {
			attr.Config = unix.PERF_COUNT_HW_BRANCH_INSTRUCTIONS
		}
	case "cache-references":
		attr = perf.CacheRefEventAttr()
	case "cache-misses":
		attr = perf.CacheMissEventAttr()
	case "L1-dcache-load-misses":
		attr = perf.L1DataEventAttr(unix.PERF_COUNT_HW_CACHE_OP_READ, unix.PERF_COUNT_HW_CACHE_RESULT_MISS)
	case "task-clock":
		attr = perf.CPUTaskClockEventAttr()
	case "page-faults":
		attr = perf.PageFaultsEventAttr()
	}
	if attr.Type != unix.PERF_TYPE_SOFTWARE {
		// Without a PMU's number in the upper half, the kernel takes the first that it has.
		attr.Config |= c.pmu << 32
	}
	attr.Bits = unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv | unix.PerfBitInherit
	attr.Read_format = unix.PERF_FORMAT_GROUP | unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING
	return attr
}

// A group is the descriptors of one thread's events. The others count only while the first does.
type group []int

func (c Cores) openGroup(thread int, events []string) (g group, err error) {
	leader := -1
	for _, event := range events {
		fd, err := c.openEvent(event, func(attr unix.PerfEventAttr) (int, error) {
			if leader < 0 {
				attr.Bits |= unix.PerfBitDisabled
			}
			return unix.PerfEventOpen(&attr, thread, -1, leader, unix.PERF_FLAG_FD_CLOEXEC)
		})
		if err != nil {
			g.close()
			return nil, openError(event, leader < 0, err)
		}
		g = append(g, fd)
		leader = g[0]
	}
	return g, nil
}

// openEvent opens an event on the cores' own PMU or, where the kernel cannot be told
// which, as on arm64 before Linux 6.6, on the one that it chooses. If that is of other
// cores the counter does not run, which is an error and never a count of zero.
func (c Cores) openEvent(event string, open func(unix.PerfEventAttr) (int, error)) (int, error) {
	named, plain := c.attr(event), Cores{}.attr(event)
	fd, err := open(named)
	if named.Config != plain.Config && errors.Is(err, unix.ENOENT) {
		return open(plain)
	}
	return fd, err
}

func openError(event string, leading bool, err error) error {
	switch {
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("the kernel refuses to count %s: %w", event, err)
	case errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("%s %w: the kernel has no perf events", event, ErrUnavailable)
	case errors.Is(err, unix.EINVAL) && !leading:
		return fmt.Errorf("%s does not fit on the PMU with the events before it: %w", event, err)
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENODEV), errors.Is(err, unix.EOPNOTSUPP), errors.Is(err, unix.EINVAL):
		return fmt.Errorf("%s %w: the kernel finds no hardware counter (PMU) for it", event, ErrUnavailable)
	}
	return fmt.Errorf("cannot count %s: %w", event, err)
}

func (g group) set(on bool) error {
	if on {
		return unix.IoctlSetInt(g[0], unix.PERF_EVENT_IOC_ENABLE, 0)
	}
	return unix.IoctlSetInt(g[0], unix.PERF_EVENT_IOC_DISABLE, 0)
}

func (g group) read() (reading, error) {
	// The number of events and the two times come first.
	words := make([]uint64, 3+len(g))
	data := make([]byte, 8*len(words))
	n, err := unix.Read(g[0], data)
	// While a thread that inherited the group is ending, it has only part of it.
	for tries := 0; errors.Is(err, unix.ECHILD) && tries < 1000; tries++ {
		time.Sleep(time.Millisecond)
		n, err = unix.Read(g[0], data)
	}
	if err == nil {
		_, err = binary.Decode(data[:n], binary.NativeEndian, words)
	}
	return reading{enabled: words[1], running: words[2], values: words[3:]}, err
}

func (g group) close() {
	for _, fd := range g {
		_ = unix.Close(fd)
	}
}

// attach starts over if a thread appears meanwhile, since it may or may not
// have inherited a group, and so would be missed or counted twice.
func (c Cores) attach(pid int, events []string) ([]group, error) {
	for range 100 {
		_, threads := proc.Family(pid)
		if len(threads) == 0 {
			return nil, fmt.Errorf("there is no process %d", pid)
		}
		var opened Counters
		for _, thread := range threads {
			g, err := c.openGroup(thread, events)
			if errors.Is(err, unix.ESRCH) {
				continue
			} else if err != nil {
				opened.Close()
				return nil, err
			}
			opened.groups = append(opened.groups, g)
		}
		if opened.groups == nil {
			return nil, fmt.Errorf("process %d has ended", pid)
		}
		if _, now := proc.Family(pid); !slices.ContainsFunc(now, func(thread int) bool { return !slices.Contains(threads, thread) }) {
			return opened.groups, nil
		}
		opened.Close()
	}
	return nil, fmt.Errorf("process %d starts threads faster than counters can be attached to them", pid)
}

// try counts a little work on a thread of its own. That a group opens does not
// show that it runs: the kernel's check leaves out counters that are in use,
// such as the NMI watchdog's.
func (c Cores) try(events []string) error {
	result := make(chan error)
	go func() {
		// Never unlocked, so the thread and its affinity end with the goroutine.
		runtime.LockOSThread()
		result <- c.tryOnThisThread(events)
	}()
	return <-result
}

func (c Cores) tryOnThisThread(events []string) error {
	if len(c.cpus) > 0 {
		var set unix.CPUSet
		for _, cpu := range c.cpus {
			set.Set(cpu)
		}
		if err := unix.SchedSetaffinity(0, &set); err != nil {
			return fmt.Errorf("cannot run on the cores of %s: %w", c.name, err)
		}
	}
	g, err := c.openGroup(0, events)
	if err != nil {
		return err
	}
	counters := Counters{events, []group{g}}
	defer counters.Close()
	counts, err := counters.Count(func() error {
		for start := time.Now(); time.Since(start) < 50*time.Microsecond; {
		}
		return nil
	})
	// Some hypervisors offer counters that stay at zero.
	for _, event := range []string{"instructions", "cycles", "branches"} {
		if count, ok := counts[event]; ok && count == 0 {
			return ErrNotCounted
		}
	}
	return err
}

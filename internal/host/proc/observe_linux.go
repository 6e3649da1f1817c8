package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

type member struct {
	pid, parent, threads int
	running              bool
	ticks                int64
}

func group(leader int) []member {
	entries, _ := os.ReadDir("/proc")
	var members []member
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if pgid, err := unix.Getpgid(pid); err != nil || pgid != leader {
			continue
		}
		// The fields of proc_pid_stat(5), from the third: the name before them may hold anything.
		stat := readProc(pid, "stat")
		field := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		if len(field) < 18 {
			continue
		}
		number := func(i int) int { n, _ := strconv.Atoi(field[i]); return n }
		members = append(members, member{
			pid: pid, parent: number(1), threads: number(17), running: field[0] == "R" || field[0] == "D",
			ticks: int64(number(11) + number(12) + number(13) + number(14)),
		})
	}
	return members
}

func readProc(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(data)
}

// Observe looks at the group that pid leads, whose input is the pipe that
// stdin writes to.
func Observe(pid int, stdin *os.File) (State, bool) {
	var state State
	for _, m := range group(pid) {
		state.Ticks += m.ticks
		state.Threads += m.threads
		state.Running = state.Running || m.running
	}
	conn, err := stdin.SyscallConn()
	if err != nil || state.Threads == 0 {
		return state, false
	}
	_ = conn.Control(func(fd uintptr) {
		n, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		state.Unread = n > 0
	})
	var call, fd int
	if n, _ := fmt.Sscanf(readProc(pid, "syscall"), "%d 0x%x", &call, &fd); n == 2 && call == unix.SYS_READ {
		state.Reading = sameFile(fmt.Sprintf("/proc/%d/fd/%d", pid, fd), stdin.Stat)
	}
	return state, true
}

// Reading reports whether a process's first thread is blocked in read.
func Reading(pid int) bool {
	return strings.HasPrefix(readProc(pid, "syscall"), fmt.Sprint(unix.SYS_READ, " "))
}

func sameFile(path string, other func() (os.FileInfo, error)) bool {
	a, errA := os.Stat(path)
	b, errB := other()
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// launchers start a program and wait for it.
var launchers = []string{"sh", "dash", "bash", "zsh", "busybox", "timeout", "time", "uv", "pixi", "go"}

// Inspect returns what the group that pid leads is running. If its root only
// waits for one child, as a shell script does, that is the child.
func Inspect(pid int) (Image, error) {
	members := group(pid)
	for {
		exe, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		if err != nil {
			return Image{}, err
		}
		children := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.parent != pid })
		if len(children) != 1 || !slices.Contains(launchers, filepath.Base(exe)) || Reading(pid) {
			return image(pid, exe), nil
		}
		pid = children[0].pid
	}
}

func image(pid int, exe string) Image {
	split := func(name string) []string {
		return strings.Split(strings.TrimSuffix(readProc(pid, name), "\x00"), "\x00")
	}
	im := Image{Args: split("cmdline"), Env: split("environ")}
	im.Dir, _ = os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))

	// The path that it was started by matters: Python finds its environment from it.
	candidates := []string{im.Args[0]}
	for _, entry := range im.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok && !strings.Contains(im.Args[0], "/") {
			for _, dir := range filepath.SplitList(path) {
				candidates = append(candidates, filepath.Join(dir, im.Args[0]))
			}
		}
	}
	im.Args[0] = exe
	for _, path := range candidates {
		if !filepath.IsAbs(path) {
			path = filepath.Join(im.Dir, path)
		}
		if sameFile(path, func() (os.FileInfo, error) { return os.Stat(exe) }) {
			im.Args[0] = path
			break
		}
	}
	for line := range strings.Lines(readProc(pid, "maps")) {
		if at := strings.IndexByte(line, '/'); at > 0 && strings.Contains(line[:at], "xp ") {
			im.Mapped = append(im.Mapped, strings.TrimSuffix(line[at:], "\n"))
		}
	}
	im.Mapped = slices.Compact(im.Mapped)
	return im
}

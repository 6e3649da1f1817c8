package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// addrNoRandomize is ADDR_NO_RANDOMIZE of personality(2).
const addrNoRandomize = 0x0040000

func start(cmd *exec.Cmd, opts Options) error {
	root, err := scratchRoot()
	if err != nil {
		return err
	}
	if len(opts.CPUs) > 0 {
		var set unix.CPUSet
		for _, cpu := range opts.CPUs {
			set.Set(cpu)
		}
		if err := unix.SchedSetaffinity(0, &set); err != nil {
			return fmt.Errorf("cannot pin to CPU %v: %w", opts.CPUs, err)
		}
	}
	if opts.FixedAddresses {
		// Some containers forbid this. Valgrind lays out its client's memory
		// itself, so little is lost there, and a repeat shows what is.
		if old, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, 0xffffffff, 0, 0); errno == 0 {
			_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, old|addrNoRandomize, 0, 0)
		}
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if err := cmd.Start(); err != nil {
		return err
	}
	// Without this note to the janitor, the root still dies with us.
	_ = os.WriteFile(groupNote(root, cmd), nil, 0o600)
	return nil
}

func groupNote(root string, cmd *exec.Cmd) string {
	return filepath.Join(root, "group."+strconv.Itoa(cmd.Process.Pid))
}

// awaitExit calls exited while the root is a zombie, so that its id still
// names our group.
func awaitExit(cmd *exec.Cmd, exited func()) {
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, cmd.Process.Pid, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	exited()
}

func killTree(cmd *exec.Cmd) {
	_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL)
	_ = cmd.Process.Kill() // it may have left the group
	scratch.Lock()
	defer scratch.Unlock()
	if scratch.root != "" {
		_ = os.Remove(groupNote(scratch.root, cmd))
	}
}

// AllowedCPUs returns the CPUs that this program may run on, in order.
func AllowedCPUs() []int {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return []int{0}
	}
	var cpus []int
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// SignalName returns a signal's usual name, such as SIGILL.
func SignalName(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	return fmt.Sprintf("signal %d", int(sig))
}

// The janitor waits for the end of its input, which comes however we end.
const janitorScript = `trap '' HUP INT TERM
read -r _
for note in "$1"/group.*; do [ -e "$note" ] && kill -s KILL -- "-${note##*.}"; done
for file in $(grep -lszxF "$2" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -s KILL "${file%/*}"; done
for note in "$1"/marker.*; do [ -e "$note" ] && dir=$(readlink "$note") && { rm -rf "${dir%/*}" || { chmod -R u+rwx "${dir%/*}"; rm -rf "${dir%/*}"; }; }; done
for note in "$1"/file.*; do [ -e "$note" ] && rm -f "$(readlink "$note")"; done
rm -rf "$1" || { chmod -R u+rwx "$1"; sleep 1; rm -rf "$1"; }`

func startJanitor(root string) (stop func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", janitorScript, "attrib-janitor", root, tagFor(root))
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	}, nil
}

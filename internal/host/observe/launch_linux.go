//go:build amd64 || arm64

package observe

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/attrib/attrib/internal/host/proc"
)

// These first arguments make any program that links this package one of its helpers.
const (
	serverArg = "--attrib-serve-tracers"
	tracerArg = "--attrib-trace-files"
	execArg   = "--attrib-exec-traced"
)

// The helpers start here, and not in main, so that test binaries have them too.
func init() {
	var err error
	switch args := os.Args; {
	case len(args) == 2 && args[1] == serverArg:
		err = serve()
	case len(args) == 2 && args[1] == tracerArg:
		err = trace()
	case len(args) >= 7 && args[1] == execArg:
		err = execTraced(args[2], args[3], args[4], args[5], args[6:])
	default:
		return
	}
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(126)
}

// Tracers are started by a server. A parent that waits for its child would take
// the stops that are meant for the tracer, and a command must have no child that it did not start.
var tracer struct {
	sync.Mutex
	process *proc.Process
	socket  string
}

// launcher returns the start of a command line that is traced by the rules in dir.
func launcher(dir string) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	tracer.Lock()
	defer tracer.Unlock()
	// The socket goes with the temporary folders, and the tracer with them.
	if _, err := os.Stat(tracer.socket); err != nil {
		if err := startTracer(self); err != nil {
			return nil, fmt.Errorf("cannot start the tracer: %w", err)
		}
	}
	return []string{self, execArg, tracer.socket, strconv.Itoa(tracer.process.Pid()), dir}, nil
}

func startTracer(self string) error {
	dir, err := proc.Scratch()
	if err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	socket := filepath.Join(dir, "s")
	listener := os.NewFile(uintptr(fd), socket)
	defer listener.Close()
	if err := errors.Join(unix.Bind(fd, &unix.SockaddrUnix{Name: socket}), unix.Listen(fd, 128)); err != nil {
		return err
	}
	cmd := exec.Command(self, serverArg)
	cmd.Dir, cmd.Stdin = "/", listener
	process, err := proc.Start(context.Background(), cmd, proc.Options{})
	if err != nil {
		return err
	}
	tracer.process, tracer.socket = process, socket
	return nil
}

// available watches a trivial command, since there are many ways to forbid that.
var available = sync.OnceValue(func() error {
	w, err := newWatch(Rules{})
	if err != nil {
		return err
	}
	var said proc.Tail
	cmd := exec.Command("/bin/sh", "-c", `test -d "$0"`, w.dir)
	cmd.Stderr = &said
	if err := proc.Run(w.Context(context.Background()), cmd); err != nil {
		return fmt.Errorf("ptrace or seccomp is forbidden here: %s", strings.TrimSpace(said.Lines(1)+" ("+err.Error()+")"))
	}
	uses, err := w.Uses()
	if err == nil && len(uses) == 0 {
		return errors.New("the tracer sees nothing here")
	}
	return err
})

// execTraced has the tracer attach to this thread, and replaces the program. It returns only on failure.
func execTraced(socket, tracerPid, dir, program string, args []string) error {
	runtime.LockOSThread()
	// Under Yama only an ancestor may attach without this, which admits the server's children. Other kernels refuse the call.
	pid, _ := strconv.Atoi(tracerPid)
	_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(pid), 0, 0, 0)
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if err := unix.Connect(fd, &unix.SockaddrUnix{Name: socket}); err != nil {
		return fmt.Errorf("cannot reach the tracer: %w", err)
	}
	conn := os.NewFile(uintptr(fd), socket)
	fmt.Fprintf(conn, "%d %q\n", unix.Gettid(), dir)
	answer, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	links, err := strconv.ParseBool(strings.TrimSpace(answer))
	if err != nil {
		return fmt.Errorf("cannot attach: %s", strings.TrimSpace(answer))
	}
	if err := installFilter(links); err != nil {
		return fmt.Errorf("cannot install a filter: %w", err)
	}
	return fmt.Errorf("cannot start %s: %w", program, syscall.Exec(program, args, os.Environ()))
}

// installFilter makes the calls that name files stop for the tracer.
func installFilter(links bool) error {
	const numberAt, archAt, argumentsAt = 0, 4, 16 // in struct seccomp_data
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	verdict := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	const ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	program := []unix.SockFilter{
		// Another architecture's calls have other numbers. The tracer notes that it missed them.
		load(archAt), {Code: ifEqual, K: auditArch, Jt: 1}, verdict(unix.SECCOMP_RET_TRACE), load(numberAt),
		// Files opened through a ring would not be seen. Its users fall back on plain calls.
		{Code: ifEqual, K: unix.SYS_IO_URING_SETUP, Jf: 1}, verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)),
	}
	for number, c := range calls {
		switch {
		case c.atFlags != 0 && c.operands[0].use == Looked:
			// With this flag it is the C library's fstat, which follows most opens and names no file.
			program = append(program, unix.SockFilter{Code: ifEqual, K: uint32(number), Jf: 4}, load(uint32(argumentsAt+8*c.atFlags)),
				unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: unix.AT_EMPTY_PATH, Jf: 1},
				verdict(unix.SECCOMP_RET_ALLOW), verdict(unix.SECCOMP_RET_TRACE))
		case links || !c.readsLink:
			program = append(program, unix.SockFilter{Code: ifEqual, K: uint32(number), Jf: 1}, verdict(unix.SECCOMP_RET_TRACE))
		}
	}
	program = append(program, verdict(unix.SECCOMP_RET_ALLOW))
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// Without the flag, older kernels slow every filtered process down against speculation.
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return errno
	}
	return nil
}

//go:build amd64 || arm64

package observe

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// serve traces each command that calls on the socket that is its standard input.
func serve() error {
	for {
		fd, _, err := unix.Accept4(0, unix.SOCK_CLOEXEC)
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ECONNABORTED) {
			continue
		}
		if err != nil {
			return err
		}
		go func() {
			// The kernel takes requests about a tracee only from the thread that attached.
			runtime.LockOSThread()
			conn := os.NewFile(uintptr(fd), "command")
			s, err := attach(conn)
			if err != nil {
				fmt.Fprintln(conn, err)
				_ = conn.Close()
				return
			}
			fmt.Fprintln(conn, s.links)
			_ = conn.Close()
			s.run()
		}()
	}
}

// A session traces one command and its descendants.
type session struct {
	paths   *resolver
	links   bool
	log     *os.File
	logged  map[string]Use
	threads map[int]*thread
	text    [unix.PathMax]byte
}

// A thread is a tracee.
type thread struct {
	id     int
	buffer uint64     // the address of its memory for replaced paths, once it has some
	saved  *registers // as they were before the current call was changed
}

func attach(conn *os.File) (*session, error) {
	var id int
	var dir string
	if _, err := fmt.Fscanf(bufio.NewReader(conn), "%d %q\n", &id, &dir); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(dir, rulesName))
	if err != nil {
		return nil, err
	}
	var rules Rules
	if err := json.Unmarshal(text, &rules); err != nil {
		return nil, err
	}
	if !CanTurn {
		rules.Moves = nil
	}
	log, err := os.OpenFile(filepath.Join(dir, logName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	const options = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_EXITKILL |
		unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC
	if err := ptrace(unix.PTRACE_SEIZE, id, options); err != nil {
		_ = log.Close()
		return nil, err
	}
	return &session{paths: newResolver(rules), links: rules.Links, log: log, logged: map[string]Use{}, threads: map[int]*thread{}}, nil
}

func ptrace(request, id int, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(id), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// run serves the tracees' stops until none is left.
func (s *session) run() {
	defer s.log.Close()
	for {
		var status unix.WaitStatus
		id, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return
		case status.Stopped():
			request, signal := s.stopped(id, status)
			_ = ptrace(request, id, uintptr(signal)) // It may have been killed meanwhile.
		default:
			delete(s.threads, id)
		}
	}
}

// stopped handles one stop, and returns how the thread goes on.
func (s *session) stopped(id int, status unix.WaitStatus) (request int, signal unix.Signal) {
	t := s.threads[id]
	if t == nil {
		t = &thread{id: id}
		s.threads[id] = t
	}
	const syscallStop = unix.SIGTRAP | 0x80
	switch event := int(status >> 16); {
	case event == unix.PTRACE_EVENT_SECCOMP:
		s.enter(t)
		if t.saved != nil {
			return unix.PTRACE_SYSCALL, 0
		}
	case event == unix.PTRACE_EVENT_EXEC:
		*t = thread{id: id}
		// The kernel opens a script's interpreter itself.
		if program, err := os.Readlink(procPath(id, "exe")); err == nil {
			s.note(program, Ran)
		}
	case event == unix.PTRACE_EVENT_STOP && status.StopSignal() != unix.SIGTRAP:
		return unix.PTRACE_LISTEN, 0
	case event != 0:
	case status.StopSignal() == syscallStop:
		t.finishCall()
	default:
		return unix.PTRACE_CONT, status.StopSignal()
	}
	return unix.PTRACE_CONT, 0
}

func procPath(id int, name string) string { return "/proc/" + strconv.Itoa(id) + "/" + name }

// syscallInfo is struct ptrace_syscall_info, as it is at a seccomp stop.
type syscallInfo struct {
	_      uint32
	arch   uint32
	_      [2]uint64
	number uint64
	args   [6]uint64
	_      uint64
}

// enter notes the paths of the call that a thread is about to make, and turns them.
func (s *session) enter(t *thread) {
	var info syscallInfo
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(t.id), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	if errno == unix.ESRCH {
		return
	}
	if errno != 0 || info.arch != auditArch {
		s.missed()
		return
	}
	c := calls[info.number]
	var replaced map[int]string
	for _, o := range c.operands {
		switch {
		case info.number == unix.SYS_OPENAT2:
			// Its flags come first in a structure.
			if s.read(t, info.args[c.openFlags], s.text[:8]) {
				o.use, o.follow = opening(binary.NativeEndian.Uint64(s.text[:]))
			}
		case c.openFlags != 0:
			o.use, o.follow = opening(info.args[c.openFlags])
		case c.atFlags != 0:
			o.follow = info.args[c.atFlags]&unix.AT_SYMLINK_NOFOLLOW == 0
		}
		name, ok := s.operandPath(t, o, info.args)
		if !ok {
			continue
		}
		if turned := s.use(name, o); turned != "" && o.path != none {
			if replaced == nil {
				replaced = map[int]string{}
			}
			replaced[o.path] = turned
		}
	}
	if c.reshapes {
		s.paths.forget()
	}
	if replaced != nil && t.replacePaths(replaced) != nil {
		s.missed()
	}
}

// operandPath returns the absolute path that a call names. A call on a file that is open already names none.
func (s *session) operandPath(t *thread, o operand, args [6]uint64) (string, bool) {
	name := "."
	if o.path != none {
		name = s.readString(t, args[o.path])
	}
	if name == "" || name[0] == '/' {
		return name, name != ""
	}
	base := "cwd"
	if o.dir != none && int32(args[o.dir]) != unix.AT_FDCWD {
		base = "fd/" + strconv.Itoa(int(int32(args[o.dir])))
	}
	dir, err := os.Readlink(procPath(t.id, base))
	if errors.Is(err, os.ErrPermission) {
		s.missed()
	}
	return dir + "/" + name, strings.HasPrefix(dir, "/")
}

// use notes a path and the links on its way. It returns the path to use in its place, or "".
func (s *session) use(name string, o operand) (turned string) {
	at := s.paths.resolve(name, o.follow)
	if isVirtual(at.seen) {
		return ""
	}
	for _, link := range at.links {
		s.note(link, Looked)
	}
	actual := s.paths.turn(at.seen)
	// Programs look at each folder on the way to a file, which alone is no reason to turn anything.
	if actual == at.seen && !at.detour || o.use == Looked && !at.detour && isFolder(at.seen) && isFolder(actual) {
		s.note(at.seen, o.use)
		return ""
	}
	if o.use.Has(Written) || exists(actual) || exists(at.seen) {
		o.use |= Turned
	}
	s.note(actual, o.use)
	return actual
}

func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// note logs a use before the call goes on, so that the log is whole whenever the command is seen to have done something.
func (s *session) note(name string, use Use) {
	if s.logged[name]&use == use {
		return
	}
	s.logged[name] |= use
	if _, err := s.log.Write(append(append([]byte{byte(use)}, name...), 0)); err != nil {
		// Going on would pass a part of the uses off as all of them. The tracees die with the tracer.
		os.Exit(1)
	}
}

func (s *session) missed() { s.note("", Looked) }

// readString returns "" for an address that the call itself will refuse.
func (s *session) readString(t *thread, address uint64) string {
	// Most paths are short, and a read must not run into a page that is not mapped.
	const piece = 256
	for n := 0; address != 0 && n < len(s.text); {
		at := address + uint64(n)
		part := s.text[n:min(len(s.text), n+piece-int(at%piece))]
		if !s.read(t, at, part) {
			return ""
		}
		if end := bytes.IndexByte(part, 0); end >= 0 {
			return string(s.text[:n+end])
		}
		n += len(part)
	}
	return ""
}

func (s *session) read(t *thread, address uint64, into []byte) bool {
	local := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	_, err := unix.ProcessVMReadv(t.id, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	if err == nil || errors.Is(err, unix.EFAULT) || errors.Is(err, unix.ESRCH) {
		return err == nil
	}
	// Some containers allow ptrace, and not the faster call.
	if _, err := unix.PtracePeekData(t.id, uintptr(address), into); err != nil {
		s.missed()
		return false
	}
	return true
}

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
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// serve starts a tracer for each command that calls on the socket that is its standard input.
func serve() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for {
		fd, _, err := unix.Accept4(0, unix.SOCK_CLOEXEC)
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ECONNABORTED) {
			continue
		}
		if err != nil {
			return err
		}
		conn := os.NewFile(uintptr(fd), "command")
		cmd := exec.Command(self, tracerArg)
		cmd.Stdin, cmd.Env = conn, []string{"GOGC=off", "GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1"}
		if err := cmd.Start(); err != nil {
			fmt.Fprintln(conn, err)
		} else {
			go func() { _ = cmd.Wait() }()
		}
		_ = conn.Close()
	}
}

// trace traces the command whose connection is its standard input, and all its descendants.
//
// It has a process to itself, so that it can wait without telling Go's
// scheduler, which would wake other threads at each of a build's million stops.
func trace() error {
	// The kernel takes requests about a tracee only from the thread that attached.
	runtime.LockOSThread()
	s, err := attach(os.Stdin)
	if err != nil {
		fmt.Fprintln(os.Stdin, err)
		return err
	}
	fmt.Fprintln(os.Stdin, s.links)
	s.run()
	return nil
}

// A session traces one command and its descendants.
type session struct {
	paths   *resolver
	links   bool
	log     *os.File
	logged  map[string]Use
	threads map[int]*thread
	text    [unix.PathMax]byte

	// settled holds the uses that have been noted and need no turning, by the path as it was written.
	// Compilers look for the same headers again and again.
	settled map[attempt]bool
	// movers holds the threads that may still be changing their working folder, which others may share.
	movers map[int]bool
}

// An attempt is a use of a path.
type attempt struct {
	name   string
	use    Use
	follow bool
}

// A thread is a tracee.
type thread struct {
	id     int
	cwd    string     // as it was last read, or ""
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
	return &session{paths: newResolver(rules), links: rules.Links, log: log, logged: map[string]Use{}, threads: map[int]*thread{}, settled: map[attempt]bool{}, movers: map[int]bool{}}, nil
}

func ptrace(request, id int, data uintptr) error {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(id), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// run serves the tracees' stops until none is left.
func (s *session) run() {
	// The collector is off, since it cannot stop this goroutine while it waits.
	const stopsPerCollection = 50_000
	for stops := 1; ; stops++ {
		if stops%stopsPerCollection == 0 {
			runtime.GC()
		}
		var status unix.WaitStatus
		result, _, errno := unix.RawSyscall6(unix.SYS_WAIT4, ^uintptr(0), uintptr(unsafe.Pointer(&status)), unix.WALL, 0, 0, 0)
		switch id := int(result); {
		case errno == unix.EINTR:
		case errno != 0:
			return
		case status.Stopped():
			request, signal := s.stopped(id, status)
			_ = ptrace(request, id, uintptr(signal)) // It may have been killed meanwhile.
		default:
			delete(s.threads, id)
			s.arrived(id)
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
	s.arrived(id)
	const syscallStop = unix.SIGTRAP | 0x80
	switch event := int(status >> 16); {
	case event == unix.PTRACE_EVENT_SECCOMP:
		s.enter(t)
		if t.saved != nil || s.movers[id] {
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

// arrived notes that a thread has finished its last call. If that changed its working folder, none is known any more.
func (s *session) arrived(id int) {
	if s.movers[id] {
		delete(s.movers, id)
		s.forgetFolders()
	}
}

func (s *session) forgetFolders() {
	for _, t := range s.threads {
		t.cwd = ""
	}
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
	reshaped := false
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
		if !ok || s.settled[attempt{name, o.use, o.follow}] && !c.reshapes {
			continue
		}
		reshaped = reshaped || c.reshapes && (c.makesLink || !isPlain(name))
		turned := s.use(name, o)
		s.settled[attempt{name, o.use, o.follow}] = turned == ""
		if turned != "" && o.path != none {
			if replaced == nil {
				replaced = map[int]string{}
			}
			replaced[o.path] = turned
		}
	}
	if reshaped || c.reshapes && replaced != nil {
		s.paths.forget()
		clear(s.settled)
		s.forgetFolders()
	}
	if c.changesFolder {
		s.movers[t.id] = true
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
	var dir string
	if o.dir != none && int32(args[o.dir]) != unix.AT_FDCWD {
		dir = s.readLink(t, "fd/"+strconv.Itoa(int(int32(args[o.dir]))))
	} else {
		if t.cwd == "" || len(s.movers) > 0 {
			t.cwd = s.readLink(t, "cwd")
		}
		dir = t.cwd
	}
	return dir + "/" + name, strings.HasPrefix(dir, "/")
}

func (s *session) readLink(t *thread, name string) string {
	target, err := os.Readlink(procPath(t.id, name))
	if errors.Is(err, os.ErrPermission) {
		s.missed()
	}
	return target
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

// isPlain reports whether a path is an ordinary file or nothing, so that no other path leads through it.
func isPlain(name string) bool {
	info, err := os.Lstat(name)
	return err != nil || info.Mode().IsRegular()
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
	local := unix.Iovec{Base: &into[0], Len: uint64(len(into))}
	remote := unix.RemoteIovec{Base: uintptr(address), Len: len(into)}
	_, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, uintptr(t.id), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	if errno == 0 || errno == unix.EFAULT || errno == unix.ESRCH {
		return errno == 0
	}
	// Some containers allow ptrace, and not the faster call.
	if _, err := unix.PtracePeekData(t.id, uintptr(address), into); err != nil {
		s.missed()
		return false
	}
	return true
}

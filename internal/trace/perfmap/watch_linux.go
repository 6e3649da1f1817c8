package perfmap

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/attrib/attrib/internal/host/proc"
)

// watch claims each new map of this program's processes as it appears. Those of
// their own children are never read, and a killed run reads none, so Read would not find them all.
var watch = sync.OnceFunc(func() {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return
	}
	events := os.NewFile(uintptr(fd), "inotify")
	if _, err := unix.InotifyAddWatch(fd, folder, unix.IN_CREATE); err != nil {
		events.Close()
		return
	}
	go func() {
		buffer := make([]byte, 64<<10)
		for {
			n, err := events.Read(buffer)
			if err != nil {
				return
			}
			for rest := buffer[:n]; len(rest) > 0; {
				// An event's last field is the length of the name that follows it.
				end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[unix.SizeofInotifyEvent-4:])
				claim(folder + "/" + unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end]))
				rest = rest[end:]
			}
		}
	}()
})

// claim has a file removed at the end, if it is the map of a process that this program started.
func claim(path string) {
	pid, ok := Process(path)
	if !ok {
		return
	}
	tag, err := proc.Tag()
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if err == nil && bytes.Contains(environment, []byte(tag)) {
		_ = proc.RemoveFileAtExit(path)
	}
}

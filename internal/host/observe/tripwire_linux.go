package observe

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// Tripwire starts to notice when any process opens one of some files, which
// needs no ptrace. The function that it returns ends that, and returns those that were opened.
// It cannot tell who opened them, and it notices nothing where inotify is not to be had.
func Tripwire(paths []string) (opened func() []string) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return func() []string { return nil }
	}
	watched := map[uint32]string{}
	for _, path := range paths {
		if id, err := unix.InotifyAddWatch(fd, path, unix.IN_OPEN|unix.IN_ONESHOT|unix.IN_DONT_FOLLOW); err == nil {
			watched[uint32(id)] = path
		}
	}
	return func() (opened []string) {
		defer unix.Close(fd)
		// An event on a file has no name, so all are of one size: the watch, the mask, and two more words.
		var event [unix.SizeofInotifyEvent]byte
		for {
			if n, _ := unix.Read(fd, event[:]); n != len(event) {
				return opened
			}
			if binary.NativeEndian.Uint32(event[4:])&unix.IN_OPEN != 0 {
				opened = append(opened, watched[binary.NativeEndian.Uint32(event[:])])
			}
		}
	}
}

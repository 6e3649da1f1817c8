//go:build unix

package symbols

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile maps a file for the life of the program, so that only the pages
// that are used are read.
func mapFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
}

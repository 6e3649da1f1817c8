package inputs

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/attrib/attrib/internal/host/observe"
)

// The states of a path that are not a hash of its content.
const (
	Missing = "missing"
	Folder  = "folder"
)

// hashes remembers the states of files by their path and stamp.
var hashes sync.Map

// State describes what is at a path, without following a link there. Two files
// have the same state if they have the same content and are both executable or both not.
func State(path string) string {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return Missing
	case info.IsDir():
		return Folder
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(path)
		return "link to " + target
	case !info.Mode().IsRegular():
		return "special"
	}
	memo := path + "\x00" + Stamp(info)
	if state, known := hashes.Load(memo); known {
		return state.(string)
	}
	f, err := os.Open(path)
	if err != nil {
		return "unreadable"
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return "unreadable"
	}
	state := fmt.Sprintf("%x %t", h.Sum(nil), info.Mode()&0o100 != 0)
	hashes.Store(memo, state)
	return state
}

// SameContent reports whether two states are those of files with the same bytes, and some.
func SameContent(a, b string) bool {
	const empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
	hashA, _, _ := strings.Cut(a, " ")
	hashB, _, _ := strings.Cut(b, " ")
	return hashA == hashB && len(hashA) == len(empty) && hashA != empty
}

// Stamp changes whenever a file does, and is much cheaper than its hash.
func Stamp(info fs.FileInfo) string {
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), uint32(info.Mode()), changeTime(info))
}

// ChangedSince reports whether what a use of a path found may have changed since a time.
func ChangedSince(path string, use observe.Use, since time.Time) bool {
	info, err := os.Lstat(path)
	if err != nil {
		// A removal changes the folder.
		return path != "/" && ChangedSince(filepath.Dir(path), observe.Listed, since)
	}
	if info.IsDir() && !use.Has(observe.Listed) {
		return false
	}
	// Files get their times from a clock that lags by a tick, and some file systems keep whole seconds.
	changed, lag := time.Unix(0, changeTime(info)), 10*time.Millisecond
	if changed.Nanosecond() == 0 {
		lag = 2 * time.Second
	}
	return changed.Add(lag).After(since)
}

// StartsWith reports whether a regular file begins with one of some marks.
func StartsWith(path string, marks ...string) bool {
	// Opening a pipe would block.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head := make([]byte, 8)
	n, _ := io.ReadFull(f, head)
	for _, mark := range marks {
		if strings.HasPrefix(string(head[:n]), mark) {
			return true
		}
	}
	return false
}

// IsELF reports whether a file is a program, a shared library or an object file.
func IsELF(path string) bool { return StartsWith(path, "\x7fELF") }

// IsCompiled reports whether a file is ELF or a static library.
func IsCompiled(path string) bool { return StartsWith(path, "\x7fELF", "!<arch>", "!<thin>") }

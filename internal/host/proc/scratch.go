package proc

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// rootLength is the length of the scratch root's path. Paths reach a worker's
// stack and heap, where their lengths move counts.
const rootLength = 80

// plainPath matches paths that survive Valgrind's % expansion and a shell's
// word splitting.
var plainPath = regexp.MustCompile(`^/[\w./+-]{0,59}$`)

var scratch struct {
	sync.Mutex
	root string
	made int
	stop func()
}

func scratchRoot() (string, error) {
	scratch.Lock()
	defer scratch.Unlock()
	if scratch.root != "" {
		return scratch.root, nil
	}
	parent := os.TempDir()
	if runtime.GOOS == "linux" && !plainPath.MatchString(parent) {
		parent = "/tmp"
	}
	root := filepath.Join(parent, "attrib-"+strings.ToLower(rand.Text()[:12]))
	root += strings.Repeat("_", max(0, rootLength-len(root)))
	// The janitor comes first, so that the folder goes even if the program ends between the two.
	stop, err := startJanitor(root)
	if err != nil {
		return "", fmt.Errorf("cannot start the clean-up process: %w", err)
	}
	if err := os.Mkdir(root, 0o700); err != nil {
		stop()
		return "", fmt.Errorf("cannot make a temporary folder: %w\nSet TMPDIR to a writable folder with a short, plain name", err)
	}
	scratch.root, scratch.stop = root, stop
	return root, nil
}

// Scratch makes a temporary folder. On Linux its path always has the same
// length and needs no quoting. It is removed when the program ends, or
// earlier by the caller.
func Scratch() (string, error) {
	root, err := scratchRoot()
	if err != nil {
		return "", err
	}
	scratch.Lock()
	scratch.made++
	dir := filepath.Join(root, fmt.Sprintf("%07d", scratch.made))
	scratch.Unlock()
	return dir, os.Mkdir(dir, 0o700)
}

// Tag returns an environment entry of fixed length. A process that carries it
// is killed when the program ends, even if it has left its process group.
func Tag() (string, error) {
	root, err := scratchRoot()
	return tagFor(root), err
}

func tagFor(root string) string {
	return "ATTRIB_RUN=" + strings.TrimRight(strings.TrimPrefix(filepath.Base(root), "attrib-"), "_")
}

// Cleanup kills what is still running and removes the temporary folders. On
// Linux the same happens, a moment later, if the program ends without it.
func Cleanup() {
	scratch.Lock()
	defer scratch.Unlock()
	if scratch.root != "" {
		scratch.stop()
		scratch.root = ""
	}
}

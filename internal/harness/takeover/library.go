package takeover

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/attrib/attrib/internal/host/proc"
)

//go:embed c/serve.c
var serveSource string

//go:embed c/virtual.c
var virtualSource string

//go:embed c/readers.c
var readersSource string

// libraryName is the file name by which the library's own instructions are known in a dump.
const libraryName = "attrib-takeover.so"

// libraries holds the path of each framework's library, once that is built.
var libraries struct {
	sync.Mutex
	paths map[*Framework]string
}

// library builds a framework's library, with the C compiler that C++ and Rust need anyway.
func library(ctx context.Context, f *Framework) (string, error) {
	libraries.Lock()
	defer libraries.Unlock()
	if _, err := os.Stat(libraries.paths[f]); err == nil {
		return libraries.paths[f], nil
	}
	dir, err := proc.Scratch()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, libraryName)
	var output proc.Tail
	// A benchmark's exceptions pass through the hook. Lazy binding would be counted in the first stretch.
	cmd := exec.Command("cc", "-O1", "-fPIC", "-shared", "-fexceptions", "-pthread", "-Wl,-z,now", "-o", path, "-x", "c", "-", "-ldl")
	cmd.Stdin, cmd.Stderr = strings.NewReader(serveSource+virtualSource+readersSource+f.Hook), &output
	if err := proc.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("cc does not build the library that attrib preloads: %w\n%s\nInstall gcc or clang", err, output.Lines(10))
	}
	if libraries.paths == nil {
		libraries.paths = map[*Framework]string{}
	}
	libraries.paths[f] = path
	return path, nil
}

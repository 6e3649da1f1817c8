package memory

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/cache"
	"github.com/attrib/attrib/internal/host/proc"
)

//go:embed hook/hook.c
var hookSource string

// LedgerVariable names the ledger in a process's environment. The hook is idle
// without it, so a harness may take it from the processes that are not its calls.
const LedgerVariable = "ATTRIB_LEDGER"

const hookName = "attrib-memory.so"

// buildHook returns the path of the library that keeps the ledger.
func buildHook(ctx context.Context) (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("allocations can be watched only on Linux")
	}
	compiler, found := findCompiler()
	if !found {
		return "", errors.New("watching allocations needs a C compiler, and there is no cc, gcc or clang on the PATH")
	}
	// Another compiler may stand for another libc, where a cache is shared between containers.
	info, err := os.Stat(compiler)
	if err != nil {
		return "", err
	}
	key := cache.Key(hookSource, runtime.GOARCH, compiler, fmt.Sprint(info.Size(), info.ModTime().Unix()))
	dir, err := cache.Files(key, func() (map[string][]byte, error) {
		library, err := compileHook(ctx, compiler)
		return map[string][]byte{hookName: library}, err
	})
	if err != nil {
		return "", err
	}
	// LD_PRELOAD cannot hold a path with a space or a colon, which the cache's may have.
	scratch, err := proc.Scratch()
	if err != nil {
		return "", err
	}
	link := filepath.Join(scratch, hookName)
	return link, os.Symlink(filepath.Join(dir, hookName), link)
}

func findCompiler() (path string, found bool) {
	for _, name := range []string{"cc", "gcc", "clang"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}

func compileHook(ctx context.Context, compiler string) ([]byte, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	library := filepath.Join(dir, hookName)
	var output proc.Tail
	// With tail calls, another preloaded clock still sees who has called it.
	cmd := exec.Command(compiler, "-std=gnu11", "-O1", "-foptimize-sibling-calls", "-fno-builtin", "-fPIC", "-shared", "-o", library, "-x", "c", "-", "-ldl", "-lpthread")
	cmd.Stdin, cmd.Stderr = strings.NewReader(hookSource), &output
	if err := proc.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("%s cannot build the library that watches allocations: %w%s", compiler, err, output.Lines(3))
	}
	return os.ReadFile(library)
}

// hooked returns a launch whose processes write to a ledger.
func hooked(l build.Launch, hook, ledger string) build.Launch {
	env := build.EnvMap(l.Env)
	// The hook comes first, and hands on to any allocator that the user preloads.
	env["LD_PRELOAD"] = strings.TrimSpace(hook + " " + env["LD_PRELOAD"])
	env[LedgerVariable] = ledger
	// CPython would serve small objects from pools of its own.
	env["PYTHONMALLOC"] = "malloc"
	return build.Launch{Args: slices.Clone(l.Args), Env: build.EnvList(env), Dir: l.Dir}
}

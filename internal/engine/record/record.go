// Package record profiles a whole command, with its threads and children.
package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/trace/perfmap"
)

// A Command is what to record. It runs in the user's folder and environment.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Result is the profile of a command that ran, however it ended.
type Result struct {
	Profile   *profile.Profile
	Calls     map[string]int64 // by function; nil if calls were not counted
	Processes int
	Sampled   string // how, if the profile is of samples
	Warnings  []string
	Failure   error // why the command did not succeed
}

// Check says why the command cannot be started.
func (c Command) Check() error {
	_, err := exec.LookPath(c.Args[0])
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("cannot run %s: it is not executable", c.Args[0])
	case filepath.Base(c.Args[0]) != c.Args[0]:
		return fmt.Errorf("cannot run %s: there is no such program", c.Args[0])
	}
	return fmt.Errorf("cannot run %[1]s: it is not on the PATH.\nFor a program in this folder write ./%[1]s; for a pipeline, sh -c '…'", c.Args[0])
}

// IsGo reports whether the command itself is a Go program.
func (c Command) IsGo() bool {
	path, err := exec.LookPath(c.Args[0])
	return err == nil && build.IsGo(path)
}

// How long a command has to end by itself after Ctrl-C, and then after SIGTERM.
const (
	interruptGrace = time.Second
	terminateGrace = 20 * time.Second
)

// run runs the command under a profiler, whose own arguments come first, and
// returns how it ended.
//
// Unlike a worker it stays in the terminal's process group, so that it can read
// from the terminal and gets Ctrl-C itself. When ctx ends it is asked to stop
// rather than killed, which lets the profiler write what it has.
func (c Command) run(ctx context.Context, profiler, env []string) (*os.ProcessState, error) {
	tag, err := proc.Tag()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, profiler[0], append(profiler[1:], c.Args...)...)
	cmd.Env = append(append(os.Environ(), env...), tag)
	if os.Getenv(perfmap.Variable) == "" {
		cmd.Env = append(cmd.Env, perfmap.Ask())
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	cmd.WaitDelay = terminateGrace
	cmd.Cancel = func() error {
		time.AfterFunc(interruptGrace, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })
		return nil
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return nil, fmt.Errorf("cannot start %s: %w", profiler[0], err)
	}
	return cmd.ProcessState, nil
}

// relative returns a function that makes paths in the working folder relative to it.
func relative() func(string) string {
	dir, _ := os.Getwd()
	real, _ := filepath.EvalSymlinks(dir)
	return func(path string) string {
		for _, dir := range []string{dir, real} {
			if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsAbs(path) && filepath.IsLocal(inside) && filepath.Dir(dir) != dir {
				return inside
			}
		}
		return path
	}
}

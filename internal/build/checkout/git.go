// Package checkout is attrib's side of git: it finds a repository, lists its
// files, checks commits out into other folders, and follows lines from one
// version to another. It changes nothing of the user's: not the working tree,
// the index, the refs, the configuration or the list of worktrees.
//
// Paths in a repository have slashes, and start at its root unless a function
// says otherwise.
package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
)

// redirecting are the variables by which git points its hooks at one
// repository, and those that would change what our commands mean.
var redirecting = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE",
	"GIT_GRAFT_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_CONFIG", "GIT_DIFF_OPTS",
}

// Environ is os.Environ without the variables that a git hook inherits. With
// them, a build that runs git in a Tree would reach the user's repository.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(redirecting, name)
	})
}

// A git runs commands in one folder.
type git struct {
	dir string
	env []string
}

func (g git) with(env ...string) git { return git{g.dir, slices.Concat(g.env, env)} }

// A gitError is a command that ran and failed.
type gitError struct {
	command string
	said    string
}

func (e *gitError) Error() string { return fmt.Sprintf("git %s failed:\n%s", e.command, e.said) }

// refused tells git's "no" from a failure to ask.
func refused(err error) bool {
	_, ok := errors.AsType[*gitError](err)
	return ok
}

func (g git) run(ctx context.Context, args ...string) (string, error) {
	var settings []string
	for _, setting := range []string{
		"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "core.quotePath=true", "submodule.recurse=false",
		"core.splitIndex=false", // half of a temporary index would land in the user's repository
	} {
		settings = append(settings, "-c", setting)
	}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir = g.dir
	// Without optional locks, git status does not rewrite the index.
	cmd.Env = slices.Concat(Environ(), []string{"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"}, g.env)
	var stdout bytes.Buffer
	var stderr proc.Tail
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := proc.Run(ctx, cmd)
	if _, ok := errors.AsType[*exec.ExitError](err); ok {
		command := args[slices.IndexFunc(args, func(arg string) bool { return arg[0] != '-' && !strings.Contains(arg, "=") })]
		err = &gitError{command, stderr.Lines(8)}
	}
	return stdout.String(), err
}

// line runs a command that prints one line.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// records runs a command that ends each record with a zero byte.
func (g git) records(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

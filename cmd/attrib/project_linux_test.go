package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/testenv"
)

// A project is a repository of testdata/faulty, with a cache and a temporary
// folder of its own, so that whatever a command leaves behind can be seen.
type project struct {
	*testing.T
	top, dir, tmp string
	program       string
	env           []string
	user          *syscall.Credential
}

func newProject(t *testing.T, name string) *project {
	t.Parallel()
	testenv.Need(t, "valgrind", "cc", "git")
	// t.TempDir is too long for attrib to use, and closed to other users.
	top, err := os.MkdirTemp("", "faults")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Command("sh", "-c", `chmod -R u+w "$0"; rm -rf "$0"`, top).Run() })
	p := &project{T: t, top: top, dir: filepath.Join(top, name), tmp: filepath.Join(top, "tmp"), program: "attrib"}
	p.env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + p.tmp, "PROJECT=" + p.dir, "HOME=" + filepath.Join(top, "home "+name)}
	if err := errors.Join(os.CopyFS(p.dir, os.DirFS("testdata/faulty")), os.Mkdir(p.tmp, 0o777)); err != nil {
		t.Fatal(err)
	}
	p.shell(`git init -q; git add .; for m in one two; do git -c user.name=test -c user.email=test@example.com commit -qm $m --allow-empty; done`)
	return p
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.dir, p.env, &syscall.SysProcAttr{Credential: p.user}
	return cmd
}

func (p *project) shell(script string) string {
	p.Helper()
	out, err := p.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// start starts attrib. wait checks its exit status, and that its output matches a pattern.
func (p *project) start(args string) (_ *os.Process, wait func(status int, pattern string) string) {
	p.Helper()
	var out bytes.Buffer
	cmd := p.command(p.program, strings.Fields(args)...)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd.Process, func(status int, pattern string) string {
		p.Helper()
		_ = cmd.Wait()
		if got := cmd.ProcessState.ExitCode(); got != status || !regexp.MustCompile(pattern).Match(out.Bytes()) {
			p.Fatalf("attrib %s: exit status %d, want %d and %q:\n%.6000s", args, got, status, pattern, &out)
		}
		return out.String()
	}
}

func (p *project) run(args string, status int, pattern string) string {
	p.Helper()
	_, wait := p.start(args)
	return wait(status, pattern)
}

// await fails unless lacking comes to return nothing.
func (p *project) await(lacking func() string) {
	p.Helper()
	for deadline := time.Now().Add(2 * time.Minute); lacking() != ""; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatal(lacking())
		}
	}
}

// leavesNothing waits, since after SIGKILL another process cleans up.
func (p *project) leavesNothing() {
	p.Helper()
	p.await(func() string {
		left, _ := filepath.Glob(filepath.Join(p.tmp, "*"))
		left = slices.DeleteFunc(left, func(path string) bool { return strings.Contains(path, "attrib-cache-") })
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, link := range links {
			if dir, _ := os.Readlink(link); strings.HasPrefix(dir, p.top) {
				left = append(left, link)
			}
		}
		if len(left) == 0 {
			return ""
		}
		return "left behind: " + strings.Join(left, " ")
	})
	if trees := p.shell("git worktree list"); strings.Count(trees, "\n") != 1 {
		p.Fatalf("worktrees left behind:\n%s", trees)
	}
}

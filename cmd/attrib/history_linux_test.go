package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHistoryFaults(t *testing.T) {
	p := newProject(t, "project")
	// Only the middle one of three commits pauses, and its subject is hostile.
	p.shell(`commit() { git -c user.name=test -c user.email=test@example.com commit -qam "$1"; }
		sed -i 's/"PAUSE"/"WAIT"/g' worker.c; commit "$(printf '\033[2J$(touch run) %%s \377')"
		git revert -n HEAD; commit last`)
	paused := filepath.Join(p.top, "paused")
	history := "history HEAD~2.. --case a.op.2 --calls 2 --env WAIT=count --store ../store --env PAUSED=" + paused
	for signal, status := range map[os.Signal]int{os.Interrupt: 2, os.Kill: -1} {
		process, wait := p.start(history)
		p.await(func() string {
			if os.Remove(paused) != nil {
				return "the second commit was not reached"
			}
			return ""
		})
		_ = process.Signal(signal)
		wait(status, "(?s)1 commit from .*incomplete.*interrupted|^$")
		p.leavesNothing()
		if kept := p.shell("ls -A ../store"); strings.Count(kept, "\n") != 1 {
			t.Errorf("the store should hold just the first commit:\n%s", kept)
		}
	}
	if kept := p.saved(".attrib/incomplete.json"); !kept.Incomplete || len(kept.Commits) != 1 {
		t.Errorf("the interrupted history is kept as %+v", kept)
	}

	// Two runs share the store, in which a file has been damaged.
	p.shell(`for file in ../store/*; do echo '{"version":1,"ca' >"$file"; done`)
	calm := strings.Replace(history, "--env WAIT=count", "--env WAIT=never", 1)
	_, first := p.start(calm)
	_, second := p.start(calm)
	first(0, "(?s)is passed over.*3 commits from .*: no step")
	second(0, "3 commits from .*: no step")
	p.run(calm, 0, "Remembered counts: 3 of 3")

	// A commit that does not build has its subject printed.
	p.shell(`echo '#error' >worker.c; git -c user.name=test -c user.email=test@example.com commit -qam "$(git log -1 --format=%s HEAD~)"`)
	if out := p.run(calm, 0, `\[2J\$\(touch run\) %s .* does not build`); strings.Contains(out, "\x1b") {
		t.Errorf("a subject reached the terminal as it is: %q", out)
	}
	if left, _ := filepath.Glob(filepath.Join(p.top, "store", ".*")); len(left) > 0 {
		t.Errorf("left in the store: %v", left)
	}
	p.leavesNothing()
}

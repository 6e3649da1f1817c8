package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/attrib/attrib/store"
)

func (p *project) saved(name string) *store.Run {
	p.Helper()
	run, err := store.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.Fatal(err)
	}
	return run
}

func TestWorkerFaults(t *testing.T) {
	t.Parallel()
	for fault, cause := range map[string]string{
		"crash":    "died of SIGSEGV",
		"hang":     "gave no answer within",
		"deaf":     "gave no answer within|does not read",
		"garbage":  "read the command and gave no answer|gave no answer within",
		"endless":  "wrote a line of more than 64 MiB",
		"flood":    "gave no answer within",
		"orphan":   "exited with status 3",
		"negative": "reported a time of -5",
	} {
		t.Run(fault, func(t *testing.T) {
			p := newProject(t, "project")
			commands := []string{"case a.op.2", "count", "report --quick"}
			flags := " --env FAULT=" + fault
			switch fault {
			case "hang", "deaf", "flood":
				flags += " --timeout 2s"
			case "crash", "orphan":
				commands = append(commands, "differential", "growth a.op", "audit --case a.op.2", "bisect a.op.2 --good HEAD~")
			}
			for _, command := range commands {
				if out := p.run(command+flags, 2, cause); len(out) > 20_000 || strings.Contains(out, "\x1b") {
					t.Errorf("attrib %s passed the worker's noise on:\n%.2000q", command, out)
				}
				p.leavesNothing()
			}
		})
	}
}

func TestSignalInEachPhase(t *testing.T) {
	t.Parallel()
	for _, phase := range []string{"build", "build1", "count", "clock"} {
		t.Run(phase, func(t *testing.T) {
			p := newProject(t, "project")
			const count = "count --baseline HEAD --limit 1% --jobs 4 --clock-all --pairs 2 --save run.json"
			// Each side has its own copy of the project, so the signs of a pause are kept outside it.
			p.env = append(p.env, "OUTSIDE="+p.top)
			paused := filepath.Join(p.top, "paused")
			p.shell("echo earlier >run.json; touch ../pause-" + phase)
			for signal, status := range map[os.Signal]int{os.Interrupt: 2, os.Kill: -1} {
				process, wait := p.start(count + " --env PAUSE=" + phase + " --env PAUSED=" + paused)
				p.await(func() string {
					if os.Remove(paused) != nil {
						return "the phase was not reached"
					}
					return ""
				})
				_ = process.Signal(signal)
				wait(status, "interrupted|^$")
				p.leavesNothing()
				p.shell("grep -qx earlier run.json; rm -f ../paused")
			}
			if phase == "clock" {
				kept := p.saved("run.incomplete.json")
				if !kept.Incomplete || !slices.ContainsFunc(kept.Now(), func(c store.Case) bool { return c.Counts["Ir"] > 0 && len(c.Samples) > 0 }) {
					t.Errorf("what was measured is not kept as incomplete: %+v", kept)
				}
				p.run("compare run.incomplete.json run.incomplete.json --limit 1%", 2, "incomplete")
			}
			if strings.HasPrefix(phase, "build") {
				// The half-written worker is not taken from the cache.
				p.shell("rm ../pause-" + phase)
				p.run("count --baseline HEAD --case a.op.1 --env PAUSE="+phase, 0, "unchanged")
			}
		})
	}
}

func TestOddPlaces(t *testing.T) {
	p := newProject(t, "a b %p 100% é日本")
	p.env = append(p.env, "ATTRIB_CACHE="+filepath.Join(p.top, "cache é %q"))
	// Two runs race for the first build.
	_, first := p.start("count --baseline HEAD --case a.op.1 --save one.json")
	_, second := p.start("case a.op.1 --pairs 2 --save two.json")
	first(0, "unchanged")
	second(0, `worker\.c:\d+ +main +for \(volatile long k`)
	p.leavesNothing()

	p.env = slices.DeleteFunc(p.env, func(entry string) bool {
		return strings.HasPrefix(entry, "HOME=") || strings.HasPrefix(entry, "ATTRIB_CACHE=")
	})
	p.run("count --case a.op.1 --save three.json", 0, "1 exact")
	p.leavesNothing()
	want := p.saved("one.json").Now()[0].Counts["Ir"]
	for _, name := range []string{"two.json", "three.json"} {
		if got := p.saved(name).Now()[0].Counts["Ir"]; got != want {
			t.Errorf("%s has %v instructions, and one.json %v", name, got, want)
		}
	}
}

func TestUnprivilegedInReadOnlyFolder(t *testing.T) {
	p := newProject(t, "project")
	if os.Getuid() == 0 {
		program, err := exec.LookPath("attrib")
		if err != nil {
			t.Fatal(err)
		}
		p.program = filepath.Join(p.top, "attrib")
		p.shell("cp " + program + " ..; chown -R 65534:65534 ..")
		p.user = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	p.shell("chmod -R a-w .")
	p.run("count --baseline HEAD --limit 1% --case a.op.1", 0, "unchanged")
	p.run("count --save run.json", 2, "cannot write run.json: permission denied")
	p.run("case a.op.1 --no-clock", 2, `(?s)cannot make the output folder.*--out.*instructions per call`)
	p.run("case a.op.1 --no-clock --out ../out", 0, "attrib view ../out/")
	p.env = append(p.env, "ATTRIB_CACHE="+filepath.Join(p.dir, "cache"))
	p.run("count", 2, "(?s)permission denied.*ATTRIB_CACHE")
	p.leavesNothing()
}

func TestFullDisk(t *testing.T) {
	p := newProject(t, "project")
	// The counts took long to get, so they are printed though they cannot be saved.
	p.run("count --case a.op.1 --save /dev/full", 2, "(?s)1 exact.*cannot write /dev/full: no space left")
	if out := p.shell("attrib list >/dev/full || echo status $?"); !strings.Contains(out, "no space left") || !strings.Contains(out, "status 2") {
		t.Errorf("a failed write of the results gave %q", out)
	}
	p.leavesNothing()
}

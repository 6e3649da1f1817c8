// Package doctor finds out what works on this machine, and how to get the rest.
// It only reads: no setting is changed.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/perfctr"
)

// A Status says whether a thing is as measuring needs it.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Missing Status = "missing"
	Noisy   Status = "noisy" // all works, but times are less steady
	Unknown Status = "unknown"
)

// A Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Found  string `json:"found"`
	Lost   string `json:"lost,omitempty"`
	Fix    string `json:"fix,omitempty"`
}

// Examine looks at the machine.
func Examine(ctx context.Context) []Check {
	if runtime.GOOS != "linux" {
		return []Check{{
			Name: "system", Status: Missing, Found: runtime.GOOS, Fix: "use a Linux machine, virtual machine or container",
			Lost: "all that measures; convert, annotate, view, compare and merge work here",
		}}
	}
	root, cpus := os.DirFS("/"), proc.AllowedCPUs()
	// This comes first, before the programs below have kept a CPU busy.
	before := read(root, "proc/stat")
	select {
	case <-time.After(300 * time.Millisecond):
	case <-ctx.Done():
	}
	load := busy(before, read(root, "proc/stat"), cpus)

	cores := perfctr.CoresLike(cpus[len(cpus)-1])
	where := surroundings(root)
	checks := []Check{checkValgrind(ctx), checkPerf(ctx), paranoid(root, cores.Check("task-clock"), where), pmu(cores.Name(), cores.Check, where)}
	for _, p := range programs {
		checks = append(checks, p.check(ctx))
	}
	return append(checks, governor(root), load, where.check())
}

func checkValgrind(ctx context.Context) Check {
	tool, err := valgrind.Find(ctx)
	if err != nil {
		return Check{"Valgrind", Missing, absence("valgrind"), "exact counts and profiles, and --stalls; --engine perf works without it", "sudo apt-get install valgrind"}
	}
	return Check{Name: "Valgrind", Status: OK, Found: tool.Version}
}

func checkPerf(ctx context.Context) Check {
	tool, err := sampling.Find(ctx)
	if err != nil {
		return Check{"perf", Missing, absence("perf"), "sampled profiles and --stalls; count --engine perf works without it", sampling.Install}
	}
	return Check{Name: "perf", Status: OK, Found: tool.Version}
}

// absence says why a program could not be used.
func absence(program string) string {
	if path, err := exec.LookPath(program); err == nil {
		return path + " does not run"
	}
	return "not on the PATH"
}

// paranoid goes by a real attempt, since root, capabilities and seccomp all overrule the setting.
func paranoid(root fs.FS, attempt error, where place) Check {
	level := read(root, "proc/sys/kernel/perf_event_paranoid")
	c := Check{Name: "perf_event_paranoid", Status: Missing, Lost: "all of --engine perf, and --stalls"}
	switch {
	case attempt == nil:
		return Check{Name: c.Name, Status: OK, Found: level + "; you may count and sample your own processes"}
	case !errors.Is(attempt, fs.ErrPermission):
		c.Found, c.Fix = attempt.Error(), "use a kernel with CONFIG_PERF_EVENTS, outside any sandbox such as gVisor"
	case !slices.Contains([]string{"-1", "0", "1", "2"}, level):
		c.Found, c.Fix = level+"; the kernel refuses perf events", "sudo sysctl kernel.perf_event_paranoid=2"
		if where.container != "" {
			c.Fix += " (on the host)"
		}
	default:
		c.Found, c.Fix = level+", yet a security policy refuses perf events", "in a container: docker run --cap-add PERFMON …; else allow perf_event_open in the seccomp or SELinux policy"
	}
	return c
}

func pmu(hybrid string, check func(event string) error, where place) Check {
	c := Check{Name: "PMU"}
	if check("task-clock") != nil {
		c.Status, c.Found = Unknown, "cannot be tried without perf events"
		return c
	}
	var lacking []string
	for _, event := range perfctr.Events() {
		if check(event) != nil {
			lacking = append(lacking, event)
		}
	}
	if slices.Contains(lacking, "instructions") {
		c.Status, c.Found = Missing, "no hardware counters"
		c.Lost = "instructions, cycles, branch and cache events under --engine perf, which has task-clock and page-faults, and samples cpu-clock"
		if c.Fix = "see why the kernel has no driver for it: sudo dmesg | grep -i 'performance events'"; where.virtual {
			c.Fix = "have the host pass it on (qemu -cpu host,pmu=on), or use a bare-metal machine; --engine callgrind needs none"
		}
		return c
	}
	if c.Status, c.Found = OK, "hardware counters work"; len(lacking) > 0 {
		c.Found += ", except " + strings.Join(lacking, ", ")
	}
	if hybrid != "" {
		c.Found += fmt.Sprintf("; the processor is hybrid, and counts are of %s unless --cpu says otherwise", hybrid)
	}
	return c
}

// A program is a compiler or other tool that some suites need.
type program struct{ name, versionArg, lost, fix string }

var programs = []program{
	{"cc", "--version", "C workers, the embedded suite's among them", "sudo apt-get install build-essential"},
	{"c++", "--version", "C++ workers", "sudo apt-get install build-essential"},
	{"go", "version", "Go workers and --go", "sudo apt-get install golang-go"},
	{"cargo", "--version", "Rust workers", "sudo apt-get install cargo"},
	{"python3", "--version", "Python workers", "sudo apt-get install python3"},
	{"git", "--version", "--baseline, bisect and differential", "sudo apt-get install git"},
}

// versionLimit keeps a toolchain manager that starts a download from holding up the rest.
const versionLimit = 20 * time.Second

func (p program) check(ctx context.Context) Check {
	ctx, cancel := context.WithTimeout(ctx, versionLimit)
	defer cancel()
	var out strings.Builder
	cmd := exec.Command(p.name, p.versionArg)
	cmd.Stdout = &out
	if proc.Run(ctx, cmd) != nil {
		return Check{p.name, Missing, absence(p.name), p.lost, p.fix}
	}
	version, _, _ := strings.Cut(out.String(), "\n")
	return Check{Name: p.name, Status: OK, Found: version}
}

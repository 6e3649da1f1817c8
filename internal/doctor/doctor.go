// Package doctor finds out what works on this machine, and how to get the rest.
// It only reads: no setting is changed.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/host/machine"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/perfctr"
)

// A Status says whether a thing is as measuring needs it.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Missing Status = "missing"
	Old     Status = "old"   // it is there, but too old for some of attrib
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
			Lost: "all that measures; convert, annotate, view, compare, merge and show work here",
		}}
	}
	root, cpus := os.DirFS("/"), proc.AllowedCPUs()
	// This comes first, before the programs below have kept a CPU busy.
	before := read(root, "proc/stat")
	select {
	case <-time.After(300 * time.Millisecond):
	case <-ctx.Done():
	}
	types := machine.CoresOf(root)
	load := busy(before, read(root, "proc/stat"), cpus, types)

	cores := perfctr.CoresLike(types.ClockCPU(cpus))
	where := surroundings(root)
	checks := []Check{checkValgrind(ctx), checkPerf(ctx, cores), paranoid(root, cores.Check("task-clock"), where), pmu(cores.Name(), cores.Check, where)}
	for _, p := range programs {
		checks = append(checks, p.check(ctx))
	}
	return append(checks, governor(root), load, where.check(), coreTypes(types, cpus))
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
		c.Fix = "see why the kernel has no driver for it: sudo dmesg | grep -i 'performance events'"
		if where.virtual {
			c.Fix = "have the host pass it on (qemu -cpu host,pmu=on), or use a bare-metal machine; --engine callgrind needs none"
		}
		return c
	}
	c.Status, c.Found = OK, "hardware counters work"
	if len(lacking) > 0 {
		c.Found += ", except " + strings.Join(lacking, ", ")
	}
	if hybrid != "" {
		c.Found += fmt.Sprintf("; the processor is hybrid, and counts are of %s unless --cpu says otherwise", hybrid)
	}
	return c
}

package doctor

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/host/machine"
)

// This file looks at what unsteadies the clock. None of it moves Callgrind's counts.

func read(root fs.FS, path string) string {
	data, _ := fs.ReadFile(root, path)
	return strings.TrimSpace(string(data))
}

func governor(root fs.FS) Check {
	var governors []string
	paths, _ := fs.Glob(root, "sys/devices/system/cpu/cpufreq/policy*/scaling_governor")
	for _, path := range paths {
		if name := read(root, path); name != "" {
			governors = append(governors, name)
		}
	}
	slices.Sort(governors)
	switch found := strings.Join(slices.Compact(governors), ", "); found {
	case "":
		return Check{Name: "governor", Status: Unknown, Found: "the kernel does not control the CPUs' frequency"}
	case "performance":
		return Check{Name: "governor", Status: OK, Found: found}
	default:
		return Check{"governor", Noisy, found, "steady times, since the frequency follows the load", "sudo cpupower frequency-set --governor performance"}
	}
}

// busyLimit is the share of a CPU's time that others may take before the clock suffers.
const busyLimit = 0.2

// busy compares two readings of /proc/stat.
func busy(before, after string, cpus []int, types machine.Cores) Check {
	c := Check{Name: "CPU load", Status: OK}
	var mean, clock float64
	clockCPU, fastest := types.ClockCPU(cpus), types.Fastest(cpus)
	idlest, least := 0, 2.0
	for _, cpu := range cpus {
		usedBefore, allBefore := ticks(before, cpu)
		used, all := ticks(after, cpu)
		if all <= allBefore {
			c.Status, c.Found = Unknown, "/proc/stat does not tell"
			return c
		}
		share := min(1, max(0, (used-usedBefore)/(all-allBefore)))
		mean += share / float64(len(cpus))
		if cpu == clockCPU {
			clock = share
		}
		if share < least && slices.Contains(fastest, cpu) {
			idlest, least = cpu, share
		}
	}
	c.Found = fmt.Sprintf("%.0f%% busy in all; CPU %d, which the clock uses, %.0f%%", 100*mean, clockCPU, 100*clock)
	if clock > busyLimit || mean > busyLimit {
		c.Status, c.Lost, c.Fix = Noisy, "narrow intervals on the clock, and so verdicts on small changes", "stop other work; top shows it"
		if clock > busyLimit && least <= busyLimit {
			c.Fix += fmt.Sprintf(". Or measure with --cpu %d", idlest)
		}
	}
	return c
}

func coreTypes(types machine.Cores, cpus []int) Check {
	cpu := types.ClockCPU(cpus)
	switch types.Type(cpu) {
	case "":
		return Check{Name: "cores", Status: OK, Found: "no sign of more than one type"}
	case machine.Performance:
		return Check{Name: "cores", Status: OK, Found: fmt.Sprintf("hybrid; the clock uses CPU %d, a performance core", cpu)}
	}
	return Check{"cores", Noisy, "hybrid, and only efficiency cores are allowed", "times like those of the performance cores", "allow a performance core, in taskset or the container's cpuset"}
}

// ticks returns a CPU's time in use, which includes what a hypervisor took, and its time in all.
func ticks(stat string, cpu int) (used, all float64) {
	const idle, ioWait, columns = 3, 4, 8 // guests' time follows, and is in user time already
	for line := range strings.Lines(stat) {
		if rest, ok := strings.CutPrefix(line, "cpu"+strconv.Itoa(cpu)+" "); ok {
			fields := strings.Fields(rest)
			for i, field := range fields[:min(len(fields), columns)] {
				n, _ := strconv.ParseFloat(field, 64)
				if all += n; i != idle && i != ioWait {
					used += n
				}
			}
		}
	}
	return used, all
}

// A place is what the system runs in.
type place struct {
	virtual   bool
	container string
}

func surroundings(root fs.FS) (p place) {
	// Only x86 has the flag; elsewhere the firmware names its maker.
	firmware := read(root, "sys/class/dmi/id/sys_vendor") + " " + read(root, "sys/class/dmi/id/product_name")
	p.virtual = slices.Contains(strings.Fields(read(root, "proc/cpuinfo")), "hypervisor") || read(root, "sys/hypervisor/type") != "" ||
		slices.ContainsFunc([]string{"QEMU", "KVM", "VMware", "Virtual", "Google Compute"}, func(name string) bool { return strings.Contains(firmware, name) }) ||
		strings.Contains(firmware, "Amazon EC2") && !strings.Contains(firmware, "metal")
	p.container = read(root, "run/systemd/container")
	for _, sign := range [][2]string{{".dockerenv", "docker"}, {"run/.containerenv", "podman"}, {"run/secrets/kubernetes.io", "kubernetes"}} {
		if _, err := fs.Stat(root, sign[0]); err == nil {
			p.container = sign[1]
		}
	}
	return p
}

func (p place) check() Check {
	c := Check{Name: "machine", Status: Noisy, Lost: "steady times, if others share the processor", Fix: "gate on counts (attrib count --baseline COMMIT --limit 1%), which neighbours do not move"}
	switch {
	case p.virtual && p.container != "":
		c.Found = "a " + p.container + " container in a virtual machine"
	case p.virtual:
		c.Found = "a virtual machine"
	case p.container != "":
		c.Found = "a " + p.container + " container"
	default:
		return Check{Name: c.Name, Status: OK, Found: "no sign of a virtual machine or a container"}
	}
	return c
}

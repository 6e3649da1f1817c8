package machine

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Cores tells a hybrid processor's performance cores from its efficiency cores.
// The zero value is a processor with one type.
type Cores struct {
	efficiency []int
}

// ReadCores returns the types of this machine's cores.
func ReadCores() Cores { return CoresOf(os.DirFS("/")) }

// CoresOf returns the types of core that the sysfs under root describes.
func CoresOf(root fs.FS) Cores {
	var efficiency []int
	for _, pmu := range []string{"cpu_atom", "cpu_lowpower"} {
		list, _ := fs.ReadFile(root, "sys/bus/event_source/devices/"+pmu+"/cpus")
		efficiency = append(efficiency, ParseCPUs(string(list))...)
	}
	// Only Intel names its types. Arm rates each core, and AMD's compact cores have a lower top frequency.
	for _, rating := range []string{"cpu_capacity", "cpufreq/cpuinfo_max_freq"} {
		if len(efficiency) == 0 {
			efficiency = slowCPUs(root, rating)
		}
	}
	return Cores{efficiency}
}

// slowShare of the best rating sets another type of core apart. The favoured cores of one type are up to a tenth ahead.
const slowShare = 0.8

func slowCPUs(root fs.FS, rating string) (slow []int) {
	paths, _ := fs.Glob(root, "sys/devices/system/cpu/cpu[0-9]*/"+rating)
	ratings, best := map[int]float64{}, 0.0
	for _, path := range paths {
		text, _ := fs.ReadFile(root, path)
		value, errValue := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
		var cpu int
		_, errCPU := fmt.Sscanf(path, "sys/devices/system/cpu/cpu%d/", &cpu)
		if errValue == nil && errCPU == nil {
			ratings[cpu], best = value, max(best, value)
		}
	}
	for cpu, value := range ratings {
		if value < slowShare*best {
			slow = append(slow, cpu)
		}
	}
	return slow
}

// Fastest returns the performance cores among some CPUs, or all of them if none is one.
func (c Cores) Fastest(cpus []int) []int {
	fast := slices.DeleteFunc(slices.Clone(cpus), func(cpu int) bool { return slices.Contains(c.efficiency, cpu) })
	if len(fast) == 0 {
		return cpus
	}
	return fast
}

// ClockCPU returns the CPU to time on, out of those allowed: the last of the
// fastest, since the first takes most interrupts.
func (c Cores) ClockCPU(allowed []int) int {
	fast := c.Fastest(allowed)
	return fast[len(fast)-1]
}

// The types of core.
const (
	Performance = "performance"
	Efficiency  = "efficiency"
)

// Type returns Performance or Efficiency for a CPU of a hybrid processor, and else "".
func (c Cores) Type(cpu int) string {
	switch {
	case len(c.efficiency) == 0:
		return ""
	case slices.Contains(c.efficiency, cpu):
		return Efficiency
	}
	return Performance
}

// Note says which type of core a CPU is, or is empty if there is only one.
func (c Cores) Note(cpu int) string {
	if c.Type(cpu) == "" {
		return ""
	}
	return fmt.Sprintf("This processor is hybrid: the clock runs on CPU %d, one of its %s cores. --cpu chooses another.", cpu, c.Type(cpu))
}

// ParseCPUs reads a list such as "0-3,8". It returns nil for anything else.
func ParseCPUs(list string) (cpus []int) {
	for part := range strings.SplitSeq(strings.TrimSpace(list), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 16)
		last, errLast := strconv.ParseUint(to, 10, 16)
		if errFirst != nil || errLast != nil {
			return nil
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, int(cpu))
		}
	}
	return cpus
}

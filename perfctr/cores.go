package perfctr

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// coresLike chooses among PMUs, given by name with their numbers. devices is
// /sys/bus/event_source/devices, where only a core's PMU has a file "cpus".
func coresLike(cpu int, pmus map[string]int, devices fs.FS) Cores {
	var found Cores
	types := 0
	for name, number := range pmus {
		list, _ := fs.ReadFile(devices, name+"/cpus")
		cpus := parseCPUs(string(list))
		if len(cpus) > 0 {
			types++
		}
		if slices.Contains(cpus, cpu) {
			found = Cores{name: name, cpus: cpus, pmu: uint64(number)}
		}
	}
	if types < 2 {
		return Cores{}
	}
	return found
}

// parseCPUs reads a list such as "0-3,8". It returns nil for anything else.
func parseCPUs(list string) (cpus []int) {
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

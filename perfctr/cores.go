package perfctr

import (
	"io/fs"
	"slices"

	"github.com/attrib/attrib/internal/host/machine"
)

// coresLike chooses among PMUs, given by name with their numbers. devices is
// /sys/bus/event_source/devices, where only a core's PMU has a file "cpus".
func coresLike(cpu int, pmus map[string]int, devices fs.FS) Cores {
	var found Cores
	types := 0
	for name, number := range pmus {
		list, _ := fs.ReadFile(devices, name+"/cpus")
		cpus := machine.ParseCPUs(string(list))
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

package machine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func rated(file string, ratings ...int) fstest.MapFS {
	root := fstest.MapFS{}
	for cpu, rating := range ratings {
		root[fmt.Sprintf("sys/devices/system/cpu/cpu%d/%s", cpu, file)] = &fstest.MapFile{Data: fmt.Appendln(nil, rating)}
	}
	return root
}

func TestClockRunsOnAPerformanceCore(t *testing.T) {
	const frequency = "cpufreq/cpuinfo_max_freq"
	intel := fstest.MapFS{"sys/bus/event_source/devices/cpu_atom/cpus": {Data: []byte("2-3\n")}}
	all := []int{0, 1, 2, 3}
	for name, test := range map[string]struct {
		root    fstest.MapFS
		allowed []int
		cpu     int
		kind    string
	}{
		"Intel":                 {intel, all, 1, "performance"},
		"only efficiency cores": {intel, []int{2, 3}, 3, "efficiency"},
		"Arm":                   {rated("cpu_capacity", 414, 1024, 1002, 414), all, 2, "performance"},
		"compact cores":         {rated(frequency, 5100000, 3300000, 3300000, 3300000), all, 0, "performance"},
		"favoured cores":        {rated(frequency, 5750000, 5750000, 5250000, 5250000), all, 3, ""},
		"one type":              {rated("cpu_capacity", 1024, 1024, 1024, 1024), all, 3, ""},
		"no sysfs":              {fstest.MapFS{}, all, 3, ""},
	} {
		cores := CoresOf(test.root)
		cpu := cores.ClockCPU(test.allowed)
		note := cores.Note(cpu)
		if cpu != test.cpu || cores.Type(cpu) != test.kind || !strings.Contains(note, test.kind) || (note == "") != (test.kind == "") {
			t.Errorf("%s: CPU %d, %q; want %d, %s", name, cpu, note, test.cpu, test.kind)
		}
	}
}

func FuzzParseCPUs(f *testing.F) {
	f.Add("0-3,8\n")
	f.Add("5-1,-")
	f.Fuzz(func(t *testing.T, list string) {
		if cpus := ParseCPUs(list[:min(len(list), 100)]); len(cpus) > 0 && slices.Min(cpus) < 0 {
			t.Errorf("%q has the CPU %d", list, slices.Min(cpus))
		}
	})
}

package machine

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestDescribe(t *testing.T) {
	system := func(cores int, memory, governor string) fstest.MapFS {
		return fstest.MapFS{
			"proc/cpuinfo":   {Data: []byte(strings.Repeat("processor\t: 0\nmodel name\t: Example CPU\nflags\t\t: fpu avx2 bmi2\n\n", cores))},
			"proc/meminfo":   {Data: []byte("MemTotal:       " + memory + " kB\n")},
			"etc/os-release": {Data: []byte("PRETTY_NAME=\"Example 12\"\nID=example\n")},

			"sys/devices/system/cpu/cpufreq/policy0/scaling_governor": {Data: []byte(governor + "\n")},
		}
	}
	key, header := describe(system(3, "16300000", "powersave"))
	for name, want := range map[string]any{"cpu": "Example CPU", "cores": 3, "features": "avx2 bmi2", "os": "Example 12", "memory": "16 GiB", "governor": "powersave", "kernel": nil} {
		if header[name] != want {
			t.Errorf("%s = %v, want %v", name, header[name], want)
		}
	}
	if rebooted, _ := describe(system(3, "16300128", "performance")); rebooted != key {
		t.Error("a reboot or a governor makes another machine")
	}
	if larger, _ := describe(system(4, "16300000", "powersave")); larger == key {
		t.Error("another core count makes the same machine")
	}
}

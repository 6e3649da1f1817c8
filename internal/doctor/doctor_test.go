package doctor

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/attrib/attrib/internal/host/machine"
	"github.com/attrib/attrib/perfctr"
)

func system(pathsAndTexts ...string) fs.FS {
	root := fstest.MapFS{}
	for pair := range slices.Chunk(pathsAndTexts, 2) {
		root[pair[0]] = &fstest.MapFile{Data: []byte(pair[1] + "\n")}
	}
	return root
}

func without(events ...string) func(string) error {
	return func(event string) error {
		if slices.Contains(events, event) {
			return perfctr.ErrUnavailable
		}
		return nil
	}
}

func TestChecks(t *testing.T) {
	const level, policy = "proc/sys/kernel/perf_event_paranoid", "sys/devices/system/cpu/cpufreq/policy"
	refused := fmt.Errorf("refused: %w", fs.ErrPermission)
	const start = "cpu  0 0 0 0\ncpu1 10 0 0 10 0 0 0 0 0 0\ncpu10 10 0 0 10 0 0 0 0 0 0"
	hybrid := machine.CoresOf(system("sys/bus/event_source/devices/cpu_atom/cpus", "8-11"))
	for name, test := range map[string]struct {
		Check
		status Status
		says   string
	}{
		"root overrules the level": {paranoid(system(level, "4"), nil, place{}), OK, "4;"},
		"Debian's level":           {paranoid(system(level, "3"), refused, place{}), Missing, "sysctl kernel.perf_event_paranoid=2"},
		"seccomp":                  {paranoid(system(level, "2"), refused, place{container: "docker"}), Missing, "--cap-add PERFMON"},
		"no perf events":           {paranoid(system(), perfctr.ErrUnavailable, place{}), Missing, "CONFIG_PERF_EVENTS"},
		"PMU of a guest":           {pmu("", without("instructions"), place{virtual: true}), Missing, "pmu=on"},
		"PMU behind a refusal":     {pmu("", without(perfctr.Events()...), place{}), Unknown, "cannot be tried"},
		"PMU with a gap":           {pmu("cpu_atom", without("L1-dcache-load-misses"), place{}), OK, "except L1-dcache-load-misses; the processor is hybrid"},
		"performance":              {governor(system(policy+"0/scaling_governor", "performance")), OK, "performance"},
		"one CPU saves power":      {governor(system(policy+"0/scaling_governor", "performance", policy+"1/scaling_governor", "powersave")), Noisy, "cpupower"},
		"no governor":              {governor(system()), Unknown, "does not control"},
		"idle but for the disk":    {busy(start, "cpu1 11 0 0 60 49 0 0 0 0 0\ncpu10 13 0 0 107 0 0 0 0 3 0", []int{1, 10}, machine.Cores{}), OK, "2% busy in all; CPU 10, which the clock uses, 3%"},
		"stolen time":              {busy(start, "cpu1 10 0 0 110 0 0 0 0 0 0\ncpu10 10 0 0 80 0 0 0 30 0 0", []int{1, 10}, machine.Cores{}), Noisy, "--cpu 1"},
		"no statistics":            {busy("", "", []int{0}, machine.Cores{}), Unknown, "/proc/stat"},
		"a busy performance core":  {busy(start, "cpu1 110 0 0 10 0 0 0 0 0 0\ncpu10 10 0 0 110 0 0 0 0 0 0", []int{1, 10}, hybrid), Noisy, "CPU 1, which the clock uses, 100%"},
		"hybrid":                   {coreTypes(hybrid, []int{1, 10}), OK, "CPU 1, a performance core"},
		"only efficiency cores":    {coreTypes(hybrid, []int{9, 10}), Noisy, "cpuset"},
		"Ubuntu 20.04's Valgrind":  {judgeValgrind("3.15.0"), Old, "conda-forge"},
		"Debian 12's Valgrind":     {judgeValgrind("3.19.0"), OK, "zstd need 3.25"},
		"Debian 12's Go":           {programs[2].judge("go version go1.19.8 linux/amd64"), Old, "go.dev/dl"},
		"Ubuntu 24.04's Go":        {programs[2].judge("go version go1.22.2 linux/amd64"), Old, "exact counts need 1.24"},
		"Debian 12's Cargo":        {programs[3].judge("cargo 1.65.0"), Old, "rustup"},
		"a new Python":             {programs[4].judge("Python 3.11.2"), OK, "3.11.2"},
		"bare":                     {surroundings(system("sys/class/dmi/id/sys_vendor", "Amazon EC2", "sys/class/dmi/id/product_name", "c7g.metal")).check(), OK, "no sign"},
		"nested":                   {surroundings(system("proc/cpuinfo", "flags : fpu hypervisor", ".dockerenv", "")).check(), Noisy, "a docker container in a virtual machine"},
	} {
		if test.Status != test.status || !strings.Contains(test.Found+"\n"+test.Fix, test.says) {
			t.Errorf("%s: %+v; want %s and %q", name, test.Check, test.status, test.says)
		}
		if amiss := test.status == Missing || test.status == Old || test.status == Noisy; amiss != (test.Lost != "") || amiss != (test.Fix != "") {
			t.Errorf("%s: %+v; a loss and a fix belong to exactly what is amiss", name, test.Check)
		}
	}
}

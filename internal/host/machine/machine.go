// Package machine describes the computer that a run is made on.
package machine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Describe returns a hash of the CPU, its cores, the memory and the operating
// system, and the machine's facts for a run's header. A fact that the system
// does not tell is left out.
func Describe() (key string, header map[string]any) {
	key, header = describe(os.DirFS("/"))
	// Only glibc answers this.
	if libc, err := exec.Command("getconf", "GNU_LIBC_VERSION").Output(); err == nil {
		header["libc"] = strings.TrimSpace(string(libc))
	}
	return key, header
}

func describe(root fs.FS) (key string, header map[string]any) {
	read := func(path string) string {
		data, _ := fs.ReadFile(root, path)
		return strings.TrimSpace(string(data))
	}
	info := read("proc/cpuinfo")
	cpu := cmp.Or(field(info, "model name", ":"), strings.TrimSpace(field(info, "CPU implementer", ":")+" "+field(info, "CPU part", ":")))
	// NumCPU counts only the allowed CPUs, and taskset does not make another machine.
	cores := cmp.Or(strings.Count("\n"+info, "\nprocessor"), runtime.NumCPU())
	// The usable memory varies a little from boot to boot.
	kib, _ := strconv.ParseFloat(strings.TrimSuffix(field(read("proc/meminfo"), "MemTotal", ":"), " kB"), 64)
	gib := math.Round(kib / (1 << 20))
	release := read("etc/os-release")
	system := cmp.Or(strings.TrimSpace(field(release, "ID", "=")+" "+field(release, "VERSION_ID", "=")), runtime.GOOS)

	var governors []string
	paths, _ := fs.Glob(root, "sys/devices/system/cpu/cpufreq/policy*/scaling_governor")
	for _, path := range paths {
		governors = append(governors, read(path))
	}
	slices.Sort(governors)

	header = map[string]any{
		"cpu":      cpu,
		"features": features(cmp.Or(field(info, "flags", ":"), field(info, "Features", ":"))),
		"arch":     runtime.GOARCH,
		"cores":    cores,
		"os":       cmp.Or(field(release, "PRETTY_NAME", "="), system),
		"kernel":   read("proc/sys/kernel/osrelease"),
		"governor": strings.Join(slices.Compact(governors), " "),
	}
	if gib > 0 {
		header["memory"] = fmt.Sprintf("%v GiB", gib)
	}
	maps.DeleteFunc(header, func(_ string, fact any) bool { return fact == "" })
	sum := sha256.Sum256(fmt.Appendln(nil, cpu, runtime.GOARCH, cores, gib, system))
	return fmt.Sprintf("%x", sum[:8]), header
}

// field returns the value of the first line that gives name.
func field(text, name, separator string) string {
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, separator); ok && strings.TrimSpace(key) == name {
			return strings.Trim(strings.TrimSpace(value), `"`)
		}
	}
	return ""
}

// features keeps those of a CPU's flags by which libraries choose their code.
func features(flags string) string {
	telling := strings.Fields(`sse4_2 popcnt avx avx2 avx512f avx512vl avx512ifma bmi2 adx fma erms fsrm aes pclmulqdq sha_ni
		asimd atomics crc32 pmull sha2 sve sve2`)
	has := strings.Fields(flags)
	return strings.Join(slices.DeleteFunc(telling, func(flag string) bool { return !slices.Contains(has, flag) }), " ")
}

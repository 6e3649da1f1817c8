package valgrind

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/host/release"
)

// Advice returns the way out of a failure under Valgrind, given the signal's
// name, if any, and the last output. It is empty if the cause is not Valgrind's.
func Advice(signal, output string) string {
	switch {
	case outOfThreads(output) > 0:
		return fmt.Sprintf("It has more threads than the %d that Valgrind had room for.\nRaise that with --valgrind-option=--max-threads=N (each thread takes over 1 MB), or use --engine perf.", outOfThreads(output))
	case strings.Contains(output, "Stack overflow in thread #1:"):
		return "Its main stack overflowed.\nUnless it recurses without end, raise ulimit -s, or give --valgrind-option=--main-stacksize=BYTES."
	case strings.Contains(output, "Private file creation failed") || strings.Contains(output, "newfd >= VG_(fd_hard_limit)"):
		return "Valgrind cannot start under this limit on open files.\nLower it, as with ulimit -n 65536."
	case strings.Contains(output, "unhandled instruction bytes: 0x62"):
		return "It uses AVX-512, which Valgrind cannot run.\nBuild without -march=native (-march=x86-64-v3 works), or use --engine perf."
	case signal == "SIGILL" || strings.Contains(output, "unhandled instruction"):
		return "Valgrind cannot run some newer instructions, such as AVX-512 and SVE.\nBuild without -march=native, or use --engine perf."
	case strings.Contains(output, "ASan") || strings.Contains(output, "Sanitizer"):
		return "Sanitizers do not run under Valgrind. Build without -fsanitize."
	case strings.Contains(output, "debuginfo reader") || strings.Contains(output, "unhandled dwarf"):
		return "This Valgrind cannot read the program's debug information.\nBuild with -gdwarf-4, or install a newer Valgrind."
	case strings.Contains(output, "impossible' happened") || strings.Contains(output, "Callgrind: "):
		return "Valgrind itself failed. Try a newer one, or use --engine perf."
	}
	return ""
}

// Died reports whether Valgrind's messages tell of a process that crashed, or under which it crashed itself.
func Died(log string) bool {
	return strings.Contains(log, "Process terminating") || strings.Contains(log, "host stacktrace:")
}

// ReadsZstd is the first Valgrind that reads debug sections compressed with zstd.
// An older one gives up on the whole file, its symbols too.
const ReadsZstd = "3.25"

var compressionComplaint = regexp.MustCompile(`When reading debug info from (.+):\n\S+ +Compression type is unsupported`)

// LogWarnings says whose names are missing from a profile, given all that Valgrind printed.
func (t *Tool) LogWarnings(log string) []string {
	var objects []string
	for _, match := range compressionComplaint.FindAllStringSubmatch(log, -1) {
		objects = append(objects, match[1])
	}
	return t.zstdWarnings(objects)
}

// ProcessWarnings is LogWarnings for a process that is running under Valgrind,
// whose output is mixed with its own and not kept.
func (t *Tool) ProcessWarnings(pid int) []string {
	if !release.Before(t.Version, ReadsZstd) {
		return nil
	}
	maps, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/maps")
	var objects []string
	for line := range strings.Lines(string(maps)) {
		permissions, path, ok := strings.Cut(strings.TrimSpace(line), " /")
		if ok && strings.Contains(permissions, " r-x") && hasZstd("/"+path) {
			objects = append(objects, "/"+path)
		}
	}
	return t.zstdWarnings(objects)
}

func (t *Tool) zstdWarnings(objects []string) (warnings []string) {
	for _, object := range slices.Compact(slices.Sorted(slices.Values(objects))) {
		warnings = append(warnings, fmt.Sprintf("the functions of %s have no names, since Valgrind %s cannot read its debug sections, which are compressed with zstd.\n"+
			"Build with -gz=zlib, or use Valgrind %s or later (%s)", object, t.Version, ReadsZstd, Newer))
	}
	return warnings
}

func hasZstd(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	object, err := elf.NewFile(file)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(object.Sections, func(s *elf.Section) bool {
		if s.Flags&elf.SHF_COMPRESSED == 0 {
			return false
		}
		// A compressed section begins with its method, which package elf keeps to itself.
		var method uint32
		err := binary.Read(io.NewSectionReader(file, int64(s.Offset), 4), object.ByteOrder, &method)
		return err == nil && elf.CompressionType(method) == elf.COMPRESS_ZSTD
	})
}

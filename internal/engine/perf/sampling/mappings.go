package sampling

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// errMisread means that perf script's output does not mean what it is taken for.
var errMisread = errors.New("perf script is not understood")

// A mapping is a part of a file that a sampled process had in memory.
type mapping struct {
	offset, size uint64
	executable   bool
}

var mappingLine = regexp.MustCompile(`PERF_RECORD_MMAP2? -?\d+/-?\d+: \[\w+\((\w+)\) @ (\w+)[^\]]*\]: (\S+) (.*)$`)

// parseMapping reads a line such as "PERF_RECORD_MMAP2 7/7: [0x401000(0x2000) @ 0x1000 fe:00 12 0]: r-xp /bin/w".
func parseMapping(line string) (object string, m mapping, ok bool) {
	parts := mappingLine.FindStringSubmatch(line)
	if parts == nil {
		return "", mapping{}, false
	}
	size, errSize := strconv.ParseUint(parts[1], 0, 64)
	offset, errOffset := strconv.ParseUint(parts[2], 0, 64)
	return parts[4], mapping{offset, size, strings.Contains(parts[3], "x")}, errSize == nil && errOffset == nil
}

// mappings holds the mapped parts of each object, in whichever process.
type mappings map[string][]mapping

func (all mappings) add(object string, m mapping) {
	if !slices.Contains(all[object], m) {
		all[object] = append(all[object], m)
	}
}

// check fails if a frame's offset is in no mapped part of its file. An address
// that is taken for an offset would else name no function, or the wrong one.
func (all mappings) check(f Frame) error {
	// Memory without a file, such as "//anon" and "[stack]", has no offsets.
	if !strings.HasPrefix(f.Object, "/") || strings.HasPrefix(f.Object, "//") {
		return nil
	}
	if len(all) == 0 {
		return fmt.Errorf("%w: it printed a sample in %s, but no mapping", errMisread, f.Object)
	}
	// Neither has a file without code, such as /dev/zero or a map of generated code.
	parts := all[f.Object]
	if !slices.ContainsFunc(parts, func(m mapping) bool { return m.executable }) {
		return nil
	}
	if !slices.ContainsFunc(parts, func(m mapping) bool { return f.Offset >= m.offset && f.Offset-m.offset < m.size }) {
		return fmt.Errorf("%w: it puts a sample at %#x in %s, outside what was mapped of that file", errMisread, f.Offset, f.Object)
	}
	return nil
}

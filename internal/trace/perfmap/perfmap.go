// Package perfmap names the code that a runtime generates, which is in no file.
//
// Such a runtime lists its functions in a perf map, /tmp/perf-PID.map. CPython does so
// from 3.12, if it is asked to: it then calls each Python function through a few generated
// instructions, which stand for it in native stacks. [Map.Name] puts the names into a call
// tree, and [Fold] takes the interpreter's plumbing out of a stack.
package perfmap

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/host/proc"
)

// Object is what a named function has in place of an executable or a library.
const Object = "[script]"

// A Function is one entry of a map. Its file and line may be unknown.
type Function struct {
	Name string
	File string
	Line int // where it is defined
}

// A Map holds one process's generated functions. A nil Map has none.
type Map struct {
	entries []entry // by start
	longest uint64
	sources map[string]definitions // by file, as they are needed
}

type entry struct {
	start, size uint64
	order       int
	text        string
}

// Runtimes write here whatever TMPDIR says.
const folder = "/tmp"

var pathPattern = regexp.MustCompile(`^` + folder + `/perf-(\d{1,9})\.map$`)

// Process returns the process whose map a path is, if it is one.
func Process(path string) (pid int, ok bool) {
	match := pathPattern.FindStringSubmatch(path)
	if match == nil {
		return 0, false
	}
	pid, _ = strconv.Atoi(match[1])
	return pid, true
}

// started is early by more than the tick of any file system's clock.
var started = time.Now().Add(-2 * time.Second)

// Read returns the map of a process that this program started, or nil if that wrote none.
// The file is removed when this program ends, and so are the maps of its later processes.
func Read(pid int) *Map {
	path := folder + "/perf-" + strconv.Itoa(pid) + ".map"
	info, err := os.Lstat(path)
	// An older file was left by another process with the same id.
	if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(started) {
		return nil
	}
	text, err := files.ReadText(path)
	if err != nil {
		return nil
	}
	_ = proc.RemoveFileAtExit(path)
	watch()
	return Parse(string(text))
}

// Parse reads lines of a start, a size and a name. It passes over any others,
// and over a last line that is still being written.
func Parse(text string) *Map {
	m := &Map{sources: map[string]definitions{}}
	for line := range strings.Lines(text) {
		line, whole := strings.CutSuffix(line, "\n")
		fields := strings.SplitN(line, " ", 3)
		if !whole || len(fields) < 3 || fields[2] == "" {
			continue
		}
		start, startErr := hex(fields[0])
		size, sizeErr := hex(fields[1])
		if startErr == nil && sizeErr == nil {
			m.entries = append(m.entries, entry{start, size, len(m.entries), fields[2]})
			m.longest = max(m.longest, size)
		}
	}
	slices.SortFunc(m.entries, func(a, b entry) int { return cmp.Compare(a.start, b.start) })
	return m
}

func hex(text string) (uint64, error) {
	return strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 64)
}

// Lookup returns the function at an address. Where memory was used twice, it is the later one.
func (m *Map) Lookup(address uint64) (Function, bool) {
	if m == nil {
		return Function{}, false
	}
	found := entry{order: -1}
	end := sort.Search(len(m.entries), func(i int) bool { return m.entries[i].start > address })
	for _, e := range slices.Backward(m.entries[:end]) {
		if address-e.start >= m.longest {
			break
		}
		if address-e.start < e.size && e.order > found.order {
			found = e
		}
	}
	if found.order < 0 {
		return Function{}, false
	}
	return m.function(found.text), true
}

// placed matches a name that ends in its place, as Node's "JS:*parse /src/json.js:12:3" does.
var placed = regexp.MustCompile(`^(.+?) (?:file://)?(/.+?):(\d{1,9})(?::\d+)?$`)

func (m *Map) function(text string) Function {
	if rest, ok := strings.CutPrefix(text, "py::"); ok {
		return m.pythonFunction(rest)
	}
	if match := placed.FindStringSubmatch(text); match != nil {
		line, _ := strconv.Atoi(match[3])
		return Function{match[1], match[2], line}
	}
	return Function{Name: text}
}

package record

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// A Family is the folder in which Callgrind leaves the dumps and messages of a
// process and all its descendants.
type Family struct{ Dir string }

// dumpBefore lists the functions at which costs so far must be written out. A
// forked child starts with a copy of them, which would be counted twice, and an
// exec discards them.
var dumpBefore = []string{"fork", "_Fork", "vfork", "posix_spawn*", "clone", "execve", "execveat", "fexecve", "syscall.Exec"}

// A dump at one of these functions holds a program's start-up. A stripped
// program has no main, and only the C library's entry shows.
var (
	mainFunctions = []string{"__libc_start_main*", "(below main)", "main", "main.main"}
	mainTrigger   = regexp.MustCompile(`\ndesc: Trigger: --dump-before=(__libc_start_main.*|\(below main\)|main|main\.main)\n`)
)

// Args returns the options that make Callgrind follow the family. They go after valgrind.Tool.Args.
func (f Family) Args() []string {
	args := []string{
		"--callgrind-out-file=" + filepath.Join(f.Dir, "dump.%p"), "--log-file=" + filepath.Join(f.Dir, "log.%p"),
		"--trace-children=yes", "--vgdb=no",
	}
	for _, function := range dumpBefore {
		args = append(args, "--dump-before="+function)
	}
	return args
}

// StartUpArgs returns the further options that let Sum tell start-up from the rest.
func StartUpArgs() (args []string) {
	for _, function := range mainFunctions {
		args = append(args, "--dump-before="+function)
	}
	return args
}

// GoDebug returns the family's GODEBUG entry, given the value that it would have had.
// Callgrind aborts on the signals by which Go preempts, and any child may be a Go program.
func GoDebug(value string) string {
	return "GODEBUG=" + strings.TrimPrefix(value+",asyncpreemptoff=1", ",")
}

// Keep renames numbered dumps as they appear, until stop is called. After
// an exec Valgrind numbers from 1 again under the same process id, but it takes
// far longer to start than this takes to look.
func (f Family) Keep() (stop func()) {
	kept := filepath.Join(f.Dir, "kept")
	_ = os.MkdirAll(kept, 0o700)
	done := make(chan struct{})
	go func() {
		for n, tick := 0, time.Tick(10*time.Millisecond); ; {
			select {
			case done <- struct{}{}:
				return
			case <-tick:
			}
			paths, _ := filepath.Glob(filepath.Join(f.Dir, "dump.*.*"))
			for _, path := range paths {
				n++
				_ = os.Rename(path, filepath.Join(kept, filepath.Base(path)+"."+strconv.Itoa(n)))
			}
		}
	}()
	return func() { <-done }
}

// Log returns what Valgrind said of all the processes.
func (f Family) Log() string {
	var log strings.Builder
	paths, _ := filepath.Glob(filepath.Join(f.Dir, "log.*"))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		log.Write(text)
	}
	return log.String()
}

// ChildWarnings tells of a child that Valgrind ended, in a family that went on and succeeded.
func ChildWarnings(log string) []string {
	if advice := valgrind.Advice("", log); advice != "" && valgrind.Died(log) {
		return []string{"a child process died under Valgrind. " + strings.TrimSuffix(advice, ".")}
	}
	return nil
}

// A Total is the cost of a whole family.
type Total struct {
	Tree       *calltree.Tree
	StartUp    int64 // the instructions before each program's main, given StartUpArgs
	Processes  int
	Unfinished int // processes that are not counted in full
	Warnings   []string
}

// Sum adds up every process's dumps. depth is the number of callers that Callgrind kept.
func (f Family) Sum(depth int, cache *symbols.Cache) (Total, error) {
	paths, _ := filepath.Glob(filepath.Join(f.Dir, "dump.*"))
	kept, _ := filepath.Glob(filepath.Join(f.Dir, "kept", "*"))
	var total Total
	sum, merged := &calltree.Tree{}, 0
	ended, names := map[string]bool{}, mapReader()
	for _, path := range append(paths, kept...) {
		pid, _, numbered := strings.Cut(strings.TrimPrefix(filepath.Base(path), "dump."), ".")
		t, startUp, err := readDump(path, depth)
		if err != nil {
			return total, err
		}
		ended[pid] = ended[pid] || t != nil && !numbered
		if t == nil {
			continue
		}
		t = names(pid).Name(t)
		if startUp {
			total.StartUp += t.Total()[0]
		}
		sum.Events, sum.Contexts = t.Events, append(sum.Contexts, t.Contexts...)
		// Merging after each of a thousand dumps would take quadratic time.
		if len(sum.Contexts) > 2*merged {
			sum.Merge()
			merged = len(sum.Contexts)
		}
	}
	sum.Merge()
	total.Tree, total.Processes = repairGo(sum, cache), len(ended)
	for _, ok := range ended {
		if !ok {
			total.Unfinished++
		}
	}
	if total.Unfinished > 0 {
		total.Warnings = append(total.Warnings, fmt.Sprintf("%d of %d processes are not counted in full: they were killed outright, or were still running when the command ended",
			total.Unfinished, total.Processes))
	}
	return total, nil
}

// mapReader returns a function that reads each process's perf map once.
func mapReader() func(pid string) *perfmap.Map {
	maps := map[string]*perfmap.Map{}
	return func(pid string) *perfmap.Map {
		if _, known := maps[pid]; !known {
			number, _ := strconv.Atoi(pid)
			maps[pid] = perfmap.Read(number)
		}
		return maps[pid]
	}
}

// readDump returns a nil tree for a dump that its process did not finish.
func readDump(path string, depth int) (t *calltree.Tree, startUp bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	// The header holds the whole command line before the trigger.
	reader := bufio.NewReaderSize(file, 1<<20)
	head, _ := reader.Peek(reader.Size())
	startUp = mainTrigger.Match(head[:max(0, bytes.Index(head, []byte("\nevents:")))])
	t, damage := calltree.Read(reader)
	if whole := damage == nil && t.Events != nil; !whole {
		return nil, false, nil
	}
	for _, c := range t.Contexts {
		if c.Cut && len(c.Stack) > depth {
			c.Stack = append(c.Stack, calltree.Truncated)
		}
	}
	return t, startUp, nil
}

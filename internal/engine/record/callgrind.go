package record

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// dumpBefore lists the functions at which costs so far must be written out. A
// forked child starts with a copy of them, which would be counted twice, and an
// exec discards them.
var dumpBefore = []string{"fork", "_Fork", "vfork", "posix_spawn*", "clone", "execve", "execveat", "fexecve", "syscall.Exec"}

// Callgrind counts a command's instructions, with exact stacks.
func Callgrind(ctx context.Context, tool *valgrind.Tool, c Command, opts valgrind.Options) (*Result, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	opts.Threads = valgrind.ManyThreads
	args := append(tool.Args(opts, filepath.Join(dir, "dump.%p")), "--trace-children=yes", "--vgdb=no", "--log-file="+filepath.Join(dir, "log.%p"))
	for _, function := range dumpBefore {
		args = append(args, "--dump-before="+function)
	}
	// Callgrind aborts on the signals by which Go preempts, and any child may be a Go program.
	godebug := "GODEBUG=" + strings.TrimPrefix(os.Getenv("GODEBUG")+",asyncpreemptoff=1", ",")
	stop := keepDumps(dir)
	state, err := c.run(ctx, append(args, "--"), append(tool.Offline(), godebug))
	stop()
	if err != nil {
		return nil, err
	}

	log := readLogs(dir)
	r := &Result{Failure: failure(ctx, c.Args[0], state, log), Warnings: tool.LogWarnings(log)}
	// A script may go on, and succeed, after Valgrind has ended one of its children.
	if advice := valgrind.Advice("", log); r.Failure == nil && advice != "" && valgrind.Died(log) {
		r.Warnings = append(r.Warnings, "a child process died under Valgrind. "+strings.TrimSuffix(advice, "."))
	}
	tree, err := r.sumDumps(dir, opts.Depth)
	if err != nil || len(tree.Contexts) == 0 {
		return nil, errors.Join(r.Failure, err, errors.New("no profile was written"))
	}
	var cache symbols.Cache
	tree = repairGo(tree, &cache)
	r.Warnings = append(r.Warnings, unknownCallers(tree)...)
	r.Calls = map[string]int64{}
	for _, f := range tree.Functions() {
		r.Calls[f.Name] = f.Calls
	}
	r.Profile = tree.Profile(calltree.Options{Symbols: &cache, Path: relative()})
	r.Warnings = append(r.Warnings, staleSources(r.Profile)...)
	r.Profile.Comments = r.Warnings
	if len(tool.Extra) > 0 {
		r.Profile.Comments = append([]string{"Valgrind options: " + strings.Join(tool.Extra, " ")}, r.Warnings...)
	}
	return r, nil
}

// keepDumps renames numbered dumps as they appear, until stop is called. After
// an exec Valgrind numbers from 1 again under the same process id, but it takes
// far longer to start than this takes to look.
func keepDumps(dir string) (stop func()) {
	kept := filepath.Join(dir, "kept")
	_ = os.Mkdir(kept, 0o700)
	done := make(chan struct{})
	go func() {
		for n, tick := 0, time.Tick(10*time.Millisecond); ; {
			select {
			case done <- struct{}{}:
				return
			case <-tick:
			}
			paths, _ := filepath.Glob(filepath.Join(dir, "dump.*.*"))
			for _, path := range paths {
				n++
				_ = os.Rename(path, filepath.Join(kept, filepath.Base(path)+"."+strconv.Itoa(n)))
			}
		}
	}()
	return func() { <-done }
}

// readLogs returns what Valgrind said of all the processes.
func readLogs(dir string) string {
	var log strings.Builder
	paths, _ := filepath.Glob(filepath.Join(dir, "log.*"))
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		log.Write(text)
	}
	return log.String()
}

func failure(ctx context.Context, program string, state *os.ProcessState, log string) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s was stopped: %w", program, context.Cause(ctx))
	}
	if state.Success() {
		return nil
	}
	message, signal := fmt.Sprintf("%s exited with status %d", program, state.ExitCode()), ""
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		message = fmt.Sprintf("%s died under Valgrind (%v)", program, state)
		if status.Signal() == syscall.SIGILL {
			message, signal = program+" died of SIGILL under Valgrind", "SIGILL"
		}
	}
	if advice := valgrind.Advice(signal, log); advice != "" {
		message += ".\n" + advice
	}
	return errors.New(message)
}

// sumDumps adds up every process's dumps.
func (r *Result) sumDumps(dir string, depth int) (*calltree.Tree, error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "dump.*"))
	kept, _ := filepath.Glob(filepath.Join(dir, "kept", "*"))
	sum, merged := &calltree.Tree{}, 0
	ended := map[string]bool{}
	for _, path := range append(paths, kept...) {
		pid, _, numbered := strings.Cut(strings.TrimPrefix(filepath.Base(path), "dump."), ".")
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		t, err := calltree.Read(f)
		f.Close()
		whole := err == nil && t.Events != nil
		if ended[pid] = ended[pid] || whole && !numbered; !whole {
			continue
		}
		for _, c := range t.Contexts {
			if c.Cut && len(c.Stack) > depth {
				c.Stack = append(c.Stack, calltree.Truncated)
			}
		}
		// Merging after each of a thousand dumps would take quadratic time.
		if sum.Events, sum.Contexts = t.Events, append(sum.Contexts, t.Contexts...); len(sum.Contexts) > 2*merged {
			sum.Merge()
			merged = len(sum.Contexts)
		}
	}
	sum.Merge()
	unfinished := 0
	for _, ok := range ended {
		if !ok {
			unfinished++
		}
	}
	if r.Processes = len(ended); unfinished > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d of %d processes are not counted in full: they were killed outright, or were still running when the command ended", unfinished, len(ended)))
	}
	return sum, nil
}

package measure

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/trace/calltree"
)

var (
	// The allocator calls these when a span of memory runs out. What they cost
	// depends on the heap's whole past, and with the collector on they would do
	// other work.
	goRefill = []string{"runtime.(*mcache).nextFree", "runtime.(*mcache).allocLarge", "runtime.(*mheap).alloc", "runtime.gcTrigger.test"}
	// These run by the clock: the monitor thread, and preemption.
	goChance = []string{"runtime.sysmon", "runtime.morestack", "runtime.morestack_noctxt", "runtime.newstack"}
	// These hand work to another goroutine…
	goWakers = []string{"runtime.newproc", "runtime.ready"}
	// …which under these is the runtime's own, or the sleeper itself.
	goOwnWaking = []string{"runtime.schedule", "runtime.GC", "runtime.gcStart", "runtime.gcAssistAlloc"}
)

const (
	goNote  = "counts leave out Go's collector and page heap"
	goUnrun = "it starts or wakes goroutines that had not run when the count ended, so their work is not counted.\nTo count it, wait for them"
)

// goSwitch is where a thread takes up another goroutine. Callgrind keeps the
// frames of the last one above it.
const goSwitch = "gogo"

// inRuntime reports whether a function is Go's runtime. Its assembly has some
// names without a package, but so has C.
func inRuntime(name string) bool {
	return strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "internal/") || strings.HasPrefix(name, "runtime/internal/") ||
		name == goSwitch || name == "gosave_systemstack_switch" || name == "setg_gcc"
}

// ownFrames returns the part of a stack that belongs to the running goroutine.
func ownFrames(stack []string) []string {
	if at := slices.Index(stack[1:], goSwitch); at >= 0 {
		return stack[:at+1]
	}
	return stack
}

// under reports whether a context is the work of one of these functions of the
// runtime. They never call a program's own code, so above that they are stale:
// Callgrind keeps the frames that were on a stack when it moved.
func under(context *calltree.Context, functions []string) bool {
	for _, name := range ownFrames(context.Stack) {
		if slices.Contains(functions, strings.TrimSuffix(name, ".abi0")) {
			return true
		}
		if strings.Contains(name, ".") && !inRuntime(name) {
			break
		}
	}
	return false
}

// tidyGo removes from a Go worker's whole dump what is not the calls' own
// cost, and returns the instructions that went into refilling the allocator.
func (c *counter) tidyGo(tree *calltree.Tree, r *reading) (refill int64) {
	r.note(goNote)
	tree.Drop(func(context *calltree.Context) bool { return under(context, goChance) })
	refill = instructions(tree.Drop(func(context *calltree.Context) bool { return under(context, goRefill) }))

	// elsewhere is true of other goroutines, and of the runtime's idle threads.
	elsewhere := func(stack []string) bool {
		own := ownFrames(stack)
		if !c.backend.marked() {
			return len(own) < len(stack)
		}
		return !slices.Contains(own, c.root) && (len(own) <= c.opts.Depth || slices.Contains(own, "runtime.schedule"))
	}
	concurrent := slices.ContainsFunc(tree.Contexts, func(context *calltree.Context) bool {
		return context.Total(0) != 0 && elsewhere(context.Stack) && !inRuntime(context.Stack[0]) && !strings.HasSuffix(context.File, ".s")
	})
	if !concurrent && c.backend.marked() && !slices.Contains(r.warnings, goUnrun) && slices.ContainsFunc(tree.Contexts, func(context *calltree.Context) bool {
		return context.Total(0) != 0 && !elsewhere(context.Stack) && slices.Contains(goWakers, context.Stack[0]) && !under(context, goOwnWaking)
	}) {
		r.warnings = append(r.warnings, goUnrun)
	}
	switch {
	case concurrent:
		r.inexact = true
		r.note("other goroutines are counted, with the scheduler; Callgrind cannot follow their callers, so they show self costs only")
		tree.Restack(func(stack []string) []string {
			if elsewhere(stack) {
				return stack[:1]
			}
			return stack
		})
	case c.backend.marked():
		tree.Drop(func(context *calltree.Context) bool { return elsewhere(context.Stack) })
	}
	return refill
}

// goMemoryLimit is the size at which a Go worker is replaced. With the
// collector off, it only grows.
const goMemoryLimit = 400 << 20

// exhausted reports whether the worker should be replaced before the next case.
func (c *counter) exhausted() bool {
	if !c.backend.Go {
		return false
	}
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", c.session.Pid()))
	var size, resident int
	_, _ = fmt.Sscan(string(text), &size, &resident)
	return resident*os.Getpagesize() > goMemoryLimit
}

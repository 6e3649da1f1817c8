package count

import (
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/trace/calltree"
)

var (
	// The allocator calls these when a span of memory runs out. What they cost
	// depends on the heap's whole past, and with the collector on they would do
	// other work.
	goRefill = []string{"runtime.(*mcache).nextFree", "runtime.(*mcache).allocLarge", "runtime.(*mheap).alloc", "runtime.gcTrigger.test"}
	// These run by the clock: the monitor thread, and preemption.
	goChance = []string{"runtime.sysmon", "runtime.morestack", "runtime.morestack_noctxt", "runtime.newstack"}
	// These hand work to another goroutine.
	goWakers = []string{"runtime.newproc", "runtime.ready"}
	// Under these, the goroutine that is woken is the runtime's own, or the sleeper itself.
	goOwnWaking = []string{"runtime.schedule", "runtime.GC", "runtime.gcStart", "runtime.gcAssistAlloc"}
)

const (
	// GoNote says what every count of a Go worker leaves out.
	GoNote  = "counts leave out Go's collector and page heap"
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

// OwnFrames returns the part of a stack that belongs to the running goroutine.
func OwnFrames(stack []string) []string {
	if at := slices.Index(stack[1:], goSwitch); at >= 0 {
		return stack[:at+1]
	}
	return stack
}

// under reports whether a context is the work of one of these functions of the
// runtime. They never call a program's own code, so above that they are stale:
// Callgrind keeps the frames that were on a stack when it moved.
func under(context *calltree.Context, functions []string) bool {
	for _, name := range OwnFrames(context.Stack) {
		if slices.Contains(functions, strings.TrimSuffix(name, ".abi0")) {
			return true
		}
		if strings.Contains(name, ".") && !inRuntime(name) {
			break
		}
	}
	return false
}

// managed reports whether a backend's runtime does work by chance, which must
// be told from the calls by its stacks.
func managed(b *backend.Backend) bool { return b.Runtime == backend.GoRuntime }

// runtimeEnv returns the variables that a backend's runtime needs under Callgrind, to go after env.
func runtimeEnv(b *backend.Backend, env []string) []string {
	if !managed(b) {
		return nil
	}
	return gotool.CountEnv(env)
}

// runtimeArgs returns the options that a backend's runtime needs under Callgrind.
func runtimeArgs(b *backend.Backend) []string {
	if !managed(b) {
		return nil
	}
	// Go turns a fault into a panic that can be recovered, for which it needs the
	// registers as they were. By default Callgrind does not keep them up to date.
	return []string{"--px-default=allregs-at-mem-access", "--px-file-backed=allregs-at-mem-access"}
}

// tidy removes from a Go worker's whole dump what is not the calls' own cost,
// and returns the instructions that went into refilling the allocator. The loop
// is in the function root, which is "" if the worker has no marks.
func (p *Process) tidy(tree *calltree.Tree, root string, r *Reading) (refill int64) {
	if !managed(p.Backend) {
		return 0
	}
	r.Note(GoNote)
	tree.Drop(func(context *calltree.Context) bool { return under(context, goChance) })
	refill = Instructions(tree.Drop(func(context *calltree.Context) bool { return under(context, goRefill) }))

	// This is true of other goroutines, and of the runtime's idle threads.
	elsewhere := func(stack []string) bool {
		own := OwnFrames(stack)
		if root == "" {
			return len(own) < len(stack)
		}
		return !slices.Contains(own, root) && (len(own) <= p.Options.Valgrind.Depth || slices.Contains(own, "runtime.schedule"))
	}
	concurrent := slices.ContainsFunc(tree.Contexts, func(context *calltree.Context) bool {
		return context.Total(0) != 0 && elsewhere(context.Stack) && !inRuntime(context.Stack[0]) && !strings.HasSuffix(context.File, ".s")
	})
	if concurrent {
		r.Inexact = true
		r.Note("other goroutines are counted, with the scheduler; Callgrind cannot follow their callers, so they show self costs only")
		tree.Restack(func(stack []string) []string {
			if elsewhere(stack) {
				return stack[:1]
			}
			return stack
		})
		return refill
	}
	if root == "" {
		return refill
	}
	tree.Drop(func(context *calltree.Context) bool { return elsewhere(context.Stack) })
	if slices.ContainsFunc(tree.Contexts, wakesAnother) {
		r.Warn(goUnrun)
	}
	return refill
}

// wakesAnother reports whether a context hands work to another of the program's goroutines.
func wakesAnother(context *calltree.Context) bool {
	return context.Total(0) != 0 && slices.Contains(goWakers, context.Stack[0]) && !under(context, goOwnWaking)
}

// wakesWaiter reports whether a context wakes a goroutine that was waiting. Only the first
// call of a run may do so, as by sending on a channel, although all of them hand it work.
func wakesWaiter(context *calltree.Context) bool {
	return wakesAnother(context) && context.Stack[0] == "runtime.ready"
}

// ofTheCalls returns a run's warnings, less the one about goroutines if only its set-up started them.
func ofTheCalls(warnings []string, calls *calltree.Tree) []string {
	if slices.ContainsFunc(calls.Contexts, wakesAnother) {
		return warnings
	}
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == goUnrun })
}

// goMemoryLimit is the size at which a Go worker is replaced. With the
// collector off, it only grows.
const goMemoryLimit = 400 << 20

// exhausted reports whether the worker should be replaced before the next case.
func (p *Process) exhausted() bool {
	if !managed(p.Backend) {
		return false
	}
	return proc.Resident(p.Session.Pid()) > goMemoryLimit
}

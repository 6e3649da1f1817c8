package count

import (
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/perfmap"
)

// Callgrind keeps a record of each block of code under each of its stacks, and walks
// all of them for every dump. In a recursion or an interpreter that is most of its
// work. So a flat count keeps one caller, and has the same total.

var errTooFlat = &retryError{reason: "only whole stacks can explain the count"}

var threadStarters = []string{"start_thread", "pthread_create", "clone", "clone3", "__clone", "__clone3"}

// depth returns how many callers the worker's stacks have.
func (p *Process) depth() int {
	if p.Options.Flat {
		return 1
	}
	return p.Options.Valgrind.Depth
}

// needsStacks reports whether a flat reading would lack a note or a correction that stacks
// give. They tell the threads apart, a lock's reading of the clock from the call's own,
// and whose work an interpreter does.
func (p *Process) needsStacks(tree *calltree.Tree) bool {
	ran := func(functions []string) bool {
		return slices.ContainsFunc(tree.Contexts, func(context *calltree.Context) bool {
			name, _, _ := strings.Cut(context.Stack[0], "@")
			return slices.Contains(functions, name) && context.Total(0) != 0
		})
	}
	threaded := proc.ActivityOf(p.dumps.pid).Threads > 1 || ran(threadStarters)
	return threaded || ran(lockTakers) && ran(clockReaders) || perfmap.Named(tree)
}

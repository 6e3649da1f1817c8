package count

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/trace/calltree"
)

var spawners = []string{"fork", "_Fork", "vfork", "posix_spawn", "posix_spawnp", "__spawni", "syscall.forkExec"}

var clockReaders = []string{
	"clock_gettime", "__clock_gettime", "gettimeofday", "__gettimeofday", "gettimeofday_syscall", "time", "time_syscall", "clock", "time.Now", "time.Since",
}

// An interpreter reads the clock whenever it takes a lock with a time limit.
var lockTakers = []string{"PyThread_acquire_lock_timed", "_PyMutex_LockTimed", "take_gil"}

// review adds what a user must know to read the count.
func review(r *Reading) {
	spawns, timed := false, false
	for _, context := range r.Tree.Contexts {
		name, _, _ := strings.Cut(context.Stack[0], "@")
		spawns = spawns || slices.Contains(spawners, name)
		if slices.Contains(clockReaders, name) && context.Total(0) > 0 {
			timed = timed || !slices.ContainsFunc(context.Stack, func(caller string) bool { return slices.Contains(lockTakers, caller) })
		}
	}
	if elsewhere := onOtherThreads(r.Tree); elsewhere != 0 {
		r.Doubtful = true
		r.Note(share(elsewhere, r.totals[0]) + " of the count is work on other threads")
	}
	if handled := rootedAt(r.Tree, calltree.SignalHandlers); handled != 0 {
		// A timer's signals come when they will.
		r.Doubtful = true
		r.Note(share(handled, r.totals[0]) + " of the count is in signal handlers")
	}
	if timed {
		r.Note("the call reads the clock. Calls take some fifty times longer under Valgrind, so any work that is due by the clock is counted too often")
	}
	if spawns && !r.Family {
		r.partial = true
		r.Warn("the call starts other processes, and their instructions are not counted; `attrib record` counts a whole process tree")
	}
}

// onOtherThreads returns the instructions of a tree that are not the serving thread's.
func onOtherThreads(tree *calltree.Tree) int64 { return rootedAt(tree, calltree.OtherThreads) }

func rootedAt(tree *calltree.Tree, root string) (total int64) {
	for _, context := range tree.Contexts {
		if context.Stack[len(context.Stack)-1] == root {
			total += context.Total(0)
		}
	}
	return total
}

// compareCosts warns if calls made in another way cost more or less than the counted ones.
func (r *Reading) compareCosts(other, tolerance float64, how string) {
	counted := float64(r.Tree.Total()[0]) / float64(r.Calls)
	if difference := other - counted; max(difference, -difference) > tolerance*counted+2 && len(r.Warnings) == 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the cost per call depends on n: %.0f instructions over the %d counted calls, but %.0f %s.\n"+
			"If the call changes its input, give the case a reset", counted, r.Calls, other, how))
	}
}

const (
	// A cost that depends on n by more than this could decide a usual gate.
	runTolerance = 0.01
	// The call after a set-up finds other blocks free than later ones do.
	firstTolerance = 0.10
	// Two runs of calls take other paths through the allocator, which moves this much between functions.
	negativeTolerance = 0.05
)

// share returns a part of a count in percent. A subtraction can leave a small part below zero.
func share(part, total int64) string {
	percent := 100 * float64(part) / float64(total)
	if percent < 0.1 {
		return "less than 0.1%"
	}
	return fmt.Sprintf("%.1f%%", percent)
}

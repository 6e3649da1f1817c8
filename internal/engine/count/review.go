package count

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/trace/calltree"
)

var spawners = []string{"fork", "_Fork", "vfork", "posix_spawn", "posix_spawnp", "__spawni", "syscall.forkExec"}

// review adds what a user must know to read the count.
func review(r *Reading) {
	var elsewhere int64
	spawns := false
	for _, context := range r.Tree.Contexts {
		if context.Stack[len(context.Stack)-1] == calltree.OtherThreads {
			elsewhere += context.Total(0)
		}
		name, _, _ := strings.Cut(context.Stack[0], "@")
		spawns = spawns || slices.Contains(spawners, name)
	}
	if elsewhere != 0 {
		r.Doubtful = true
		r.Note(fmt.Sprintf("%.1f%% of the count is work on other threads", 100*float64(elsewhere)/float64(r.totals[0])))
	}
	if spawns {
		r.Warnings = append(r.Warnings, "the call starts other processes, and their instructions are not counted; `attrib record` counts a whole process tree")
	}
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
	// RunTolerance is how far allocators alone make the cost of a run of calls vary.
	RunTolerance = 0.01
	// The call after a set-up finds other blocks free than later ones do.
	firstTolerance = 0.10
	// Two runs of calls take other paths through the allocator, which moves this much between functions.
	negativeTolerance = 0.05
)

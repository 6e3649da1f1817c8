package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/judge/layout"
	"github.com/attrib/attrib/internal/trace/symbols"
	"github.com/attrib/attrib/store"
)

var allocator = regexp.MustCompile(`(alloc|free|memalign)$`)

// isStringRoutine reports whether a stack ends in one of libc's string and
// memory routines. What they inline counts as theirs.
func isStringRoutine(stack []frame) bool {
	i := slices.IndexFunc(stack, func(f frame) bool { return !f.inlined })
	leaf := stack[i]
	if !noSymbol.MatchString(leaf.symbol) {
		family, _ := layout.Family(leaf.name)
		return !leaf.project && family == layout.Strings
	}
	// Without debug symbols libc names only what it exports, and the version
	// of a routine that it picks for the CPU is not exported. So nameless code
	// that is entered from outside libc, or from the likes of strdup, is one.
	if !symbols.IsLibc(leaf.object) || i+1 == len(stack) {
		return false
	}
	caller := stack[i+1]
	return caller.object != leaf.object || !noSymbol.MatchString(caller.symbol) && !allocator.MatchString(caller.name)
}

func (d *difference) inStringRoutines() bool {
	differs := false
	for _, name := range keysOf(d.was.functions, d.now.functions, strings.Compare) {
		change := d.now.function(name).self - d.was.function(name).self - d.movedIn[name]
		if change != d.now.stringCost[name]-d.was.stringCost[name] {
			return false
		}
		differs = differs || change != 0
	}
	return differs
}

// LooksLikeLayout reports whether only routines whose cost depends on layout
// have changed, for a caller that has no more than the functions' costs.
func LooksLikeLayout(changes []store.FunctionChange) bool {
	other := func(f store.FunctionChange) bool {
		family, dependent := layout.Family(f.Name)
		// The allocator's parts call each other as its state requires.
		sameCalls := family == layout.Heap || f.CallsWas != nil && f.CallsNow != nil && *f.CallsWas == *f.CallsNow
		return !dependent || !sameCalls
	}
	return len(changes) > 0 && !slices.ContainsFunc(changes, other)
}

// sameCalls reports whether every function is known to be called as often as
// before.
func (d *difference) sameCalls() bool {
	if d.was.called == nil || d.now.called == nil {
		return false
	}
	for _, name := range keysOf(d.was.functions, d.now.functions, strings.Compare) {
		if d.renamed[name] != "" {
			continue
		}
		was, _ := d.was.calls(d.formerName(name))
		now, _ := d.now.calls(name)
		if was != now {
			return false
		}
	}
	return true
}

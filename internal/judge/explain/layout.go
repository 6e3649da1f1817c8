package explain

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// The routines whose path depends on their arguments' alignment, with the
	// affixes of glibc's versions for each CPU.
	stringRoutine = regexp.MustCompile(`^(__GI_|__new_)?_*(` +
		`(str|wcs)(n?len|n?cmp|n?casecmp(_l)?|n?cpy|n?cat|r?chr|chrnul|c?spn|pbrk|str|casestr)|(stp|wcp)n?cpy|` +
		`w?mem(cpy|pcpy|ccpy|move|set|cmp|cmpeq|r?chr|mem)|rawmemchr|bcmp|bcopy|bzero|r?index` +
		`)(_chk)?(_(avx|sse|ssse|evex|erms|generic|asimd|simd|sve|mops|a64fx|nosimd|zva)\w*)?$`)
	allocator = regexp.MustCompile(`(alloc|free|memalign)$`)
)

// isStringRoutine reports whether a stack ends in one of libc's string and
// memory routines. What they inline counts as theirs.
func isStringRoutine(stack []frame) bool {
	i := slices.IndexFunc(stack, func(f frame) bool { return !f.inlined })
	leaf := stack[i]
	if !noSymbol.MatchString(leaf.symbol) {
		return !leaf.project && stringRoutine.MatchString(leaf.name)
	}
	// Without debug symbols libc names only what it exports, and the version
	// of a routine that it picks for the CPU is not exported. So nameless code
	// that is entered from outside libc, or from the likes of strdup, is one.
	if !libcObject.MatchString(leaf.object) || i+1 == len(stack) {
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

// MayBeLayout reports whether enough of the difference looks like data layout
// to be worth a test.
func (r *Result) MayBeLayout() bool {
	const leastShare = 0.25
	return r.Now != r.Was && r.StringChange/(r.Now-r.Was) >= leastShare
}

// stringChange is 0 unless each string routine is known to be called as often
// as before.
func (d *difference) stringChange() (change int64) {
	for _, name := range keysOf(d.was.stringCost, d.now.stringCost, strings.Compare) {
		was, _ := d.was.calls(name)
		now, _ := d.now.calls(name)
		if was != now || d.was.called == nil || d.now.called == nil {
			return 0
		}
		change += d.now.stringCost[name] - d.was.stringCost[name]
	}
	return change
}

// IsStringRoutine reports whether a name is that of one of libc's string and
// memory routines.
func IsStringRoutine(name string) bool { return stringRoutine.MatchString(name) }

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

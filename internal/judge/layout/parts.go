package layout

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/trace/calltree"
)

// A Cause is a way in which layout moves a count. The first three are families of routines.
type Cause int

// The causes.
const (
	Heap    Cause = iota // The allocator finds other blocks free.
	Strings              // String and memory routines take other paths at other alignments.
	Tables               // A lookup in the tables of all functions takes more steps or fewer.
	Data                 // The program's own code depends on addresses or hash seeds.
)

func (c Cause) String() string {
	return [...]string{
		"the allocator's state", "the alignment of data in string and memory routines",
		"the search of the unwinder's tables", "addresses and hash seeds",
	}[c]
}

// A site is where a family's routines are used. All uses of the allocator are
// one site, since each leaves the heap to the others.
type site struct {
	family Cause
	caller string
}

// work is what routines were asked to do. The weight is about the least that
// it can cost, and the detail tells apart jobs of one weight.
type work struct{ weight, detail, calls float64 }

// Parts are one count, per call, divided by what its cost depends on.
type Parts struct {
	own   float64
	spent map[site]float64 // in the real routines
	asked map[site]work    // of the blind routines, and of the tables
}

// Spent returns the cost of one family's real routines.
func (p Parts) Spent(family Cause) (cost float64) {
	for at, spent := range p.spent {
		if at.family == family {
			cost += spent
		}
	}
	return cost
}

// rest is the cost of a blind count that must be taken at face value. That
// includes the routines that could not be replaced.
func (p Parts) rest() float64 { return p.own + p.Spent(Heap) + p.Spent(Strings) }

var (
	// These have the affixes of glibc's versions for each CPU.
	stringRoutine = regexp.MustCompile(`^(__GI_|__new_)?_*(` +
		`(str|wcs)(n?len|n?cmp|n?casecmp(_l)?|n?cpy|n?cat|r?chr|chrnul|c?spn|pbrk|str)|stpn?cpy|` +
		`w?mem(cpy|pcpy|move|set|cmp|cmpeq|r?chr)|rawmemchr|bcmp|r?index` +
		`)(_chk)?(_(avx|sse|ssse|evex|erms|generic|asimd|simd|sve|mops|a64fx|nosimd|zva)\w*)?(@.*)?$`)
	allocator = regexp.MustCompile(`^((__GI_)?(__libc_|__)?(malloc|calloc|realloc|c?free|(posix_)?memalign|aligned_alloc|p?valloc|malloc_usable_size)|` +
		`_int_(malloc|free|realloc|memalign)\w*|malloc_consolidate|unlink_chunk|sysmalloc|systrim|_mid_memalign)([.@].*)?$`)
	nameless = regexp.MustCompile(`^(\?\?\?|0x[0-9a-fA-F]+)$`)
	// These find a function by its address, or an interface's table by its hash, among all that the program has.
	lookups = []string{"_Unwind_Find_FDE", "runtime.findfunc", "runtime.pcvalue", "runtime.(*itabTableType).find"}
)

// Family returns the family of routines that a function is known by its name to be in.
func Family(name string) (_ Cause, ok bool) {
	switch {
	case slices.Contains(lookups, name):
		return Tables, true
	case allocator.MatchString(name):
		return Heap, true
	case stringRoutine.MatchString(name):
		return Strings, true
	}
	return Data, false
}

// blindPrefix starts the names in package vary's C code. Valgrind may know one
// of its functions by the name that redirects calls to it.
const blindPrefix, redirectPrefix = "attrib_blind_", "_vgr"

func isBlind(name string) bool {
	return strings.HasPrefix(name, blindPrefix) || strings.HasPrefix(name, redirectPrefix)
}

// A splitter remembers the family of each name, since a tree repeats few names many times.
type splitter struct {
	parts    Parts
	families map[string]Cause
}

// Split divides a count whose tree holds so many calls.
func Split(tree *calltree.Tree, calls int) Parts {
	s := splitter{Parts{spent: map[site]float64{}, asked: map[site]work{}}, map[string]Cause{}}
	for _, context := range tree.Contexts {
		s.add(context)
	}
	// Whole numbers are added up first, so that equal costs come out equal.
	p, n := s.parts, float64(calls)
	p.own /= n
	for at := range p.spent {
		p.spent[at] /= n
	}
	for at, w := range p.asked {
		p.asked[at] = work{w.weight / n, w.detail / n, w.calls / n}
	}
	return p
}

func (s *splitter) family(name string) Cause {
	family, known := s.families[name]
	if !known {
		family, _ = Family(name)
		s.families[name] = family
	}
	return family
}

func (s *splitter) add(context *calltree.Context) {
	cost := float64(context.Total(0))
	at, inRoutine := s.siteOf(context)
	switch {
	case at.family == Tables:
		s.parts.spent[at] += cost
	case isBlind(context.Stack[0]):
		s.addBlind(context)
	case inRoutine:
		s.parts.spent[at] += cost
	default:
		s.parts.own += cost
		s.addLookups(context)
	}
}

// siteOf returns the site of the outermost routine that a context's cost belongs to.
func (s *splitter) siteOf(context *calltree.Context) (_ site, ok bool) {
	stack := context.Stack
	for _, name := range stack {
		if s.family(name) == Tables {
			return site{family: Tables}, true
		}
		// Callgrind keeps the frames of a Go stack that has moved, and the runtime's lookups call only the runtime.
		if strings.Contains(name, ".") && !strings.HasPrefix(name, "runtime.") {
			break
		}
	}
	if slices.ContainsFunc(stack, func(name string) bool { return s.family(name) == Heap }) {
		return site{family: Heap}, true
	}
	// Without debug symbols libc names only what it exports, which is not the version of a routine that it picks for the CPU.
	unnamed := nameless.MatchString(stack[0]) && strings.HasPrefix(filepath.Base(context.Object), "libc.")
	if !unnamed && s.family(stack[0]) != Strings {
		return site{family: Data}, false
	}
	return site{Strings, firstOf(stack[1:], func(name string) bool { return s.family(name) != Strings })}, true
}

func firstOf(stack []string, want func(string) bool) string {
	if i := slices.IndexFunc(stack, want); i >= 0 {
		return stack[i]
	}
	return ""
}

func (s *splitter) addBlind(context *calltree.Context) {
	caller := firstOf(context.Stack, func(name string) bool { return !isBlind(name) })
	for prefix, at := range map[string]site{blindPrefix + "heap_": {family: Heap}, blindPrefix + "strings_": {Strings, caller}} {
		w := s.parts.asked[at]
		switch context.Stack[0] {
		case prefix + "weight":
			w.weight += float64(context.Total(0))
		case prefix + "detail":
			w.detail += float64(context.Total(0))
		}
		for _, call := range context.Calls {
			if call.Callee == prefix+"detail" {
				w.calls += float64(call.Count)
			}
		}
		if w != (work{}) {
			s.parts.asked[at] = w
		}
	}
}

// addLookups needs no blind routine, since one lookup is as much work as another.
func (s *splitter) addLookups(context *calltree.Context) {
	const leastCost = 10
	at := site{family: Tables}
	for _, call := range context.Calls {
		if s.family(call.Callee) == Tables {
			w := s.parts.asked[at]
			s.parts.asked[at] = work{weight: w.weight + leastCost*float64(call.Count), calls: w.calls + float64(call.Count)}
		}
	}
}

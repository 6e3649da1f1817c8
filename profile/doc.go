// Package profile makes pprof profiles: those of github.com/google/pprof/profile,
// which go tool pprof and attrib view open.
//
// [FromCallgrind] makes one of a Callgrind or Cachegrind file. Such a file holds
// costs by function and calls between functions, while a profile holds costs by
// stack. Where Valgrind ran with --separate-callers, each function's name lists
// its callers, and those are the stack. Elsewhere a function's cost is shared
// among its callers in proportion to the recorded calls, in whole units, so that
// self costs and totals stay exact; the profile's Comments then say that its
// stacks are estimated. Recursion depths (f'2) are folded into the function.
// Where the file has addresses and the object is still there, DWARF adds the
// inlined frames.
//
// [Diff] subtracts one profile from another, whoever made them. In pprof's flame
// graph the result shows what grew and what shrank.
//
// Write either result to a file with its Write method.
package profile

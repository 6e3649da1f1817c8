// Package vary counts cases with other values of what no edit means to set: the
// state of the heap, the addresses of data, and the seeds of hashes.
//
// A [Variation] is plain data, and a [Lab] turns it into the options of a count.
// There are two kinds.
//
//   - Those of [Singles] change one thing each, and leave the program as it is.
//     They show what a count depends on.
//   - Those of [Blind] change everything at once. They also replace libc's
//     allocator and string routines with ones that only report what they were
//     asked to do (c/). Two builds that differ in layout alone count the same in them.
//
// Nothing here knows a harness. Package judge/layout reads the counts.
package vary

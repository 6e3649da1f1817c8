// Package attrib counts a project's benchmarks and judges the result, as the
// command attrib count does.
//
// A [Request] says what to measure. [Count] builds it, counts it under
// Valgrind, and returns a [store.Run] with a [Verdict]. [Limits.Apply] judges a
// run that is already at hand, such as one from [store.Compare] or [store.Merge].
// Package [github.com/attrib/attrib/report] prints a run.
//
// Counting needs Linux, Valgrind and the project's compiler. It starts the
// calling program again as a helper, which this package takes over before main.
// The init functions of other packages may run in that helper too.
package attrib

// Package count counts the instructions of a case's calls under Callgrind.
//
// [Engine.Count] takes some requests, and returns one [Count] for each. It works
// in five steps.
//
//  1. It deals the requests out to processes (tally.go). Starting Valgrind costs
//     more than counting a small case, so many cases share one start. A worker
//     that can fork gives each case a child, so that none sees another's heap.
//  2. A [Process] starts a worker under Callgrind, and hands each case to a
//     [Strategy], which the worker's harness chose (process.go).
//  3. The strategy sends commands, reads the dumps that Callgrind writes, and
//     cuts the calls out of them. [Marks] serves a kit that tells Callgrind where
//     its loop is. [Subtraction] serves any worker: it takes a short run of calls
//     from a longer one. The outcome is a [Reading], with costs by caller context.
//     [Runs] does the same for the benchmarks of a framework.
//  4. Each case is read in two processes, in different seconds of the day. If the
//     readings agree, the count is exact. If not, three more are taken, and the
//     count is their median. The other side of a comparison can stand in for the
//     second reading (repeat.go).
//  5. The first of those processes also looks for work that the reading missed
//     (inspect.go), and follows the case along a long run (look.go). If the cost
//     per call depends on n, [Common] gives the caller a long [Window] to count again.
//
// What Go's runtime does by chance is taken out of a reading in goruntime.go,
// and what a user must know about one is added in review.go.
package count

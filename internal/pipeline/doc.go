// Package pipeline holds the order of the steps from a suite to a judged run.
//
// A command fills in a [Spec], and calls [Run]. That opens the suite as a
// [Project], and takes it through three stages:
//
//   - [Project.Select] builds the backends that are needed, and picks the cases.
//   - [Project.Pair] finds each case's other side: a commit, a worker or a saved run.
//   - [Project.Measure] checks, counts and times the pairs, then compares them,
//     explains what moved, and applies the gate.
//
// Each step returns new values, and edits nothing that it was given. The studies,
// such as bisect, stand above this package and call the stages themselves.
package pipeline

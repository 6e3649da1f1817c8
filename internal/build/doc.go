// Package build turns a backend's recipe into a program that can be started.
// Its aim is that the sides of a comparison differ only by the diff, and that neither is ever stale.
//
// A Builder serves one suite. Build works in the working tree. Snapshot and
// BuildAt make the two sides of a comparison, each in a tree of its own from
// package side. All three then take the same steps, which a task carries out:
//
//  1. The recipe becomes a suite.Tool: a shell command, Go, Cargo, or a harness's own (tools.go).
//  2. The cache is searched (product.go). Its key holds the recipe alone. Each
//     entry records the files that its build used, and serves any tree in which
//     those are the same (package inputs), so the commit plays no part.
//  3. Otherwise the tool runs (compile.go), in an environment that is alike
//     for both sides (environment.go), while package observe notes the files that
//     it uses and turns any path into the working tree to the side's own (uses.go).
//  4. Cargo's and CMake's build folders are kept for the next build, which
//     starts from them only after plain edits of sources (workshop.go).
//  5. What the build left in its tree is kept with the product (leftovers.go),
//     and the product is hashed and checked for faults (inspect.go).
//  6. The Program says how to start the worker, in its own tree and with an
//     environment of fixed size (program.go, launch.go).
//
// A side's worker is observed in turn (watch.go). Check then refuses two sides
// that share something that they must not, and says what was held equal (check.go).
//
// Where observing is forbidden, no build is taken from an earlier run, and the output says what is not checked.
package build

// Package report writes a run for people and for other programs.
//
// Every function takes a writer and a [store.Run], compared or not, such as one
// from [store.ReadFile] or [store.Compare]. None changes the run.
//
// For people, [Markdown] is a summary that fits a pull request's comment,
// [Tables] is the whole run in Markdown, [Summary] has one line for each area,
// and [HTML] is a page for a review that needs no network. An area is the part
// of a case's id before the first dot.
//
// For programs, there are [CSV], [Benchfmt] for benchstat, and [BMF] for Bencher.
//
// Names stay text in every format. The layout for people may change between
// versions.
package report

// Package store holds attrib's runs as data. It measures nothing and prints
// nothing.
//
// A [Run] is a list of [Case] values, each with counts, clock samples or both.
// [Write] and [WriteFile] save it as a versioned JSON document with one case to
// a line, and [Read] and [ReadFile] bring it back. They also read the output of
// go test -bench, and Bjolang's saved runs.
//
// [Compare] sets two runs against each other, and [CompareSides] does so for a
// run that holds its own baseline, timed in pairs. Both give each case a
// [Comparison]: counts are compared as numbers, the clock gets a [Verdict]
// after Holm's correction over the whole run, and a [Finding] joins the two.
// [Merge] joins runs that were split over several machines.
//
// Package report turns a run into Markdown, HTML and other formats.
package store

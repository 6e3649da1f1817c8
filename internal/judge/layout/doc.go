// Package layout decides how much of a count's move is the change's, and how
// much came from where things lie in memory. It runs nothing.
//
// [Split] divides a count into the program's own cost and that of three families
// of routines whose cost depends on layout. [Judge] gets both sides as they were
// built, and in some of the blind variations of package vary, where those
// routines only report what they were asked to do. It adds up the change:
//
//   - The own cost differs by the mean of its differences in the variations.
//     They nearly always agree. If not, the mean has an interval, and the verdict
//     may ask for more variations.
//   - Routines that are asked for the same on both sides add nothing.
//   - Routines that are asked for something else add what they really cost more
//     (price.go).
//
// What is left of the move is layout.
package layout

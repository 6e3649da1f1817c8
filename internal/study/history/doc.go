// Package history follows cases along a range of commits, and names the commits that moved them.
//
//  1. The range becomes a line of commits, of which some or all are chosen (line.go).
//  2. A meter gets each chosen commit's figures: from the store if that has them
//     (folder.go), and else from the pipeline (meter.go).
//  3. Where two neighbouring figures differ past their limit, the commits between them
//     are measured too, until the two are next to each other (survey.go).
//  4. Those two commits are then compared as a baseline is with today's side, layout tests
//     and all. Only what that comparison confirms is a step (steps.go).
//  5. What is left of each course, without its steps, may still have crept past the limit.
//     A comparison of its two ends confirms that too (creep.go).
//
// So stored figures only say where to look. Every finding rests on two builds that one run made alike.
package history

package store

import (
	"maps"
	"slices"
)

// timingEvents depend on the state of the real processor, and not only on the code that runs.
var timingEvents = []string{"task-clock", "cycles", "branch-misses", "cache-references", "cache-misses", "L1-dcache-load-misses"}

// leastMove is the fraction by which an inexact count must differ to have moved.
// Frequency and layout shift a timing event by a few percent in all repeats alike.
func leastMove(event string) float64 {
	if slices.Contains(timingEvents, event) {
		return 0.05
	}
	return 0.001
}

// withoutTiming returns the counts that mean the same on another machine.
func withoutTiming(counts map[string]float64) map[string]float64 {
	counts = maps.Clone(counts)
	maps.DeleteFunc(counts, func(event string, _ float64) bool { return slices.Contains(timingEvents, event) })
	return counts
}

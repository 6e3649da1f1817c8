package store

import (
	"maps"

	"github.com/attrib/attrib/internal/metric"
)

// withoutTiming returns the counts that mean the same on another machine.
func withoutTiming(counts map[string]float64) map[string]float64 {
	counts = maps.Clone(counts)
	maps.DeleteFunc(counts, func(event string, _ float64) bool { return metric.Of(event).Timing })
	return counts
}

package format

import (
	"slices"
	"testing"
)

func TestHistogram(t *testing.T) {
	for want, samples := range map[string][]float64{
		"█         ": {3, 3, 3},
		"█    ▄   ▂": {10, 10, 10, 10, 15, 15, 20},
		"█        ▁": append(slices.Repeat([]float64{1}, 39), 1000),
	} {
		if got := Histogram(samples); got != want {
			t.Errorf("Histogram(%v) = %q, want %q", samples, got, want)
		}
	}
}

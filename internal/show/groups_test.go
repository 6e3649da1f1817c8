package show

import (
	"slices"
	"testing"
)

func TestSI(t *testing.T) {
	for v, want := range map[float64]string{0: "0.00 s", 1e-9: "1.00 ns", 4.567e-10: "457 ps", 999.7e-9: "1.00 µs", 0.01234: "12.3 ms", 100: "100 s"} {
		if got := si(v, "s"); got != want {
			t.Errorf("si(%v) = %q, want %q", v, got, want)
		}
	}
}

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

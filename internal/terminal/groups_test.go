package terminal

import (
	"testing"
)

func TestSI(t *testing.T) {
	for v, want := range map[float64]string{0: "0.00 s", 1e-9: "1.00 ns", 4.567e-10: "457 ps", 999.7e-9: "1.00 µs", 0.01234: "12.3 ms", 100: "100 s"} {
		if got := si(v, "s"); got != want {
			t.Errorf("si(%v) = %q, want %q", v, got, want)
		}
	}
}

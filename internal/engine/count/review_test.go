package count

import "testing"

func TestAShareIsNeitherZeroNorNegative(t *testing.T) {
	for part, want := range map[int64]string{-3: "less than 0.1%", 3: "less than 0.1%", 1250: "12.5%"} {
		if got := share(part, 10_000); got != want {
			t.Errorf("%d of 10,000 is %q, want %q", part, got, want)
		}
	}
}

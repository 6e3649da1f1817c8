package clock

import (
	"slices"
	"testing"
)

func TestCalibrationStopsAtTheFirstStepPastItsTarget(t *testing.T) {
	steps := []int{1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5, 1e6, 2e6, 5e6}
	const target = 1e6
	for _, cost := range []float64{0.3, 1, 7, 99, 100, 101, 4999, 333_333, 2e6} {
		k := 1
		for float64(k)*cost < target {
			k = nextK(k, float64(k)*cost, target)
		}
		if want := steps[slices.IndexFunc(steps, func(k int) bool { return float64(k)*cost >= target })]; k != want {
			t.Errorf("a call of %v ns gets %d calls a sample; want %d", cost, k, want)
		}
	}
}

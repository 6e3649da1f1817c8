package count

import (
	"strconv"
	"testing"
)

func TestShorterRunHasAsManyDigits(t *testing.T) {
	for n := 1; n < 12_000; n++ {
		if m := shorterRun(n); m < 1 || m > 2*n+10 || len(strconv.Itoa(m)) != len(strconv.Itoa(m+n)) {
			t.Fatalf("shorterRun(%d) = %d", n, m)
		}
	}
}

func TestCostlyCallsAreCountedFewerTimes(t *testing.T) {
	for cost, want := range map[int64]int{1: 20, 5e6: 20, 5e6 + 1: 10, 2e7: 5, 5e7: 2, 1e12: 1} {
		if got := ChooseCalls(cost); got != want {
			t.Errorf("chooseCalls(%d) = %d; want %d", cost, got, want)
		}
	}
}

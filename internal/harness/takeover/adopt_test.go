package takeover

import (
	"slices"
	"testing"
)

func TestSwitchesOn(t *testing.T) {
	options := []string{"X_BUILD_BENCHMARKS", "X_BENCH", "X_DISABLE_BENCHMARKS", "USE_SYSTEM_BENCHMARK", "X_BUILD_TESTS", "X_BENCH_WITH_ZLIB", "X_SHARED"}
	want := []string{"-DX_BUILD_BENCHMARKS=ON", "-DX_BENCH=ON"}
	if got := switchesOn(options, false); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := switchesOn(options, true); !slices.Equal(got, append(want, "-DX_BUILD_TESTS=ON")) {
		t.Errorf("with the tests, got %v", got)
	}
}

func TestNumberedAvoidsNamesThatAreTaken(t *testing.T) {
	var got []string
	for _, b := range Numbered([]Benchmark{{ID: "a"}, {ID: "a #2"}, {ID: "a"}}) {
		got = append(got, b.ID)
	}
	if want := []string{"a", "a #2", "a #3"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

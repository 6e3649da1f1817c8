package valgrind

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestCheckOptions(t *testing.T) {
	for _, option := range []string{"--max-threads=9000", "--LL=4194304,8,64", "-v", "--trace-children-skip=*/cc, */ld", "--smc-check=all", "--callgrind:collect-bus=yes"} {
		if err := CheckOptions([]string{option}); err != nil {
			t.Error(err)
		}
	}
	for _, option := range []string{
		"", "--", "max-threads=9", "--max-threads 9", "-h", "--tool=memcheck", "--toggle-collect=f", "--callgrind:toggle-collect=f",
		"--dump-every-bb=9", "--separate-callers3=f", "--trace-children=yes", "--log-file=x", "--vgdb=no",
	} {
		if err := CheckOptions([]string{"-v", option}); err == nil || !strings.Contains(err.Error(), option) {
			t.Errorf("%q: %v", option, err)
		}
	}
}

func TestOutOfThreads(t *testing.T) {
	// Valgrind lists the threads after any failure of its own.
	for last, want := range map[int]int{15: 16, 499: 500, 4999: 5000, 2: 0} {
		output := fmt.Sprintf("Thread 1: status = VgTs_Runnable\nThread %d: status = VgTs_Init (lwpid 0)\n", last)
		if got := outOfThreads(output); got != want || NeedsManyThreads(output) != (want == 500) {
			t.Errorf("after thread %d: got %d; want %d", last, got, want)
		}
	}
}

func TestMainStack(t *testing.T) {
	for limit, want := range map[uint64]uint64{8 << 20: 0, 16 << 20: 0, 64 << 20: 64 << 20, math.MaxUint64: 4 << 30} {
		if got := mainStack(limit); got != want {
			t.Errorf("under %d: got %d; want %d", limit, got, want)
		}
	}
}

func TestExtraOptionsComeLast(t *testing.T) {
	extra := []string{"--enable-debuginfod=yes", "--max-threads=9000"}
	args := (&Tool{Version: "3.27.1", Extra: extra}).Args(Options{Threads: FewThreads, CacheSim: true}, "out")
	if !slices.Equal(args[len(args)-2:], extra) || !slices.Contains(args, "--enable-debuginfod=no") {
		t.Error(args)
	}
}

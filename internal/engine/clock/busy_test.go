package clock

import "testing"

const procStat = `cpu  9 9 9 9 9 9 9 9 9 9
cpu1 1 2 4 100 200 8 16 32 1 2
cpu10 5 5 5 5 5 5 5 5 5 5
intr 1 2 3
`

func TestCPUTicks(t *testing.T) {
	if busy, total := cpuTicks(procStat, 1); busy != 63 || total != 363 {
		t.Errorf("cpu1: %v of %v, want 63 of 363", busy, total)
	}
	if _, total := cpuTicks(procStat, 0); total != 0 {
		t.Errorf("an absent CPU has %v ticks", total)
	}
}

func FuzzCPUTicks(f *testing.F) {
	f.Add(procStat, 1)
	f.Add("cpu0 nan -1 1e999", 0)
	f.Fuzz(func(t *testing.T, stat string, cpu int) {
		if busy, total := cpuTicks(stat, cpu); !(0 <= busy && busy <= total) {
			t.Errorf("%v of %v ticks", busy, total)
		}
	})
}

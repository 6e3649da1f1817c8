package clock

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// busyLimit is the share of a CPU's time that others may use before a run.
const busyLimit = 0.2

// busyShare watches a CPU for a moment, and returns how much of it others used.
func busyShare(ctx context.Context, cpu int) (share float64, ok bool) {
	read := func() (busy, total float64) {
		stat, _ := os.ReadFile("/proc/stat")
		return cpuTicks(string(stat), cpu)
	}
	busyBefore, totalBefore := read()
	select {
	case <-ctx.Done():
	case <-time.After(200 * time.Millisecond):
	}
	busy, total := read()
	return (busy - busyBefore) / (total - totalBefore), total-totalBefore >= 10
}

func cpuTicks(stat string, cpu int) (busy, total float64) {
	const idle, waiting, steal = 3, 4, 7
	for line := range strings.Lines(stat) {
		rest, found := strings.CutPrefix(line, fmt.Sprintf("cpu%d ", cpu))
		for i, field := range strings.Fields(rest) {
			// The columns after steal are counted in the first two already.
			if ticks, _ := strconv.ParseUint(field, 10, 64); found && i <= steal {
				total += float64(ticks)
				if i != idle && i != waiting {
					busy += float64(ticks)
				}
			}
		}
	}
	return busy, total
}

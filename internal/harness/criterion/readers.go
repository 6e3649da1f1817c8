package criterion

import (
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/harness/takeover"
)

// Who reads the clock, as the hook's enum reader has it.
const (
	other = iota
	start
	end
	customStart
	customEnd
)

// readerOf tells the hook whose reading of the clock has this stack.
func readerOf(functions []string) int {
	at := slices.IndexFunc(functions, func(function string) bool { return !isClock(function) })
	if at < 0 {
		return other
	}
	// criterion starts with Instant::now, and ends with Instant::elapsed.
	ends := slices.ContainsFunc(functions[:at], func(function string) bool { return strings.Contains(function, "::elapsed") })
	callers := functions[at:]
	custom := len(callers) > 1 && isBencher(callers[1]) && strings.Contains(callers[1], "::iter_custom")
	switch {
	case isBencher(callers[0]) && ends:
		return end
	case isBencher(callers[0]):
		return start
	case custom && ends:
		return customEnd
	case custom:
		return customStart
	}
	return other
}

func isClock(function string) bool {
	return takeover.IsRustClock(function) || strings.HasPrefix(function, "criterion::measurement::")
}

func isBencher(function string) bool { return strings.HasPrefix(function, "criterion::bencher::") }

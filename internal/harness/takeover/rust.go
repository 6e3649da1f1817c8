package takeover

import (
	"regexp"
	"strings"
)

// IsRustClock reports whether a function, as the line tables name it, is part of the clock in Rust's standard library.
func IsRustClock(function string) bool {
	return strings.HasPrefix(function, "std::time::") || strings.HasPrefix(function, "std::sys::") && strings.Contains(function, "::time::")
}

// rustClockSymbol matches both of Rust's manglings.
var rustClockSymbol = regexp.MustCompile(`3std.*(7Instant(3now|7elapsed)|8Timespec3now)`)

// IsRustClockSymbol is IsRustClock for a function's symbol.
func IsRustClockSymbol(symbol string) bool {
	return strings.Contains(symbol, "3std") && rustClockSymbol.MatchString(symbol)
}

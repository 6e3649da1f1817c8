package agree

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Excerpts shortens two long texts to the part around their first difference.
func Excerpts(a, b string) (string, string) {
	const whole, before, length = 160, 30, 70
	if max(len(a), len(b)) <= whole {
		return a, b
	}
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	cut := func(s string) string {
		from := max(0, at-before)
		to := min(len(s), from+length)
		part := strings.ToValidUTF8(s[from:to], "")
		if from > 0 {
			part = "…" + part
		}
		if to < len(s) {
			part += "…"
		}
		if from > 0 || to < len(s) {
			part += fmt.Sprintf(" (from character %d of %d)", utf8.RuneCountInString(s[:from])+1, utf8.RuneCountInString(s))
		}
		return part
	}
	return cut(a), cut(b)
}

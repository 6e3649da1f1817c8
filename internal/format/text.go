package format

import (
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"
	"github.com/mattn/go-runewidth"
)

// Text makes users' text safe for one line of a terminal.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Lines is Text for a message of several lines.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Text(line)
	}
	return strings.Join(lines, "\n")
}

// Clip is Text, cut to a width.
func Clip(s string, width int) string { return runewidth.Truncate(Text(s), width, "…") }

// ID is Text for a case's key in a table. A very long one keeps its two ends,
// and gets a hash of the whole, since two may differ only in the middle.
func ID(key string) string {
	const longest, head, tail = 120, 60, 40
	key = Text(key)
	width := runewidth.StringWidth(key)
	if width <= longest {
		return key
	}
	return fmt.Sprintf("%s…%s (%08x)", runewidth.Truncate(key, head, ""), runewidth.TruncateLeft(key, width-tail, ""), crc32.ChecksumIEEE([]byte(key)))
}

// Command writes a command so that it can be pasted into a shell.
func Command(args ...string) string { return Text(shellquote.Join(args...)) }

// Some lists the first few names, and says how many more there are.
func Some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

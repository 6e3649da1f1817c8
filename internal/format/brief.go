package format

import (
	"regexp"
	"strings"
)

var (
	goImportPath = regexp.MustCompile(`\b[\w-]+\.[a-z]+/(?:[\w.~-]+/)*([\w-]+\.)`)
	goShapes     = regexp.MustCompile(`\[go\.shape\.(?:[^\[\]]|\[[^\[\]]*\])*\]`)
	// What may stand before the brackets of template arguments or parameters.
	bracketed = regexp.MustCompile(`(?:operator(?:\(\)|\[\]|[-+*/%^&|~!=<>,]+ ?)|[\w>])[<(]`)
)

// Brief shortens a function's name, which would otherwise be clipped before it
// says anything. Go's lose their import paths and shapes, and long ones of C++
// and Rust their arguments.
func Brief(name string) string {
	const long = 40
	name = goShapes.ReplaceAllString(goImportPath.ReplaceAllString(name, "$1"), "[…]")
	if len(name) <= long || !strings.Contains(name, "::") {
		return name
	}
	brief, rest := "", strings.NewReplacer("std::__cxx11::", "std::", "std::__1::", "std::").Replace(name)
	for {
		at := bracketed.FindStringIndex(rest)
		if at == nil {
			return brief + rest
		}
		end := closing(rest, at[1]-1)
		if end < 0 {
			return brief + rest
		}
		if brief += rest[:at[1]]; end > at[1] {
			brief += "…"
		}
		rest = rest[end:]
	}
}

// closing returns the index of the bracket that matches the one at open, or -1.
func closing(s string, open int) int {
	mate, depth := map[byte]byte{'<': '>', '(': ')'}[s[open]], 0
	for i := open; i < len(s); i++ {
		if s[i] == s[open] {
			depth++
		} else if s[i] == mate && s[i-1] != '-' {
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// Briefs is Some for the names of functions.
func Briefs(names []string, most int) string {
	brief := make([]string, len(names))
	for i, name := range names {
		brief[i] = Brief(name)
	}
	return Some(brief, most)
}

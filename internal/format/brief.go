package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/attrib/attrib/internal/trace/symbols"
)

var (
	// The last element of a path is the package's name, unless it is a major version.
	goImportPath = regexp.MustCompile(`\b[\w-]+(?:\.[\w-]+)*\.[a-z]+/(?:[\w.~-]+/)*?([\w-]+)(?:/v\d+|%2ev\d+)?(\.[^/\s]*(?:$|\s))`)
	goShapes     = regexp.MustCompile(`\[go\.shape\.(?:[^\[\]]|\[[^\[\]]*\])*\]`)
	goFolders    = regexp.MustCompile(`^(?:[\w.~-]+/)*?([\w-]+)(?:/v\d+)?(\.[^/]*)$`)
	goPackage    = regexp.MustCompile(`^[\w-]+\.(\(|\w+(?:\[…\])?\.[A-Z])`)

	// Rust's newer mangling writes <Type>::method.
	inherent = regexp.MustCompile(`^<(\w+(?:::\w+)*)>::`)

	// These say nothing to a reader at any width.
	noise = strings.NewReplacer("std::__cxx11::", "std::", "std::__1::", "std::", "[abi:cxx11]", "")
	// What may stand before the brackets of template arguments or parameters.
	bracketed = regexp.MustCompile(`(?:operator(?:\(\)|\[\]|[-+*/%^&|~!=<>,]+ ?)|[\w>])[<(]`)
	// An operator's name holds brackets that have no mate.
	operator = regexp.MustCompile(`^operator(?:\(\)|\[\]|[-+*/%^&|~!=<>,]+)`)
)

// Short returns the fullest form of a function's name that fits in a width.
func Short(name string, width int) string {
	name = Text(name)
	// Most names need nothing, and a listing may have thousands.
	if len(name) <= width && !strings.ContainsAny(name, "/[") && !strings.Contains(name, "std::__") && !strings.HasPrefix(name, "<") {
		return name
	}
	file, name := symbols.SplitNamesake(name)
	if file != "" {
		file += ":"
	}
	name = goShapes.ReplaceAllString(name, "[…]")
	name = noise.Replace(goImportPath.ReplaceAllString(name, "$1$2"))
	name = inherent.ReplaceAllString(name, "$1::")
	fits := func(form string) bool { return runewidth.StringWidth(file+form) <= width }
	if fits(name) {
		return file + name
	}
	forms := shorterForms(name)
	if i := slices.IndexFunc(forms, fits); i >= 0 {
		return file + forms[i]
	}
	return clipMiddle(file+forms[len(forms)-1], width)
}

// shorterForms returns ever shorter forms of a name. The last still has the type and the method.
func shorterForms(name string) []string {
	if !strings.Contains(name, "::") && (strings.Contains(name, ".") || !strings.ContainsAny(name, "<(")) {
		name = goFolders.ReplaceAllString(name, "$1$2")
		return []string{name, goPackage.ReplaceAllString(name, "$1")}
	}
	name = withoutResult(strings.ReplaceAll(withoutArguments(name), "(anonymous namespace)::", ""))
	parts := scopes(name)
	// A closure has no name of its own, so it needs the function that holds it.
	method := len(parts) - 1
	closure := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, "{") })
	if closure > 0 {
		method = closure - 1
	}
	if closure > 0 && strings.HasPrefix(parts[len(parts)-1], "operator()") {
		parts = parts[:len(parts)-1]
	}
	forms := []string{name}
	for first := range max(method, 1) {
		forms = append(forms, strings.Join(parts[first:], "::"))
	}
	return append(forms, bareScopes.Replace(forms[len(forms)-1]))
}

var bareScopes = strings.NewReplacer("<…>", "", "(…)", "", " const", "")

// withoutArguments puts an ellipsis in place of template arguments and parameters.
func withoutArguments(name string) string {
	brief, rest := "", name
	for {
		at := bracketed.FindStringIndex(rest)
		if at == nil {
			return brief + rest
		}
		end := closing(rest, at[1]-1)
		if end < 0 {
			return brief + rest
		}
		brief += rest[:at[1]]
		if end > at[1] {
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
			depth--
		}
		if depth == 0 {
			return i
		}
	}
	return -1
}

// splitOutside splits s at each separator that is in no brackets.
func splitOutside(s, separator string) (parts []string) {
	depth, start := 0, 0
	for i := 0; i < len(s); i++ {
		switch {
		case strings.HasPrefix(s[i:], "operator"):
			i += max(len(operator.FindString(s[i:])), 1) - 1
		case strings.HasPrefix(s[i:], "->"):
			i++
		case strings.IndexByte("<([{", s[i]) >= 0:
			depth++
		case strings.IndexByte(">)]}", s[i]) >= 0:
			depth--
		case depth == 0 && strings.HasPrefix(s[i:], separator):
			parts = append(parts, s[start:i])
			start = i + len(separator)
			i = start - 1
		}
	}
	return append(parts, s[start:])
}

// withoutResult drops the type that stands before the name of a C++ template.
func withoutResult(name string) string {
	words := splitOutside(name, " ")
	first := slices.IndexFunc(words, func(word string) bool {
		return strings.Contains(word, "operator") || strings.Contains(word, "(") && !strings.HasPrefix(word, "(")
	})
	return strings.Join(words[max(first, 0):], " ")
}

// scopes splits a name at its double colons. Rust's <Type as Trait> and <impl Trait for Type> become the type.
func scopes(name string) (parts []string) {
	for i, part := range splitOutside(name, "::") {
		if !strings.HasPrefix(part, "<") || !strings.HasSuffix(part, ">") {
			parts = append(parts, part)
			continue
		}
		inner, isImpl := strings.CutPrefix(part[1:len(part)-1], "impl ")
		switch {
		case isImpl:
			sides := splitOutside(inner, " for ")
			self := splitOutside(sides[len(sides)-1], "::")
			// A type with a path of its own needs none of the module that holds the impl.
			if len(self) > 1 {
				parts = nil
			}
			parts = append(parts, self...)
		case i == 0:
			parts = append(parts, splitOutside(splitOutside(inner, " as ")[0], "::")...)
		default:
			parts[len(parts)-1] += "<…>"
		}
	}
	return parts
}

// clipMiddle keeps more of the end, where the method is.
func clipMiddle(s string, width int) string {
	head := width / 3
	return runewidth.Truncate(s, head, "") + "…" + runewidth.TruncateLeft(s, runewidth.StringWidth(s)-(width-head-1), "")
}

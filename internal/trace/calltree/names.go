package calltree

import "strings"

// Split appends to stack the functions in a name that Valgrind wrote,
// leaf'depth'caller'caller…, leaf first.
func Split(stack []string, name string) []string {
	for first := len(stack); ; {
		end := separator(name)
		if piece := name[:end]; len(stack) == first || !isNumber(piece) {
			stack = append(stack, piece)
		}
		if end == len(name) {
			return stack
		}
		name = name[end+1:]
	}
}

// Leaf returns the first function that Split would, and whether it has a
// recursion depth, which marks a call made while it was already running.
func Leaf(name string) (leaf string, recursive bool) {
	end := separator(name)
	if end == len(name) {
		return name, false
	}
	next, _, _ := strings.Cut(name[end+1:], "'")
	return name[:end], isNumber(next)
}

func isNumber(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return s != ""
}

// separator returns the index of the first quote that ends a function's name,
// or len(name). A name's own quotes, as in for<'a> fn(&'a str), f::<'x'> and
// <method 'read' of…>, stand beside characters that no name ends or starts
// with. Counting brackets would fail on operator< and ->.
func separator(name string) int {
	for i := 0; ; i++ {
		next := strings.IndexByte(name[i:], '\'')
		if next < 0 {
			return len(name)
		}
		i += next
		if i == 0 || i == len(name)-1 {
			continue
		}
		switch name[i+1] {
		case '>', ' ', ',', ')', ']', '\'':
			continue
		}
		switch name[i-1] {
		case '<', ',', ' ', '(', '[', '&':
			if !endsCPlusPlus(name[:i]) {
				continue
			}
		}
		return i
	}
}

// endsCPlusPlus reports whether s ends in an operator's name or a reference qualifier.
func endsCPlusPlus(s string) bool {
	rest := strings.TrimRight(s, "<&,")
	if strings.HasSuffix(rest, "operator") {
		return true
	}
	return s[len(s)-1] == '&' && (strings.HasSuffix(rest, ") ") || strings.HasSuffix(rest, ") const ") || strings.HasSuffix(rest, " volatile "))
}

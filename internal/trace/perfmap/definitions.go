package perfmap

import (
	"regexp"
	"strings"
)

// definitions holds the line of each function and class of a Python file, by its qualified name
// without "<locals>". CPython's map gives no lines. A name that is defined twice has 0.
type definitions map[string]int

// line returns where a function is defined. A lambda or a generator that
// cannot be told from its neighbours gets the line of the function around it.
func (d definitions) line(name string) int {
	for d[name] == 0 && strings.HasSuffix(name, ">") {
		name = name[:max(0, strings.LastIndex(name, "."))]
	}
	return d[name]
}

// token matches what bears on where a definition is. Strings and comments are matched so as to be passed over.
var token = regexp.MustCompile(`(?s)` + strings.Join([]string{
	`"""(?:\\.|[^\\])*?"""`, `'''(?:\\.|[^\\])*?'''`, `"(?:\\.|[^\\"\n])*"`, `'(?:\\.|[^\\'\n])*'`,
	`#[^\n]*`, `\\\r?\n`, `[\n()\[\]{}@]`, `[\pL\pN_]+`,
}, "|"))

// A scanner follows the tokens of a file.
type scanner struct {
	found    definitions
	scopes   []scope  // the definitions around the token, outermost first
	brackets []string // those that are open
	line     int
	indent   int    // of the statement
	previous string // the token before this one, or "" at the start of a statement
	first    string // the statement's first token
	overload bool   // The next definition only declares types.
}

type scope struct {
	name   string
	indent int
}

func findDefinitions(source string) definitions {
	s := scanner{found: definitions{}, line: 1}
	lineStart := 0
	for _, at := range token.FindAllStringIndex(source, -1) {
		text := source[at[0]:at[1]]
		switch {
		case text == "\n":
			lineStart = at[1]
			if len(s.brackets) == 0 {
				s.previous = ""
			}
		case text[0] != '#':
			if s.previous == "" {
				s.begin(text, at[0]-lineStart)
			}
			s.take(text)
		}
		s.line += strings.Count(text, "\n")
	}
	return s.found
}

// begin starts a statement, which ends the definitions that are indented as far.
func (s *scanner) begin(first string, indent int) {
	s.first, s.indent = first, indent
	for len(s.scopes) > 0 && s.scopes[len(s.scopes)-1].indent >= indent {
		s.scopes = s.scopes[:len(s.scopes)-1]
	}
}

func (s *scanner) take(text string) {
	open := len(s.brackets)
	switch {
	case s.previous == "def" || s.previous == "class":
		if !s.overload {
			s.define(text)
		}
		s.scopes, s.overload = append(s.scopes, scope{s.qualified(text), s.indent}), false
	case text == "overload" && s.first == "@" && open == 0:
		s.overload = true
	case text == "lambda":
		s.define("<lambda>")
	case text == "for" && open > 0 && s.brackets[open-1] == "(":
		s.define("<genexpr>")
	case strings.Contains("([{", text):
		s.brackets = append(s.brackets, text)
	case strings.Contains(")]}", text) && open > 0:
		s.brackets = s.brackets[:open-1]
	}
	s.previous = text
}

func (s *scanner) qualified(name string) string {
	if len(s.scopes) == 0 {
		return name
	}
	return s.scopes[len(s.scopes)-1].name + "." + name
}

func (s *scanner) define(name string) {
	name = s.qualified(name)
	if earlier, twice := s.found[name]; twice && earlier != s.line {
		s.found[name] = 0
	} else {
		s.found[name] = s.line
	}
}

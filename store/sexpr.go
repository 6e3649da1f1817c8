package store

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// A saved run nests four deep.
const maxNesting = 100

// A form is a list, in round or square brackets, or else an atom or a string.
type form struct {
	text   string
	items  []form
	isList bool
}

// field returns what follows the name in the first item like (name …).
func (f form) field(name string) (rest []form, ok bool) {
	for _, item := range f.items {
		if item.head() == name {
			return item.items[1:], true
		}
	}
	return nil, false
}

func (f form) head() string {
	if len(f.items) == 0 {
		return ""
	}
	return f.items[0].text
}

// value returns the text in (name text), or "" if there is no such item.
func (f form) value(name string) string {
	if rest, _ := f.field(name); len(rest) == 1 {
		return rest[0].text
	}
	return ""
}

type formReader struct {
	data []byte
	at   int
}

func parseForm(data []byte) (form, error) {
	r := &formReader{data: data}
	f, err := r.form(0)
	if err == nil && r.more() {
		err = r.errorf("more text follows the closing bracket")
	}
	return f, err
}

func (r *formReader) errorf(format string, args ...any) error {
	return fmt.Errorf("%w: line %d: %s", ErrNotRun, 1+bytes.Count(r.data[:r.at], []byte("\n")), fmt.Sprintf(format, args...))
}

// more skips white space and comments, and reports whether anything is left.
func (r *formReader) more() bool {
	for comment := false; r.at < len(r.data); r.at++ {
		c := r.data[r.at]
		comment = c == ';' || comment && c != '\n' && c != '\r'
		if !comment && c > ' ' {
			return true
		}
	}
	return false
}

func (r *formReader) form(depth int) (form, error) {
	if !r.more() {
		return form{}, r.errorf("the text ends before its last bracket is closed")
	}
	switch c := r.data[r.at]; c {
	case '(':
		return r.list(')', depth)
	case '[':
		return r.list(']', depth)
	case ')', ']':
		return form{}, r.errorf("%c does not match its opening bracket", c)
	case '"':
		return r.quoted()
	}
	start := r.at
	for r.at < len(r.data) && r.data[r.at] > ' ' && strings.IndexByte(`()[]";`, r.data[r.at]) < 0 {
		r.at++
	}
	return form{text: string(r.data[start:r.at])}, nil
}

func (r *formReader) list(closer byte, depth int) (form, error) {
	if depth == maxNesting {
		return form{}, r.errorf("brackets nest more than %d deep", maxNesting)
	}
	list := form{isList: true}
	for r.at++; !r.more() || r.data[r.at] != closer; {
		item, err := r.form(depth + 1)
		if err != nil {
			return form{}, err
		}
		list.items = append(list.items, item)
	}
	r.at++
	return list, nil
}

func (r *formReader) quoted() (form, error) {
	for end := r.at + 1; end < len(r.data); end++ {
		switch r.data[end] {
		case '\\':
			end++
		case '"':
			literal := strings.NewReplacer("\r\n", `\n`, "\n", `\n`).Replace(string(r.data[r.at : end+1]))
			text, err := strconv.Unquote(literal)
			if err != nil {
				return form{}, r.errorf("a string has an unknown escape")
			}
			r.at = end + 1
			return form{text: text}, nil
		}
	}
	return form{}, r.errorf("a string is not closed")
}

package explain

import (
	"cmp"
	"slices"
)

// A Statement is one of the project's lines that a worker has code for.
type Statement struct {
	Function string
	File     string
	Line     int
}

// A Place is a line of a file.
type Place struct {
	File string
	Line int
}

// Unrun returns the edits of which no line ran, each by its first statement, and
// at most one for each function. An edit is a run of edited lines in one function.
func Unrun(statements []Statement, edited func(file string, line int) bool, ran map[Place]bool) (unrun []Statement) {
	statements = slices.DeleteFunc(slices.Clone(statements), func(s Statement) bool { return !edited(s.File, s.Line) })
	slices.SortFunc(statements, func(a, b Statement) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Line, b.Line))
	})
	for len(statements) > 0 {
		first, n := statements[0], 1
		for n < len(statements) && sameEdit(statements[n-1], statements[n], edited) {
			n++
		}
		someRan := slices.ContainsFunc(statements[:n], func(s Statement) bool { return ran[Place{s.File, s.Line}] })
		listed := len(unrun) > 0 && unrun[len(unrun)-1].Function == first.Function && unrun[len(unrun)-1].File == first.File
		if !someRan && !listed {
			unrun = append(unrun, first)
		}
		statements = statements[n:]
	}
	slices.SortFunc(unrun, func(a, b Statement) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return unrun
}

// sameEdit reports whether all lines from one statement to a later one are edited.
func sameEdit(a, b Statement, edited func(file string, line int) bool) bool {
	if a.File != b.File || a.Function != b.Function {
		return false
	}
	for line := a.Line; line < b.Line; line++ {
		if !edited(a.File, line) {
			return false
		}
	}
	return true
}

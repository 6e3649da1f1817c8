// Package callgrind reads the Callgrind and Cachegrind file formats, as
// written by Valgrind, Xdebug, pyprof2calltree, yappi, ruby-prof, stackprof,
// pprof and others.
//
// A file is a series of parts. Each [Part] has a header, which names the
// events that were counted, and then cost lines. A [Reader] turns each cost
// line into a [Record], with compressed names and relative positions resolved.
// A record is either a function's own cost at one place, or a call made from
// that place with the call's inclusive cost. The total of a file is the sum of
// the first kind; its summary and totals lines are often wrong, and are ignored.
//
// The reader streams: it keeps the file's names and nothing else. Input may be
// compressed with gzip. Names are given as written, so Valgrind's recursion
// depths and caller contexts (f'2'main) are still part of them.
package callgrind

import "fmt"

// A Part is the header of one dump. The Reader does not change it once it has
// returned one of its records.
type Part struct {
	Creator string
	Command string
	// Number, PID and Thread are as written, or empty.
	Number, PID, Thread string
	// Descriptions holds the desc: lines, such as "Trigger: Client Request".
	Descriptions []string
	Events       []string
	Derived      []Derived
}

// A Derived event is a weighted sum of recorded ones.
type Derived struct {
	Name    string
	Factors []int64 // one for each of the part's Events
}

// A Function is a name in a source file and an object file, either of which
// may be empty. A Reader returns the same pointer for equal functions.
type Function struct {
	Name, File, Object string
	// Index numbers a Reader's functions from 0, so that a slice can stand for a map.
	Index int
}

// A Record is one cost line.
type Record struct {
	Part     *Part
	Function *Function
	// File differs from the function's where code was inlined.
	File    string
	Line    int    // 0 if unknown
	Address uint64 // within the function's object; 0 if unknown
	// Costs has one value for each of the part's Events.
	Costs []int64
	// Callee is nil for the function's own cost. Otherwise Costs is the
	// inclusive cost of so many Calls, which may be 0 for a call that began in
	// an earlier part. Some writers leave out the callee's file or object, so
	// that only its name matches the function that has the costs.
	Callee *Function
	Calls  int64
}

// A SyntaxError says where and why a file cannot be read.
type SyntaxError struct {
	Line int // from 1
	Msg  string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Msg) }

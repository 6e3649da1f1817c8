// Package annotate sums a Callgrind file or a pprof profile by function, by
// call and by source line, and selects what is worth showing.
package annotate

import (
	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/profiles"
)

// Costs is everything in one file. Each slice of costs follows Events.
type Costs struct {
	Name, Command string
	Events        []string
	Units         []string // of a pprof profile's events
	Default       int      // the event to sort by
	Totals        []int64
	Base          []int64 // in a differential profile, the totals of the old side
	HasCalls      bool
	Estimated     bool // inclusive costs come from estimated stacks
	Origin        profiles.Origin
	Warnings      []string
	Functions     []*Function

	files   map[string]sourceFile
	profile *profile.Profile // nil for a Callgrind file
}

// A Function is the sum over all callers and depths of recursion.
type Function struct {
	Name, File, Object string
	Self, Inclusive    []int64
	// Bounded is set where a cycle, or calls that cost more than the whole
	// file, leave Inclusive no more than an upper bound.
	Bounded          bool
	Calls            int64 // 0 if none were recorded
	Callers, Callees []*Call

	files []string // that hold its lines
}

// A Call is all the calls from one function to another, or from one line.
type Call struct {
	Caller, Callee *Function
	Count          int64
	Costs          []int64
	// Recursive is set if Costs may count nested calls more than once.
	Recursive bool
}

type sourceFile map[int]*sourceLine

type sourceLine struct {
	self  []int64
	calls []*Call
}

// Read sums an input.
func Read(in *profiles.Input) (*Costs, error) {
	if !in.IsPprof() {
		return fromCallgrind(in)
	}
	p, err := in.Profile()
	if err != nil {
		return nil, err
	}
	return fromProfile(in.Name, p), nil
}

func (c *Costs) zeros() []int64 { return make([]int64, len(c.Events)) }

func (c *Costs) line(file string, number int) *sourceLine {
	lines := c.files[file]
	if lines == nil {
		lines = sourceFile{}
		c.files[file] = lines
	}
	line := lines[number]
	if line == nil {
		line = &sourceLine{self: c.zeros()}
		lines[number] = line
	}
	return line
}

func add(to, values []int64) {
	to = to[:len(values)]
	for i, v := range values {
		to[i] += v
	}
}

// callIndex finds the Call between two functions, or from a line.
type callIndex struct {
	costs *Costs
	calls map[callKey]*Call
}

type callKey struct {
	caller, callee *Function
	line           *sourceLine
}

func (x callIndex) between(caller, callee *Function) *Call {
	call := x.calls[callKey{caller: caller, callee: callee}]
	if call == nil {
		call = &Call{Caller: caller, Callee: callee, Costs: x.costs.zeros()}
		x.calls[callKey{caller: caller, callee: callee}] = call
		caller.Callees, callee.Callers = append(caller.Callees, call), append(callee.Callers, call)
	}
	return call
}

func (x callIndex) from(line *sourceLine, callee *Function) *Call {
	call := x.calls[callKey{line: line, callee: callee}]
	if call == nil {
		call = &Call{Callee: callee, Costs: x.costs.zeros()}
		x.calls[callKey{line: line, callee: callee}] = call
		line.calls = append(line.calls, call)
	}
	return call
}

package audit

import (
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/engine/count"
)

// A Cause is something that a count should not depend on.
type Cause string

// The causes.
const (
	Process     Cause = "process"     // which fresh process counts it
	Environment Cause = "environment" // its size, which moves the stack
	Path        Cause = "path"        // the length of the worker's and the catalog's
	Addresses   Cause = "addresses"   // where the heap and the libraries lie
	Calls       Cause = "calls"       // n
	Order       Cause = "order"       // the cases before it in its process
)

// Causes lists them in the order in which they are shown.
var Causes = []Cause{Process, Environment, Path, Addresses, Calls, Order}

// A setting differs from the usual way of counting in one thing.
type setting struct {
	cause    Cause
	name     string
	vary     func(*count.Options)
	calls    func(usual int, cost float64) int
	reversed bool
}

var usual = &setting{cause: Process, name: "as usual"}

// third is 0101… in binary, so it is about a third of every power of two.
// Whatever an address is, adding it or twice it flips each of its low bits.
const third = 0x5555

var settings = []*setting{
	// The stack is aligned to 16 bytes, and the odd size moves the strings above it.
	environment(16 * (third & 0x1ff)), environment(2 * 16 * (third & 0x1ff)), environment(1003),
	path(21), path(150),
	addresses(third), addresses(2 * third),
	{cause: Calls, calls: fewerCalls}, {cause: Calls, calls: moreCalls},
	{cause: Order, name: "after the cases before it", vary: together},
	{cause: Order, name: "after the cases that follow it", vary: together, reversed: true},
}

func environment(bytes int) *setting {
	return &setting{cause: Environment, name: fmt.Sprintf("with %d more bytes of environment", bytes),
		vary: func(o *count.Options) { o.Padding = bytes }}
}

func path(bytes int) *setting {
	return &setting{cause: Path, name: fmt.Sprintf("with paths %d bytes longer", bytes),
		vary: func(o *count.Options) { o.PathPadding = bytes }}
}

func addresses(pages int) *setting {
	return &setting{cause: Addresses, name: fmt.Sprintf("with heap and libraries %d pages higher", pages),
		vary: func(o *count.Options) { o.AddressShift = pages }}
}

func together(o *count.Options) { o.Together, o.Isolate = true, false }

func fewerCalls(n int, _ float64) int {
	if n == 1 {
		return 2
	}
	return (n + 1) / 3
}

// moreCalls reaches work that is done once in 1,024 calls, if they are cheap.
func moreCalls(n int, cost float64) int {
	const prime, instructions = 1031, 10_000_000
	return max(2*n+1, min(prime, int(instructions/cost)))
}

// describe names the setting of a count over n calls.
func (s *setting) describe(n int) string {
	if s.cause == Calls {
		return fmt.Sprintf("over n = %d", n)
	}
	return s.name
}

// requests returns what to count, and the case of each request.
func (s *setting) requests(cases []*subject) ([]count.Request, []*subject) {
	cases = slices.Clone(cases)
	if s.reversed {
		slices.Reverse(cases)
	}
	requests := make([]count.Request, len(cases))
	for i, c := range cases {
		requests[i] = count.Request{Target: c.Target, Window: c.window}
		if s.calls != nil {
			requests[i].Window.Calls = s.calls(c.window.Calls, c.usual[0].count)
		}
	}
	return requests, cases
}

package record

import (
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// unstripped returns a context of a Go program as Callgrind would have written it had
// the program had symbols and DWARF: with names, with lines, and with its tail calls.
func unstripped(c *calltree.Context, object *symbols.Object) *calltree.Context {
	table := object.GoTable()
	if table == nil {
		return c
	}
	named := func(name string) string {
		digits, isAddress := strings.CutPrefix(name, "0x")
		address, err := strconv.ParseUint(digits, 16, 64)
		if symbol := object.Symbol(address); isAddress && err == nil && symbol != "" {
			return symbol
		}
		return name
	}
	placed := func(cost calltree.Cost) calltree.Cost {
		file, line, _ := table.PCToLine(cost.Address)
		cost.File, cost.Line = file, max(line, 0)
		return cost
	}
	out := &calltree.Context{Object: c.Object, Cut: c.Cut}
	for _, name := range c.Stack {
		out.Stack = append(out.Stack, named(name))
	}
	out.Stack = slices.Compact(out.Stack)
	for _, call := range c.Calls {
		call.Cost, call.Callee = placed(call.Cost), named(call.Callee)
		out.Calls = append(out.Calls, call)
	}
	for _, cost := range c.Self {
		cost = placed(cost)
		out.Self = append(out.Self, cost)
		// Callgrind sees a tail call only where it knows that a function starts.
		target := object.JumpTarget(cost.Address)
		if start, _ := object.Span(target); target != 0 && start == target && object.IsStripped() {
			jump := calltree.Cost{Place: cost.Place, Values: make([]int64, len(cost.Values))}
			out.Calls = append(out.Calls, calltree.Call{Cost: jump, Callee: object.Symbol(target), CalleeObject: c.Object, Count: cost.Values[0]})
		}
	}
	return out
}

package record

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// A goGraph is the calls that really happened in one Go program.
type goGraph struct {
	object  *symbols.Object
	named   bool // It has symbols, without which no call can be placed.
	ran     map[string]bool
	callers map[string][]caller
	// enteredFrom holds, for each of Callgrind's stacks cut to every length, the function
	// that really called its leaf. It is empty if there was none, or more than one.
	enteredFrom map[stackKey]string
	// suspended holds the functions that may have been under way when their goroutine
	// stopped. Callgrind keeps such a frame, and may run another goroutine in it.
	suspended map[string]bool
}

// A caller is where a function was entered from. The zero value is the start of a goroutine.
type caller struct {
	function string
	inlined  string // the functions that were inlined at the call
}

// A stackKey is a hash, since keys made of the names would take more memory than the tree.
type stackKey uint64

var stackSeed = maphash.MakeSeed()

func (k stackKey) under(function string) stackKey {
	return k*31 + stackKey(maphash.String(stackSeed, function))
}

func newGoGraph(object *symbols.Object) *goGraph {
	return &goGraph{
		object: object, ran: map[string]bool{}, callers: map[string][]caller{},
		enteredFrom: map[stackKey]string{}, suspended: map[string]bool{},
	}
}

func (g *goGraph) add(c *calltree.Context) {
	g.ran[c.Stack[0]] = true
	for _, call := range c.Calls {
		function := g.object.Symbol(call.Address)
		from := caller{}
		if g.isCall(function, call) {
			g.named = true
			from.function = function
			for _, frame := range g.object.Frames(call.Address) {
				from.inlined += frame.Function + "\n"
			}
		}
		key := stackKey(0).under(call.Callee)
		for _, above := range c.Stack {
			key = key.under(above)
			if soFar, seen := g.enteredFrom[key]; seen && soFar != from.function {
				g.enteredFrom[key] = ""
			} else {
				g.enteredFrom[key] = from.function
			}
		}
		// Direct recursion is one frame, and a return enters nothing.
		enters := function != call.Callee && g.object.Transfer(call.Address) != symbols.Returns
		if enters && !slices.Contains(g.callers[call.Callee], from) {
			g.callers[call.Callee] = append(g.callers[call.Callee], from)
		}
	}
}

// isCall reports whether what Callgrind took for a call in a function is one, or a tail call.
func (g *goGraph) isCall(function string, call calltree.Call) bool {
	// gogo jumps into a goroutine.
	if function == "" || function == "gogo" {
		return false
	}
	kind := g.object.Transfer(call.Address)
	// A function jumps to its own start after its stack has grown.
	return kind == symbols.Calls || kind == symbols.Jumps && function != call.Callee
}

// suspend marks a function and all that led to it.
func (g *goGraph) suspend(function string) {
	if function == "" || g.suspended[function] {
		return
	}
	g.suspended[function] = true
	for _, c := range g.callers[function] {
		g.suspend(c.function)
	}
}

// stack returns what is known of the callers in one of Callgrind's stacks, whose leaf is right.
func (g *goGraph) stack(recorded []string) []string {
	if last := len(recorded) - 1; last > 0 && recorded[last] == calltree.Truncated {
		recorded = recorded[:last]
	}
	stack := []string{recorded[0]}
	for ; len(recorded) > 1 && !g.suspended[recorded[0]]; recorded = recorded[1:] {
		var key stackKey
		for _, function := range recorded {
			key = key.under(function)
		}
		from := g.enteredFrom[key]
		if from == "" || from == recorded[0] {
			break
		}
		stack = append(stack, from)
		if from != recorded[1] {
			break
		}
	}
	return g.extend(stack)
}

// extend adds callers to a stack for as long as there is only one that it can be.
func (g *goGraph) extend(stack []string) []string {
	known := len(stack)
	for {
		callers := g.callers[stack[len(stack)-1]]
		outermost := len(callers) == 0 || len(callers) == 1 && callers[0] == caller{}
		if outermost && g.named {
			return stack
		}
		if outermost || len(callers) > 1 || slices.Contains(stack[known:], callers[0].function) {
			return append(stack, unknownCaller)
		}
		stack = append(stack, callers[0].function)
	}
}

// split gives each of a context's costs and real calls to the function at its address.
func (g *goGraph) split(c *calltree.Context) (parts []*calltree.Context) {
	byFunction := map[string]*calltree.Context{}
	part := func(function string) *calltree.Context {
		if byFunction[function] == nil {
			recorded := c.Stack
			if function != recorded[0] {
				recorded = []string{function}
			}
			byFunction[function] = &calltree.Context{Stack: g.stack(recorded), Object: c.Object}
			parts = append(parts, byFunction[function])
		}
		return byFunction[function]
	}
	for _, cost := range c.Self {
		p := part(cmp.Or(g.object.Symbol(cost.Address), c.Stack[0]))
		p.Self = append(p.Self, cost)
	}
	for _, call := range c.Calls {
		if function := g.object.Symbol(call.Address); g.isCall(function, call) {
			p := part(function)
			p.Calls = append(p.Calls, call)
		}
	}
	return parts
}

package calltree

import (
	"slices"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// Handlers returns the roots of stacks that are signal handlers. Callgrind gives
// a handler no caller, as it does a thread. But a thread is first seen in the middle
// of a function, where it was cloned or was waiting, and a handler at its first instruction.
// Only those roots are looked at that suspect accepts, since that reads their objects.
func (t *Tree) Handlers(cache *symbols.Cache, suspect func(root string) bool) map[string]bool {
	handlers := map[string]bool{}
	for _, c := range t.Contexts {
		if len(c.Stack) != 1 || !suspect(c.Stack[0]) {
			continue
		}
		object := cache.Open(c.Object)
		// Go starts a goroutine at a function's first instruction too.
		if object == nil || object.IsGo() {
			continue
		}
		atStart := func(cost Cost) bool {
			start, _ := object.Span(cost.Address)
			return start != 0 && start == cost.Address
		}
		if slices.ContainsFunc(c.Self, atStart) {
			handlers[c.Stack[0]] = true
		}
	}
	return handlers
}

package record

import (
	"cmp"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// flattenGo takes the callers off the costs of Go programs. Callgrind follows
// the stack pointer, so once a goroutine is switched or its stack is moved, it
// nests calls wrongly and even mistakes the running function. Addresses stay right.
func (r *Result) flattenGo(t *calltree.Tree, cache *symbols.Cache) {
	objects := map[string]bool{}
	flat := t.Drop(func(c *calltree.Context) bool {
		is, ok := objects[c.Object]
		if !ok {
			is = build.IsGo(c.Object)
			objects[c.Object] = is
		}
		return is
	})
	if len(flat.Contexts) == 0 {
		return
	}
	for _, c := range flat.Contexts {
		object := cache.Open(c.Object)
		for _, cost := range c.Self {
			t.Contexts = append(t.Contexts, &calltree.Context{
				Stack: []string{cmp.Or(object.Symbol(cost.Address), c.Stack[0])}, Object: c.Object, Self: []calltree.Cost{cost},
			})
		}
	}
	t.Merge()
	r.Warnings = append(r.Warnings, "Go code has exact self costs but no callers, since Callgrind cannot follow goroutines: its inclusive costs cover inlined calls only. For stacks, use --engine perf")
}

package count

import (
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/trace/calltree"
)

func treeOf(stacks map[string]int64) *calltree.Tree {
	tree := &calltree.Tree{Events: []string{workEvent}}
	for stack, cost := range stacks {
		tree.Contexts = append(tree.Contexts, &calltree.Context{Stack: strings.Fields(stack), Self: []calltree.Cost{{Values: []int64{cost}}}})
	}
	return tree
}

func TestGosOwnWorkIsToldFromTheCalls(t *testing.T) {
	p := &Process{Backend: &backend.Backend{Runtime: backend.GoRuntime}, Options: Options{Valgrind: valgrind.Options{Depth: 64}}}
	stacks := map[string]int64{
		"ex.f ex.loop":                  100,
		"runtime.mallocgc ex.f ex.loop": 40,
		"runtime.(*mheap).alloc runtime.mallocgc ex.f ex.loop": 700,
		"runtime.usleep runtime.sysmon":                        3000,
	}
	tree, r := treeOf(stacks), &Reading{}
	if aside := p.Arrange(tree, "ex.loop", r); aside != 700 || Instructions(tree) != 140 || r.Inexact {
		t.Errorf("%d counted, %d set aside, %+v", Instructions(tree), aside, r)
	}
	stacks["ex.helper gogo runtime.schedule ex.f ex.loop"] = 60
	tree = treeOf(stacks)
	if p.Arrange(tree, "ex.loop", r); Instructions(tree) != 200 || !r.Inexact {
		t.Errorf("with another goroutine: %d counted, %+v", Instructions(tree), r)
	}
}

func TestTheAnswerIsDroppedFromADifference(t *testing.T) {
	// Twenty more calls cost 2,000, and one more digit in the answer 12.
	tree := treeOf(map[string]int64{"f main": 2000, "itoa printf main": 3, "printf main": -2})
	if clean := dropOutsideLoop(tree, 20); !clean || Instructions(tree) != 2000 {
		t.Errorf("%d instructions are left, and clean is %v", Instructions(tree), clean)
	}
}

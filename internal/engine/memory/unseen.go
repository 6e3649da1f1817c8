package memory

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
)

var errOwnHeap = errors.New("the program's allocator does not use malloc, so it cannot be watched")

var (
	// entryPoint matches the functions of which every call is an allocation.
	entryPoint = regexp.MustCompile(`^(operator new(\[\])?\(unsigned long(, std::(align_val_t|nothrow_t const&))*\)|((je|mi|tc|sn|rp|_rjem)_?)?[mc]allocx?|runtime\.mallocgc)$`)
	// allocatorName matches what people call an allocator: arena_alloc, my_malloc, Pool::allocate, AlignedAlloc.
	allocatorName = regexp.MustCompile(`((^|_|::)(x?[mcz])?alloc(ate)?|[a-z_](Alloc(ate)?|Malloc))$`)
)

// unseenAllocator returns an error if the count shows calls of an allocator that the hook has missed.
func unseenAllocator(request Request, r *reading) error {
	if b := request.Target.Backend; request.Called == nil || b.Runtime == backend.GoRuntime || b.Can.Interpreted {
		return nil
	}
	called := request.Called()
	maps.DeleteFunc(called, func(name string, _ int64) bool {
		return !strings.Contains(name, "lloc") && !strings.HasPrefix(name, "operator new")
	})
	for _, name := range slices.Sorted(maps.Keys(called)) {
		perCall := float64(called[name]) / float64(request.Calls)
		bare, _, _ := strings.Cut(name, "(")
		// Half is far enough to be sure where the calls vary from run to run.
		missed := entryPoint.MatchString(name) && r.amounts[allocs] < perCall/2
		if missed || perCall >= 1 && r.total.allocs == 0 && allocatorName.MatchString(bare) {
			return fmt.Errorf("the calls allocate with %s, which does not use malloc and cannot be watched", bare)
		}
	}
	return nil
}

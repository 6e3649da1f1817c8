package memory

import (
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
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
		return isLoaders(name) || !strings.Contains(name, "lloc") && !strings.HasPrefix(name, "operator new")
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

// isLoaders reports whether a function is the dynamic loader's, whose allocations as it starts a program are not the program's.
func isLoaders(function string) bool {
	return strings.HasPrefix(function, "__minimal_") || strings.HasPrefix(function, "_dl_") || strings.HasPrefix(function, "__rtld_")
}

// libcAtStart is more than the allocations that libc and the loader make for themselves as a program starts.
const libcAtStart = 64

// seesStart returns an error if the hook has missed the many allocations with
// which a framework starts, since it would miss those of the calls as well.
func (p *process) seesStart() error {
	if !p.backend.Loop.StartAllocates {
		return nil
	}
	segments, err := p.ledger.segments()
	if err == nil && sum(segments).allocs < libcAtStart {
		return errOwnHeap
	}
	return err
}

// CanWatch returns an error for a program file whose allocations the hook would miss. A script passes.
func CanWatch(program string) error {
	name := filepath.Base(program)
	if build.IsGo(program) {
		return fmt.Errorf("%s is a Go program, whose allocator can be watched only in a benchmark", name)
	}
	if isStatic(program) {
		return fmt.Errorf("%s is linked statically, so its allocator cannot be watched", name)
	}
	return nil
}

func isStatic(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

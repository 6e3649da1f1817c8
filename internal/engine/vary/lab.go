package vary

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/host/stir"
)

// A Lab applies variations. It compiles the C code that they need on first use.
// The zero Lab is ready, and several goroutines may share one.
type Lab struct {
	mu       sync.Mutex
	programs map[string]program  // by path
	compiled map[string]compiled // by source
}

// A Counter is an engine that counts under Callgrind.
type Counter interface {
	Count(ctx context.Context, requests []count.Request, opts count.Options) []count.Count
}

// A Count is a count in a variation.
type Count struct {
	count.Count
	// Missed says why the worker's allocator and string routines were left as they are, if they were.
	Missed error
}

// Count counts in a variation. What cannot be varied in a worker stays as usual.
func (lab *Lab) Count(ctx context.Context, engine Counter, v Variation, requests []count.Request, opts count.Options) []Count {
	opts.Padding, opts.PathPadding, opts.AddressShift = v.Padding, v.PathPadding, v.Pages
	missed := map[*backend.Backend]error{}
	opts.Launch = func(b *backend.Backend, l build.Launch) build.Launch {
		lab.mu.Lock()
		defer lab.mu.Unlock()
		varied, err := lab.launch(ctx, v, l)
		missed[b] = err
		return varied
	}
	var counts []Count
	for i, counted := range engine.Count(ctx, requests, opts) {
		counts = append(counts, Count{counted, missed[requests[i].Target.Backend]})
	}
	return counts
}

// InHeap returns a launch whose allocator starts in the numbered state, for a run without Valgrind.
// A worker that loads no library is left as it is, unless it was linked in a code layout.
func (lab *Lab) InHeap(ctx context.Context, number int, l build.Launch) build.Launch {
	lab.mu.Lock()
	defer lab.mu.Unlock()
	varied, _ := lab.launch(ctx, Variation{Heap: number}, l)
	return varied
}

var (
	errStatic   = errors.New("a static worker loads no library")
	errStripped = errors.New("the worker is static and has no symbols")
)

// launch returns a launch that can be used even if there is an error.
func (lab *Lab) launch(ctx context.Context, v Variation, l build.Launch) (build.Launch, error) {
	env := build.EnvMap(l.Env)
	if v.Seed != 0 {
		env["ATTRIB_VARIATION"] = strconv.Itoa(v.Seed)
		env["PYTHONHASHSEED"] = strconv.Itoa(v.Seed)
	}
	if v.Heap != 0 {
		env[stir.Variable] = strconv.Itoa(v.Heap)
	}
	args := l.Args
	var library string
	var err error
	switch p := lab.inspect(l.Args[0]); {
	case !v.Blind && v.Heap == 0, p.static && p.golang:
	case !p.static && !v.Blind:
		library, err = lab.compile(ctx, stirrer())
	case !p.static:
		library, err = lab.compile(ctx, blindLibrary())
	case !v.Blind:
		err = errStatic
	case len(p.replaceable) == 0:
		err = errStripped
	default:
		var loader string
		loader, err = lab.compile(ctx, blindLoader(p.replaceable))
		if err == nil {
			args = slices.Concat([]string{loader}, l.Args)
		}
	}
	if library != "" {
		env["LD_PRELOAD"] = strings.TrimPrefix(env["LD_PRELOAD"]+":"+library, ":")
	}
	if v.Blind && err == nil {
		// Python's own pools have a state too, and are too deep in the interpreter to be replaced.
		env["PYTHONMALLOC"] = "malloc"
	}
	return build.Launch{Args: args, Env: build.EnvList(env), Dir: l.Dir}, err
}

package memory

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// LeakSample is the sample type of the bytes that the calls keep, and that grow with their number.
const LeakSample = "leak_space"

// A Heap says where a case allocates.
type Heap struct {
	// Profile has a sample type for each metric that can be placed, and LeakSample where leaks can be told.
	Profile *profile.Profile
	Calls   int // that its totals are over
	Notes   []string
}

// Trace runs a case once more, and records the stack of each allocation.
func (e *Engine) Trace(ctx context.Context, request Request, opts calltree.Options) (*Heap, error) {
	b := request.Target.Backend
	if b.Runtime == backend.GoRuntime {
		return traceGo(ctx, request, opts)
	}
	p := &process{engine: e, ctx: ctx, backend: b, cases: []suite.Case{request.Target.Case}, stacks: true}
	defer p.stop()
	r, err := p.read(&job{Request: request})
	if err != nil {
		return nil, err
	}
	objects, err := p.ledger.objects()
	if err != nil {
		return nil, err
	}
	heap := &Heap{Calls: r.total.calls}
	columns := r.columns()
	builder := newBuilder(columns, opts)
	heap.Profile = builder.Tables()
	names := namer{builder: builder, objects: objects, open: opts.Symbols.Opener(), known: map[uint64]*profile.Location{}}
	if b.Loop.OnlyCalls {
		names.root = b.Loop.Root
	}
	for _, s := range slices.Sorted(maps.Keys(r.total.stacks)) {
		if values := valuesOf(columns, s); values != nil {
			heap.Profile.Sample = append(heap.Profile.Sample, &profile.Sample{Location: names.locations(s), Value: values})
		}
	}
	heap.Profile.Comments = comments(request.Target, heap.Calls)
	if b.Can.Interpreted {
		heap.Notes = append(heap.Notes, "the stacks are the interpreter's, so they name no line of a script")
	}
	return heap, nil
}

func comments(t backend.Target, calls int) []string {
	return []string{fmt.Sprintf("%s (%s): totals over %d calls", t.Key(), t.Backend.Name, calls)}
}

// A column is one sample type of a profile.
type column struct {
	name  string
	value func(stack) int64
}

// valuesOf returns a stack's value in each column, or nil if all are 0.
func valuesOf(columns []column, s stack) (values []int64) {
	for _, c := range columns {
		values = append(values, c.value(s))
	}
	if !slices.ContainsFunc(values, func(v int64) bool { return v != 0 }) {
		return nil
	}
	return values
}

// columns returns what the reading knows by stack.
func (r *reading) columns() []column {
	columns := []column{
		{metric.Of(allocs).Sample, func(s stack) int64 { return r.total.stacks[s].allocs }},
		{metric.Of(size).Sample, func(s stack) int64 { return r.total.stacks[s].bytes }},
	}
	var placed int64
	for _, c := range r.highest.stacks {
		placed += c.peak
	}
	// Less is placed if a call reads the clock on its way to the peak.
	if _, known := r.amounts[peak]; known && placed >= r.highest.high {
		// Like the others, it gives the figure when it is divided by the calls.
		columns = append(columns, column{metric.Of(peak).Sample, func(s stack) int64 { return r.highest.stacks[s].peak * int64(r.total.calls) }})
	}
	if r.leaks != nil {
		columns = append(columns, column{LeakSample, func(s stack) int64 { return r.leaks[s] }})
	}
	return columns
}

func newBuilder(columns []column, opts calltree.Options) *calltree.Builder {
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	builder := calltree.NewBuilder(names, opts)
	p := builder.Tables()
	for _, kind := range p.SampleType[1:] {
		kind.Unit = "bytes"
	}
	p.DefaultSampleType, p.PeriodType = metric.Of(size).Sample, &profile.ValueType{Type: "space", Unit: "bytes"}
	return builder
}

// A namer turns the hook's frames into locations.
type namer struct {
	builder *calltree.Builder
	objects []string
	open    func(path string) *symbols.Object
	root    string // the function at which stacks end, if any
	known   map[uint64]*profile.Location
}

func (n *namer) locations(s stack) (locations []*profile.Location) {
	for frame := range slices.Chunk([]byte(s), 8) {
		// The hook's own frames are 0.
		if native.Uint64(frame) == 0 {
			continue
		}
		location := n.location(native.Uint64(frame))
		locations = append(locations, location)
		// Link-time optimisation may have given the root a suffix.
		if name, _, _ := strings.Cut(location.Line[len(location.Line)-1].Function.Name, "."); name == n.root && name != "" {
			return locations
		}
	}
	if len(s) == 8*deepest {
		locations = append(locations, n.builder.Location(calltree.Truncated, "", 0))
	}
	return locations
}

func (n *namer) location(frame uint64) *profile.Location {
	if location := n.known[frame]; location != nil {
		return location
	}
	const addressBits = 48
	name, object, address := "[unknown]", "", frame&(1<<addressBits-1)
	if index := int(frame >> addressBits); index < len(n.objects) {
		object = n.objects[index]
		name = "[" + path.Base(object) + "]"
	}
	if frames := n.open(object).Resolve(address); len(frames) > 0 && frames[len(frames)-1].Function != "" {
		name = frames[len(frames)-1].Function
	}
	n.known[frame] = n.builder.Location(name, object, address)
	return n.known[frame]
}

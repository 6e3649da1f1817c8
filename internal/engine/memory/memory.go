// Package memory measures what a case's calls allocate: how often, how many
// bytes, and the most bytes that are live at once.
//
// It runs a worker natively, apart from any count. A runtime that keeps its own
// figures, as Go's does, reports them in its answers. Any other worker gets a
// preloaded library, the hook, which stands in front of malloc and writes a
// ledger. The ledger is divided into segments wherever the worker reads the
// clock, and a harness's [Cut] says which segments are the calls.
package memory

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
)

// The names of the figures.
const (
	allocs = "allocs"
	size   = "bytes"
	peak   = "peak"
)

// Metrics returns the names of the engine's figures.
func Metrics() []string { return []string{allocs, size, peak} }

// A Request is one case to measure, over the calls that were counted.
type Request struct {
	Target        backend.Target
	WarmUp, Calls int
	// Pace, if not 0, is the calls in which a Go benchmark's set-up is known to be lost.
	Pace int
	// Called, if not nil, returns how often the counted calls called each function.
	// It shows an allocator that the hook does not see.
	Called func() map[string]int64
}

// Options say how cases are measured.
type Options struct {
	Jobs    int
	Isolate bool // no other case runs before a case in its process
}

// A Usage is what one case allocates. All maps are by metric.
type Usage struct {
	Amounts map[string]float64 // per call
	Spreads map[string]float64 // the range of the repeats; 0 for an exact figure
	Missing map[string]string  // why there is no figure
	Notes   []string
	// Kept is the bytes by which each call leaves the heap larger, where that may be a leak.
	Kept float64
	// Isolated says that no other case ran before it in its process.
	Isolated bool
}

// An Engine measures allocations.
type Engine struct {
	cut  func(*backend.Backend) Cut
	hook func() (path string, err error)
}

// New returns an engine. cut returns a backend's Cut, or nil if it has none.
// The hook is compiled under ctx, once it is needed.
func New(ctx context.Context, cut func(*backend.Backend) Cut) *Engine {
	return &Engine{cut: cut, hook: sync.OnceValues(func() (string, error) { return buildHook(ctx) })}
}

// unsteadyRepeats is odd, so that the median is one of the readings.
const unsteadyRepeats = 5

// Measure reads each request in two processes, and in five if those disagree.
// If ctx ends, the usages that were not reached are empty.
func (e *Engine) Measure(ctx context.Context, requests []Request, opts Options) []Usage {
	byBackend := map[*backend.Backend][]*job{}
	jobs := make([]job, len(requests))
	for i, request := range requests {
		jobs[i].Request, jobs[i].pace = request, request.Pace
		byBackend[request.Target.Backend] = append(byBackend[request.Target.Backend], &jobs[i])
	}
	var pool errgroup.Group
	pool.SetLimit(max(1, opts.Jobs))
	for _, batch := range byBackend {
		pool.Go(func() error {
			e.measureBatch(ctx, batch, opts.Isolate)
			return nil
		})
	}
	_ = pool.Wait()
	usages := make([]Usage, len(jobs))
	for i := 0; i < len(jobs) && ctx.Err() == nil; i++ {
		usages[i] = jobs[i].usage()
	}
	return usages
}

// A job is a request, and the readings that it has so far.
type job struct {
	Request
	readings []*reading
	err      error
	steps    []int // the calls of each command, once a reading has shown which must be made singly
	pace     int   // the calls in which a Go benchmark's set-up is lost
}

// measureBatch measures cases of one backend.
func (e *Engine) measureBatch(ctx context.Context, jobs []*job, isolate bool) {
	forks := jobs[0].Target.Backend.Can.Fork
	e.pass(ctx, jobs, forks, isolate)
	// A fork costs more than most cases, so the repeat does without. It can then only confirm.
	e.pass(ctx, jobs, forks && isolate, isolate)
	unsteady := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return len(j.readings) == 0 || j.err == nil && j.steady() })
	if forks && !isolate {
		for _, j := range unsteady {
			j.readings, j.err = j.readings[:1], nil
		}
		e.pass(ctx, unsteady, true, false)
		unsteady = slices.DeleteFunc(unsteady, (*job).steady)
	}
	for range unsteadyRepeats - 2 {
		e.pass(ctx, unsteady, forks, isolate)
	}
}

// pass takes one more reading of each job that has not failed, in a new process.
func (e *Engine) pass(ctx context.Context, jobs []*job, forks, isolate bool) {
	if len(jobs) == 0 {
		return
	}
	var cases []suite.Case
	for _, j := range jobs {
		cases = append(cases, j.Target.Case)
	}
	p := &process{engine: e, ctx: ctx, backend: jobs[0].Target.Backend, cases: cases, forks: forks}
	defer p.stop()
	for _, j := range jobs {
		if j.err != nil || ctx.Err() != nil {
			continue
		}
		if isolate && !forks {
			p.stop()
		}
		r, err := p.read(j)
		j.err = err
		if err == nil {
			j.readings = append(j.readings, r)
		}
	}
}

// steady reports whether all readings agree.
func (j *job) steady() bool {
	return !slices.ContainsFunc(j.readings, func(r *reading) bool { return !maps.Equal(r.amounts, j.readings[0].amounts) })
}

// usage sums up the readings.
func (j *job) usage() Usage {
	u := Usage{Amounts: map[string]float64{}, Spreads: map[string]float64{}, Missing: map[string]string{}}
	err := j.err
	if err == nil {
		err = unseenAllocator(j.Request, j.readings[0])
	}
	if err != nil {
		for _, name := range Metrics() {
			u.Missing[name] = err.Error()
		}
		return u
	}
	for _, name := range Metrics() {
		var values []float64
		for _, r := range j.readings {
			if value, ok := r.amounts[name]; ok {
				values = append(values, value)
			} else {
				u.Missing[name] = r.missing[name]
			}
		}
		if len(values) == len(j.readings) {
			slices.Sort(values)
			u.Amounts[name], u.Spreads[name] = values[len(values)/2], values[len(values)-1]-values[0]
		}
	}
	first := j.readings[0]
	u.Isolated, u.Kept = first.isolated, first.kept
	if first.total.maps > 0 {
		u.Notes = append(u.Notes, "the calls also map memory with mmap, which is not in their allocations, bytes or peak")
	}
	return u
}

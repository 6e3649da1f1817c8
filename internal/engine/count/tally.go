package count

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A tally gathers readings from several processes at once.
type tally struct {
	engine   Engine
	opts     Options
	requests []Request

	mu       sync.Mutex
	readings [][]*Reading
	errs     []error
}

func newTally(e Engine, requests []Request, opts Options) *tally {
	n := len(requests)
	return &tally{engine: e, opts: opts, requests: slices.Clone(requests), readings: make([][]*Reading, n), errs: make([]error, n)}
}

// countable returns the indices of the requests whose workers can make calls.
func (t *tally) countable(ctx context.Context) (indices []int) {
	for i, request := range t.requests {
		t.errs[i] = request.Target.Backend.Countable(ctx)
		if t.errs[i] == nil {
			indices = append(indices, i)
		}
	}
	return indices
}

// repeatUnsure takes more readings of the cases whose first two do not settle the count.
func (t *tally) repeatUnsure(ctx context.Context, indices []int) {
	var unsure, anew []int
	for _, i := range indices {
		r := t.readings[i]
		if t.errs[i] != nil || len(r) != firstRepeats || ctx.Err() != nil {
			continue
		}
		t.requests[i].Calls = min(r[0].Calls, r[1].Calls)
		switch {
		case r[0].Calls != r[1].Calls:
			t.readings[i] = nil
			anew = append(anew, i)
		case !agree(r) || r[0].Doubtful || r[1].Doubtful:
			unsure = append(unsure, i)
		}
	}
	t.opts.Done, t.opts.Examine = nil, false
	t.pass(ctx, unsure, unsteadyRepeats-firstRepeats)
	t.pass(ctx, anew, unsteadyRepeats)
}

func (t *tally) counts() []Count {
	counts := make([]Count, len(t.requests))
	for i := range counts {
		counts[i].Err = t.errs[i]
		if t.errs[i] == nil && len(t.readings[i]) > 0 {
			counts[i] = summarize(t.readings[i])
		}
	}
	return counts
}

// pass takes more readings of the requests with these indices.
func (t *tally) pass(ctx context.Context, indices []int, repeats int) {
	var pool errgroup.Group
	pool.SetLimit(max(1, t.opts.Jobs))
	for _, batch := range t.batches(indices, repeats) {
		for repeat := range repeats {
			pool.Go(func() error {
				t.countBatch(ctx, batch, repeat == 0)
				return nil
			})
		}
	}
	_ = pool.Wait()
}

// batches divides the requests among processes, in a way that depends only on
// the requests: the repeats of a case must follow the same cases.
func (t *tally) batches(indices []int, repeats int) (batches [][]int) {
	var order []*backend.Backend
	byBackend := map[*backend.Backend][]int{}
	for _, i := range indices {
		b := t.requests[i].Target.Backend
		if byBackend[b] == nil {
			order = append(order, b)
		}
		byBackend[b] = append(byBackend[b], i)
	}
	for _, b := range order {
		own := byBackend[b]
		n := min(len(own), max(1, (t.opts.Jobs+repeats-1)/repeats))
		if t.opts.Together {
			n = 1
		} else if t.opts.Isolate && !b.Can.Fork {
			n = len(own)
		}
		dealt := make([][]int, n)
		for j, i := range own {
			dealt[j%n] = append(dealt[j%n], i)
		}
		batches = append(batches, dealt...)
	}
	return batches
}

func (t *tally) process(ctx context.Context, batch []int) *Process {
	b := t.requests[batch[0]].Target.Backend
	p := &Process{Backend: b, Options: t.opts, ctx: ctx, tool: t.engine.Tool, strategy: t.engine.Strategy(b)}
	for _, i := range batch {
		p.cases = append(p.cases, t.requests[i].Target.Case)
	}
	return p
}

func (t *tally) countBatch(ctx context.Context, batch []int, leading bool) {
	p := t.process(ctx, batch)
	p.Options.Examine = t.opts.Examine && leading
	p.fewThreads = p.forks() && len(batch) > 1
	p.Options.Coarse = t.opts.Coarse && !t.opts.Isolate && !p.forks() && p.strategy.Traits(p.Backend).Coarse
	defer p.stop()
	for _, i := range batch {
		t.mu.Lock()
		failed := t.errs[i] != nil
		t.mu.Unlock()
		// Where cases share a process, leaving one out would change what follows it.
		if ctx.Err() != nil || failed && p.forks() {
			continue
		}
		p.known = func(calls int, instructions int64) *calltree.Tree { return t.known(i, calls, instructions) }
		r, err := p.count(t.requests[i].Target.Case, t.requests[i].Calls)
		if ctx.Err() != nil {
			return
		}
		t.record(i, r, err)
		if t.opts.Done != nil && leading {
			t.opts.Done()
		}
	}
}

// known spares a repeat the parsing of a tree that record would throw away.
func (t *tally) known(i, calls int, instructions int64) *calltree.Tree {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.readings[i] {
		if r.Calls == calls && slices.Equal(r.totals, []int64{instructions}) {
			return r.Tree
		}
	}
	return nil
}

func (t *tally) record(i int, r *Reading, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.errs[i] = cmp.Or(t.errs[i], err)
		return
	}
	for _, earlier := range t.readings[i] {
		if slices.Equal(earlier.totals, r.totals) {
			// Thousands of cases need not hold two copies each.
			r.Tree, r.coarse = earlier.Tree, earlier.coarse
		}
	}
	t.readings[i] = append(t.readings[i], r)
}

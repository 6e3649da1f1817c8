package measure

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A tally gathers readings from several processes at once.
type tally struct {
	tool     *valgrind.Tool
	opts     CountOptions
	requests []Request

	mu       sync.Mutex
	readings [][]*reading
	errs     []error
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
	var order []*Backend
	byBackend := map[*Backend][]int{}
	for _, i := range indices {
		b := t.requests[i].Backend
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
		} else if t.opts.Isolate && !b.fork {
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

func (t *tally) counter(ctx context.Context, batch []int) *counter {
	c := &counter{ctx: ctx, tool: t.tool, opts: t.opts, backend: t.requests[batch[0]].Backend}
	for _, i := range batch {
		c.cases = append(c.cases, t.requests[i].Case)
	}
	return c
}

func (t *tally) countBatch(ctx context.Context, batch []int, leading bool) {
	c := t.counter(ctx, batch)
	c.opts.Examine = t.opts.Examine && leading
	c.fewThreads = c.forks() && len(batch) > 1
	c.opts.Coarse = t.opts.Coarse && !t.opts.Isolate && !c.forks() && !c.backend.marked() && !c.backend.Go
	defer c.stop()
	for _, i := range batch {
		t.mu.Lock()
		failed := t.errs[i] != nil
		t.mu.Unlock()
		// Where cases share a process, leaving one out would change what follows it.
		if ctx.Err() != nil || failed && c.forks() {
			continue
		}
		c.known = func(calls int, instructions int64) *calltree.Tree { return t.known(i, calls, instructions) }
		r, err := c.count(t.requests[i].Case, t.requests[i].Calls)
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
		if r.calls == calls && slices.Equal(r.totals, []int64{instructions}) {
			return r.tree
		}
	}
	return nil
}

func (t *tally) record(i int, r *reading, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.errs[i] = cmp.Or(t.errs[i], err)
		return
	}
	for _, earlier := range t.readings[i] {
		if slices.Equal(earlier.totals, r.totals) {
			r.tree, r.coarse = earlier.tree, earlier.coarse // thousands of cases need not hold two copies each
		}
	}
	t.readings[i] = append(t.readings[i], r)
}

// fewestToShare is how many cases it takes to repay the extra starts of Valgrind in forkOnce.
const fewestToShare = 32

// firstPass takes the first two readings of each request.
func (t *tally) firstPass(ctx context.Context, indices []int) {
	var forking, others []int
	for _, i := range indices {
		// Simulated caches would carry the earlier cases' history.
		if b := t.requests[i].Backend; b.fork && b.marked() && !b.Go && !t.opts.Isolate && !t.opts.Together && !t.opts.CacheSim {
			forking = append(forking, i)
		} else {
			others = append(others, i)
		}
	}
	if len(forking) < fewestToShare {
		t.pass(ctx, indices, firstRepeats)
		return
	}
	t.pass(ctx, others, firstRepeats)
	t.forkOnce(ctx, forking)
}

// forkOnce counts each case in a child, and repeats them all in fresh processes
// that do not fork, since Valgrind translates a case's code anew in each child.
// Such a repeat can only confirm a count. Where it differs or fails, the cases
// before it may be the cause, so it is taken again in a child.
func (t *tally) forkOnce(ctx context.Context, indices []int) {
	t.pass(ctx, indices, 1)
	t.opts.Done, t.opts.Examine = nil, false
	counted := slices.DeleteFunc(slices.Clone(indices), func(i int) bool { return len(t.readings[i]) == 0 })

	var pool errgroup.Group
	pool.SetLimit(max(1, t.opts.Jobs))
	for _, batch := range t.batches(counted, 1) {
		pool.Go(func() error {
			t.confirmBatch(ctx, batch)
			return nil
		})
	}
	_ = pool.Wait()
	t.pass(ctx, slices.DeleteFunc(counted, func(i int) bool { return len(t.readings[i]) > 1 }), 1)
}

// confirmBatch repeats the first readings in one process, and enters twice those that recur.
func (t *tally) confirmBatch(ctx context.Context, batch []int) {
	c := t.counter(ctx, batch)
	c.opts.Together, c.opts.Coarse = true, true
	defer c.stop()
	for _, i := range batch {
		if ctx.Err() != nil || c.session == nil && c.start() != nil {
			return
		}
		first := t.readings[i][0]
		if total, err := c.repeatMarked(t.requests[i].Case, first); err != nil {
			c.stop()
		} else if total == first.totals[0] {
			t.record(i, first, nil)
		}
	}
}

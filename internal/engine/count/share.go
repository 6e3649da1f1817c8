package count

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/attrib/attrib/internal/backend"
)

// fewestToShare is how many cases it takes to repay the extra starts of Valgrind in forkOnce.
const fewestToShare = 32

// firstPass takes the first two readings of each request.
func (t *tally) firstPass(ctx context.Context, indices []int) {
	var forking, others []int
	for _, i := range indices {
		if t.mayShareRepeats(t.requests[i].Target.Backend) {
			forking = append(forking, i)
		} else {
			others = append(others, i)
		}
	}
	if len(forking) < fewestToShare {
		t.pass(ctx, indices, leader, follower)
		return
	}
	t.pass(ctx, others, leader, follower)
	t.forkOnce(ctx, forking)
}

func (t *tally) mayShareRepeats(b *backend.Backend) bool {
	_, repeats := t.engine.Strategy(b).(repeater)
	// Simulated caches would carry the earlier cases' history.
	return repeats && b.Can.Fork && !managed(b) && !t.opts.Isolate && !t.opts.Together && !t.opts.Valgrind.CacheSim
}

// forkOnce counts each case in a child, and repeats them all in fresh processes
// that do not fork, since Valgrind translates a case's code anew in each child.
// Such a repeat can only confirm a count. Where it differs or fails, the cases
// before it may be the cause, so it is taken again in a child.
func (t *tally) forkOnce(ctx context.Context, indices []int) {
	t.pass(ctx, indices, leader)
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
	t.pass(ctx, slices.DeleteFunc(counted, func(i int) bool { return len(t.readings[i]) > 1 }), follower)
}

// confirmBatch repeats the first readings in one process, and enters twice those that recur.
func (t *tally) confirmBatch(ctx context.Context, batch []int) {
	p := t.process(ctx, batch)
	p.Options.Together, p.Options.Coarse = true, true
	defer t.finish(p)
	for _, i := range batch {
		t.firstRead[i].awaitNextSecond(ctx)
		if ctx.Err() != nil || p.ready() != nil {
			return
		}
		first := t.readings[i][0]
		if total, err := p.strategy.(repeater).repeat(p, t.requests[i].Target.Case, first); err != nil {
			p.stop()
		} else if total == first.totals[0] {
			t.record(i, first, nil)
		}
	}
}

package count

import (
	"context"
	"slices"

	"github.com/attrib/attrib/internal/backend"
)

// This file gets each case its second reading, in the cheapest way that is sound.
//
// The usual one is a follower, which does all that the leader did. The others can only
// confirm the leader's reading. Where they differ, that need not be chance, so a follower decides.

// fewestToShare is how many cases it takes to repay the extra starts of Valgrind in confirmUnforked.
const fewestToShare = 32

// firstPass takes the first two readings of each request.
func (t *tally) firstPass(ctx context.Context, indices []int) {
	t.findPeers(indices)
	var usual []int
	var thrifty [][]int
	for _, group := range t.companions(indices) {
		if t.worthConfirmingUnforked(group) || slices.ContainsFunc(group, t.hasOtherSide) {
			thrifty = append(thrifty, t.deal(group, t.leadersAtOnce(group))...)
		} else {
			usual = append(usual, group...)
		}
	}
	slices.Sort(usual)
	t.pass(ctx, usual, leader, follower)

	each(t.opts.Jobs, thrifty, func(batch []int) { t.countBatch(ctx, batch, leader) })
	for _, i := range slices.Concat(thrifty...) {
		t.confirmed[i] = t.otherSideAgrees(i)
	}
	each(t.opts.Jobs, thrifty, func(batch []int) { t.repeatBatch(ctx, batch) })
	for i, confirmed := range t.confirmed {
		if confirmed && len(t.readings[i]) == 1 {
			t.record(i, t.readings[i][0], nil)
		}
	}
}

// leadersAtOnce returns among how many processes a group is divided. Two sides that are
// counted together share the jobs, since each further process costs a start of Valgrind.
// Where cases share a process, the number must not depend on whether the other side is remembered.
func (t *tally) leadersAtOnce(group []int) int {
	if t.backendOf(group).Can.Fork && !slices.ContainsFunc(group, t.hasPeer) {
		return t.opts.Jobs
	}
	return (t.opts.Jobs + 1) / firstRepeats
}

// findPeers pairs the two sides of each case. Sides that are counted one case at a time have
// moved or are long, and the wait of one for the other would cost more than it could save.
func (t *tally) findPeers(indices []int) {
	first := map[backend.Name]int{}
	for _, group := range t.companions(indices) {
		for _, i := range group {
			name := t.requests[i].Target.Name()
			earlier, paired := first[name]
			switch {
			case len(group) == 1:
			case paired && t.requests[earlier].Target.Backend != t.requests[i].Target.Backend:
				t.peer[i], t.peer[earlier], t.awaits[i] = earlier, i, earlier
				delete(first, name)
			default:
				first[name] = i
			}
		}
	}
}

func (t *tally) hasPeer(i int) bool {
	_, paired := t.peer[i]
	return paired
}

func (t *tally) hasOtherSide(i int) bool { return t.hasPeer(i) || t.requests[i].Known != nil }

// otherSideAgrees reports whether another build of the case gave the same reading, in
// another process and another second. That is no likelier by luck than an equal repeat.
func (t *tally) otherSideAgrees(i int) bool {
	r := t.confirmable(i)
	if r == nil {
		return false
	}
	if known := t.requests[i].Known; known != nil {
		return known.Window.WarmUp == r.WarmUp && known.Window.Calls == r.Calls && slices.Equal(known.Tree.Total(), r.totals)
	}
	peer, paired := t.peer[i]
	return paired && t.confirmable(peer) != nil && r.equals(t.confirmable(peer))
}

// confirmable returns a request's first reading, if one more like it would make the count exact.
func (t *tally) confirmable(i int) *Reading {
	if len(t.readings[i]) == 0 || t.readings[i][0].Doubtful || t.readings[i][0].Inexact {
		return nil
	}
	return t.readings[i][0]
}

// unconfirmed returns the requests of a batch that have a first reading, and need a second.
func (t *tally) unconfirmed(batch []int) []int {
	return slices.DeleteFunc(slices.Clone(batch), func(i int) bool { return len(t.readings[i]) == 0 || t.confirmed[i] })
}

// repeatBatch repeats what the other side has not confirmed of a leader's batch.
func (t *tally) repeatBatch(ctx context.Context, batch []int) {
	open, b := t.unconfirmed(batch), t.backendOf(batch)
	switch {
	case len(open) == 0:
	case t.mayRepeatUnforked(b) && len(open)*max(1, t.opts.Jobs) >= fewestToShare:
		t.confirmUnforked(ctx, open)
	case managed(b) && !b.Can.Fork && len(batch) > 1 && !t.opts.Together:
		t.confirmBackwards(ctx, open)
	}
	open = t.unconfirmed(open)
	if len(open) == 0 {
		return
	}
	if b.Can.Fork && !t.opts.Together {
		batch = open
	}
	t.countBatch(ctx, batch, follower)
}

func (t *tally) worthConfirmingUnforked(group []int) bool {
	return len(group) >= fewestToShare && t.mayRepeatUnforked(t.backendOf(group))
}

func (t *tally) mayRepeatUnforked(b *backend.Backend) bool {
	_, repeats := t.engine.Strategy(b).(repeater)
	// Simulated caches would carry the earlier cases' history.
	return repeats && b.Can.Fork && !managed(b) && !t.opts.Isolate && !t.opts.Together && !t.opts.Valgrind.CacheSim
}

// confirmUnforked repeats in one process the readings of cases that each had a
// child, since Valgrind translates a case's code anew in each child.
func (t *tally) confirmUnforked(ctx context.Context, batch []int) {
	p := t.process(ctx, batch)
	p.Options.Together, p.Options.Coarse, p.Options.Flat = true, true, false
	defer t.finish(p)
	for _, i := range batch {
		t.firstRead[i].awaitNextSecond(ctx)
		if ctx.Err() != nil || p.ready() != nil {
			return
		}
		first := t.readings[i][0]
		total, err := p.strategy.(repeater).repeat(p, t.requests[i].Target.Case, first)
		if err != nil {
			p.stop()
		}
		t.confirmed[i] = err == nil && total == first.totals[0]
	}
}

// confirmBackwards repeats some cases of a Go worker in the opposite order, so that each follows
// none of the cases that it followed before. The worker resets its allocator for each case, so
// most counts recur. One that does is independent of its neighbours, and needs no process of its own.
func (t *tally) confirmBackwards(ctx context.Context, batch []int) {
	p := t.process(ctx, batch)
	p.Options.Examine, p.turn = false, turn{read: func() {}}
	defer t.finish(p)
	for _, i := range slices.Backward(batch) {
		first := t.confirmable(i)
		if first == nil {
			continue
		}
		t.firstRead[i].awaitNextSecond(ctx)
		if ctx.Err() != nil {
			return
		}
		r, err := p.count(t.requests[i].Target.Case, t.requests[i].Window)
		t.confirmed[i] = err == nil && r.equals(first) && !r.Doubtful && !r.Inexact
		t.independent[i] = t.confirmed[i]
	}
}

// settleDoubt has more children of a follower repeat a reading that could equal the leader's by luck.
// That spares three starts of an interpreter. Children share their parent's seeds, so a worker
// that draws those at its start needs fresh processes, and so does any count that varies.
func (t *tally) settleDoubt(p *Process, i int, r *Reading) {
	t.mu.Lock()
	// The leader may still be inspecting the case, and then has not entered its reading.
	second := len(t.readings[i]) <= firstRepeats && agree(t.readings[i])
	t.mu.Unlock()
	if !second || !r.Doubtful || !p.forks() || p.Backend.Can.Seeded || t.opts.Repeats != 0 {
		return
	}
	for range inexactRepeats - firstRepeats {
		again, err := p.count(t.requests[i].Target.Case, t.requests[i].Window)
		if err != nil || !again.equals(r) {
			return
		}
	}
	t.recurred[i] = true
}

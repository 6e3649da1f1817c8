package count

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// A tally gathers readings from several processes at once.
type tally struct {
	engine   Engine
	opts     Options
	requests []Request

	mu          sync.Mutex
	readings    [][]*Reading
	errs        []error
	inspections []*inspection

	unseen, disturbed map[*backend.Backend]bool // as in Count

	firstRead []*moment // when each request was first read

	peer        map[int]int // the request for the other side of the same case
	awaits      map[int]int // the peer whose reading must come a second earlier
	confirmed   []bool      // The first reading has recurred, though not in a follower.
	recurred    []bool      // The second reading was doubtful, but has recurred in enough children of its process.
	independent []bool      // as in Count

	repeating bool // Options.Repeating has been called.
}

func newTally(e Engine, requests []Request, opts Options) *tally {
	n := len(requests)
	t := &tally{
		engine: e, opts: opts, requests: slices.Clone(requests),
		readings: make([][]*Reading, n), errs: make([]error, n), inspections: make([]*inspection, n),
		unseen: map[*backend.Backend]bool{}, disturbed: map[*backend.Backend]bool{},
		peer: map[int]int{}, awaits: map[int]int{}, confirmed: make([]bool, n), recurred: make([]bool, n), independent: make([]bool, n),
	}
	for range n {
		t.firstRead = append(t.firstRead, newMoment())
	}
	return t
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
		t.requests[i].Window.Calls = min(r[0].Calls, r[1].Calls)
		switch {
		case r[0].Calls != r[1].Calls:
			t.readings[i] = nil
			anew = append(anew, i)
		case agree(r) && t.recurred[i]:
			t.readings[i] = append(r, slices.Repeat(r[1:], inexactRepeats-firstRepeats)...)
		case !agree(r) || r[0].Doubtful || r[1].Doubtful:
			unsure = append(unsure, i)
		}
	}
	repeats := cmp.Or(t.opts.Repeats, inexactRepeats)
	if readings := len(unsure)*(repeats-firstRepeats) + len(anew)*repeats; readings > 0 && t.opts.Repeating != nil {
		t.opts.Repeating(readings)
		t.repeating = true
	}
	t.pass(ctx, unsure, slices.Repeat([]role{follower}, repeats-firstRepeats)...)
	t.pass(ctx, anew, slices.Repeat([]role{follower}, repeats)...)
}

func (t *tally) counts() []Count {
	counts := make([]Count, len(t.requests))
	index := requestIndex{}
	for i, request := range t.requests {
		if t.errs[i] != nil || len(t.readings[i]) == 0 {
			counts[i].Err = t.errs[i]
			continue
		}
		c := summarize(t.readings[i])
		c.Window.Long, c.Independent = request.Window.Long, t.independent[i] && c.Exact
		if in := t.inspections[i]; in != nil {
			c.Course, c.Partial = in.course, c.Partial || in.partial
			c.Warnings = append(c.Warnings, in.warnings...)
		}
		if name := index.in(c.Tree); name != "" && !managed(request.Target.Backend) {
			c.Partial = true
			c.Warnings = append(c.Warnings, symbols.Demangle(name)+" makes client requests of Callgrind's, such as CALLGRIND_TOGGLE_COLLECT, "+
				"which can hide some of the work from the count.\nTake them out, or build with -DNVALGRIND")
		}
		counts[i] = c
	}
	for i, request := range t.requests {
		counts[i].Unseen, counts[i].Disturbed = t.unseen[request.Target.Backend], t.disturbed[request.Target.Backend]
	}
	return counts
}

// pass takes one more reading in each role of the requests with these indices.
func (t *tally) pass(ctx context.Context, indices []int, roles ...role) {
	type job struct {
		batch []int
		role  role
	}
	var jobs []job
	// All leaders start before any follower, which would hold its place while it waits.
	for _, role := range roles {
		for _, group := range t.companions(indices) {
			for _, batch := range t.deal(group, (t.opts.Jobs+len(roles)-1)/len(roles)) {
				jobs = append(jobs, job{batch, role})
			}
		}
	}
	each(t.opts.Jobs, jobs, func(j job) { t.countBatch(ctx, j.batch, j.role) })
}

func (t *tally) process(ctx context.Context, batch []int) *Process {
	b := t.backendOf(batch)
	p := &Process{Backend: b, Options: t.opts, ctx: ctx, tool: t.engine.Tool, strategy: t.engine.Strategy(b)}
	p.Options.Flat = t.opts.Flat && p.strategy.Traits(b).Shallow
	for _, i := range batch {
		p.cases = append(p.cases, t.requests[i].Target.Case)
	}
	return p
}

func (t *tally) countBatch(ctx context.Context, batch []int, role role) {
	p := t.process(ctx, batch)
	p.Options.Examine = t.opts.Examine && role == leader
	p.fewThreads = p.forks() && len(batch) > 1
	p.Options.Coarse = t.opts.Coarse && !t.opts.Isolate && p.strategy.Traits(p.Backend).Coarse
	defer t.finish(p)
	uninspected := map[int]*Reading{}
	for _, i := range batch {
		p.turn = t.turn(ctx, i, role)
		// Where cases share a process, leaving one out would change what follows it.
		if ctx.Err() != nil || t.failed(i) && p.forks() {
			continue
		}
		p.known = func(calls int, instructions int64) *calltree.Tree { return t.known(i, calls, instructions) }
		r, err := p.count(t.requests[i].Target.Case, t.requests[i].Window)
		p.turn.read()
		if ctx.Err() != nil {
			return
		}
		t.record(i, r, err)
		if err == nil && role == follower {
			t.settleDoubt(p, i, r)
		}
		if err == nil && p.turn.inspects && r.inspection == nil {
			uninspected[i] = r
		} else if role == leader || t.repeating {
			t.done()
		}
	}
	for _, i := range batch {
		if r := uninspected[i]; r != nil && ctx.Err() == nil && p.ready() == nil {
			t.inspectLater(p, i, r)
			t.done()
		}
	}
}

// inspectLater inspects a case in a shared process, once all its cases are read.
func (t *tally) inspectLater(p *Process, i int, r *Reading) {
	in := p.inspect(t.requests[i].Target.Case, r, t.requests[i].Look)
	if !p.Session.Alive() || p.exhausted() {
		p.stop()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inspections[i] = in
}

// finish stops a process, and notes what befell it.
func (t *tally) finish(p *Process) {
	p.stop()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unseen[p.Backend] = t.unseen[p.Backend] || p.unseen
	t.disturbed[p.Backend] = t.disturbed[p.Backend] || p.disturbed
}

func (t *tally) done() {
	if t.opts.Done != nil {
		t.opts.Done()
	}
}

func (t *tally) failed(i int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.errs[i] != nil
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
	t.inspections[i] = cmp.Or(t.inspections[i], r.inspection)
	t.readings[i] = append(t.readings[i], r)
}

package memory

import (
	"context"
	"errors"
	"fmt"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// A process reads cases, one after another, in one worker. If the worker ends,
// the next case starts another.
type process struct {
	engine  *Engine
	ctx     context.Context
	backend *backend.Backend
	cases   []suite.Case
	forks   bool // Each case gets a child of its own.
	stacks  bool // The hook records where each allocation comes from.

	session *backend.Session // nil until it is needed, and after it has ended
	ledger  *ledger          // nil for a worker that has no hook
	cut     Cut
	fixed   timed // what the kit itself allocates in each stretch
	unread  int   // the offset of the first site that no command has read
	used    bool  // A case has run in this worker.
	broken  error // why no case of the backend can be read
}

// read takes one reading of a case. It starts again with finer steps for as long as the peak needs them.
func (p *process) read(j *job) (*reading, error) {
	for {
		r, err := p.attempt(j)
		if !errors.Is(err, errFiner) {
			return r, err
		}
		if !p.forks {
			// The same calls need the same history.
			p.stop()
		}
	}
}

func (p *process) attempt(j *job) (*reading, error) {
	if p.session == nil && p.broken == nil {
		p.broken = p.start()
	}
	if p.broken != nil {
		return nil, p.broken
	}
	r := &reading{amounts: map[string]float64{}, missing: map[string]string{}, isolated: !p.used}
	var err error
	if p.forks {
		err = p.inChild(func() error { return p.fill(r, j) })
	} else {
		p.used = true
		err = p.fill(r, j)
	}
	if !p.session.Alive() {
		p.stop()
	}
	if failure, ok := errors.AsType[*worker.Error](err); ok {
		return nil, fmt.Errorf("in a native run, worker %q %s", failure.Worker, failure.Cause)
	}
	return r, err
}

func (p *process) start() (err error) {
	p.used, p.unread, p.fixed = false, 0, timed{}
	if p.backend.Runtime == backend.GoRuntime {
		p.session, err = p.backend.Start(p.ctx, p.cases, backend.Placement{})
		return err
	}
	p.cut = p.engine.cut(p.backend)
	if p.cut == nil {
		return fmt.Errorf("attrib cannot tell the calls of a %s harness from its other work in a native run", p.backend.Harness)
	}
	if p.backend.Can.JIT != backend.NoJIT {
		return errOwnHeap
	}
	// The ledger cannot always tell, since a launcher may have loaded the hook before it.
	if !p.backend.Loop.Whole && isStatic(p.backend.Program.Args[0]) {
		return errNotLoaded
	}
	hook, err := p.engine.hook()
	if err != nil {
		return err
	}
	p.ledger, err = newLedger()
	if err != nil {
		return err
	}
	wrap := func(l build.Launch, _ string) build.Launch { return hooked(l, hook, p.ledger.file.Name()) }
	// With fixed addresses, as in a count, code that hashes or sorts pointers allocates alike each time.
	p.session, err = p.backend.Start(p.ctx, p.cases, backend.Placement{Counting: true, FixedAddresses: true, Wrap: wrap})
	if err != nil || p.backend.Can.Language == "" {
		return err
	}
	return p.examineKit()
}

// examineKit finds out whether the hook sees the language's allocator, and what
// the kit allocates between its own readings of the clock.
func (p *process) examineKit() error {
	if err := p.seesKit(); err != nil {
		return err
	}
	if !p.backend.Can.Interpreted {
		return nil
	}
	empty := func(_ suite.Case, n int) (backend.Answer, error) { return p.session.MoreEmpty(n) }
	// The first is a warm-up.
	if _, err := empty(suite.Case{}, 1); err != nil {
		return err
	}
	stretches, _, err := p.command(empty, suite.Case{}, 1, false)
	if err == nil {
		p.fixed = stretches[0]
	}
	return err
}

// seesKit has the worker list its cases, for which every kit but C's allocates in its language's usual way.
func (p *process) seesKit() error {
	if err := p.ledger.turn(0); err != nil {
		return err
	}
	if err := p.session.Ask("list", "cases", nil); err != nil {
		return err
	}
	segments, err := p.ledger.segments()
	if err == nil && sum(segments).allocs == 0 {
		return errOwnHeap
	}
	return err
}

// inChild has a forked child of the worker serve the commands of work.
func (p *process) inChild(work func() error) error {
	if err := p.session.Ask("fork", "forked", nil); err != nil {
		return err
	}
	err := work()
	failure, failed := errors.AsType[*worker.Error](err)
	if failed && failure.Ended || !p.session.Alive() {
		return err
	}
	if p.session.Ask("quit", "exited", nil) != nil {
		p.session.Kill()
	}
	return err
}

func (p *process) stop() {
	if p.session != nil {
		p.session.Kill()
	}
	if p.ledger != nil {
		p.ledger.close()
	}
	p.session, p.ledger = nil, nil
}

// A sender makes n calls of a case, as Session.Calls and Session.More do.
type sender func(c suite.Case, n int) (backend.Answer, error)

var errNoCut = errors.New("the calls cannot be told from the work around them, since they or the reset read the clock")

// command makes n calls, and returns what their stretches allocated, without
// the kit's own. resets says that the case has a reset.
func (p *process) command(send sender, c suite.Case, n int, resets bool) ([]timed, backend.Answer, error) {
	var want uint32
	if resets {
		want |= wantDepths
	}
	if p.stacks {
		want |= wantStacks
	}
	if err := p.ledger.turn(want); err != nil {
		return nil, backend.Answer{}, err
	}
	answer, err := send(c, n)
	if err != nil {
		return nil, answer, err
	}
	segments, err := p.ledger.segments()
	if err != nil {
		return nil, answer, err
	}
	bySegment, err := p.newSites()
	if err != nil {
		return nil, answer, err
	}
	var stretches []timed
	for _, s := range p.cut(segments, n, answer) {
		stretches = append(stretches, newTimed(s, bySegment).without(p.fixed))
	}
	if len(stretches) == 0 {
		return nil, answer, errNoCut
	}
	return stretches, answer, nil
}

// newSites returns the sites of the last command by segment, or nil if there are no stacks.
func (p *process) newSites() (map[int][]site, error) {
	if !p.stacks {
		return nil, nil
	}
	sites, next, err := p.ledger.sites(p.unread)
	p.unread = next
	bySegment := map[int][]site{}
	for _, s := range sites {
		if s.epoch == p.ledger.epoch {
			bySegment[s.segment] = append(bySegment[s.segment], s)
		}
	}
	return bySegment, err
}

package count

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/perfmap"
)

// An inspection is what one process found out about a case, besides its count.
// It makes more calls, so it comes after the readings that those could disturb.
type inspection struct {
	course   *Course
	partial  bool // Some of the calls' work is not in the count.
	warnings []string
}

func (in *inspection) miss(warning string) {
	in.partial = true
	in.warnings = append(in.warnings, warning)
}

// measure has the strategy read a case. In a process that no other case will
// use, it also inspects the case, if that is wanted.
func (p *Process) measure(c suite.Case, w Window, r *Reading) error {
	start := time.Now()
	if err := p.strategy.Count(p, c, w, r); err != nil {
		return err
	}
	r.took, r.Tree = time.Since(start), perfmap.Read(p.dumps.pid).Name(r.Tree)
	if p.Options.Flat && p.needsStacks(r.Tree) {
		return errTooFlat
	}
	p.turn.read()
	if p.turn.inspects && Instructions(r.Tree) > 0 && (p.forks() || len(p.cases) == 1 || p.retrying) {
		r.inspection = p.inspect(c, r, p.turn.look)
	}
	return nil
}

// inspect looks for work that the reading missed, and along a long run.
func (p *Process) inspect(c suite.Case, r *Reading, look Look) *inspection {
	in := &inspection{}
	err := p.findHelpers(c, r, in)
	if err == nil {
		err = p.findUnawaited(c, r, in)
	}
	if err == nil {
		in.course, err = p.lookAlong(c, r, look)
	}
	if err == nil {
		return in
	}
	// The count stands, but a worker in this state is fit for nothing more.
	p.Session.Kill()
	if _, flooded := errors.AsType[*retryError](err); !flooded {
		p.noteFailure(err)
		in.course = nil
		in.miss("it was counted, but a longer run of it failed, so the count may not stand for the case: " + err.Error())
	}
	return in
}

// findHelpers sees whether other processes run while the calls do, whenever those were started.
func (p *Process) findHelpers(c suite.Case, r *Reading, in *inspection) error {
	if _, walks := p.strategy.(Walker); !walks {
		return nil
	}
	helpers := slices.DeleteFunc(proc.Members(p.Session.Pid()), func(pid int) bool { return pid == p.Session.Pid() || pid == p.dumps.pid })
	if len(helpers) == 0 {
		return nil
	}
	turns := func() (total int) {
		for _, pid := range helpers {
			settle(pid)
			total += proc.ActivityOf(pid).Turns
		}
		return total
	}
	// The first command may run the set-up again.
	before := 0
	for _, n := range []int{1, r.Calls} {
		before = turns()
		if _, err := p.Session.More(c, n); err != nil {
			return err
		}
		p.Discard()
	}
	if turns() != before {
		in.miss("another process works while the calls run, and its instructions are not counted; `attrib record` counts a whole process tree")
	}
	return nil
}

// settle waits a moment for all threads of a process to fall asleep.
func settle(pid int) {
	deadline := time.Now().Add(300 * time.Millisecond)
	for proc.ActivityOf(pid).Running && time.Now().Before(deadline) {
		time.Sleep(2 * time.Millisecond)
	}
}

// findUnawaited sees whether other threads go on after the calls have returned.
// A dump says how many blocks have run since the last one, counted or not.
func (p *Process) findUnawaited(c suite.Case, r *Reading, in *inspection) error {
	if _, marked := p.strategy.(*Marks); !marked || managed(p.Backend) || proc.ActivityOf(p.dumps.pid).Threads < 2 {
		return nil
	}
	// These are a set-up, the calls, what follows the calls, and what follows nothing.
	var blocks []int64
	for _, n := range []int{0, r.Calls, 0, 0} {
		settle(p.dumps.pid)
		if _, err := p.Session.More(c, n); err != nil {
			return err
		}
		dumps, err := p.dumps.take(math.MaxInt)
		if err != nil {
			return err
		}
		blocks = append(blocks, blocksIn(dumps))
	}
	// A thread that was waited for still needs this much to fall asleep.
	const fallingAsleep = 300
	others := int64(proc.ActivityOf(p.dumps.pid).Threads - 1)
	if after := blocks[2] - blocks[3]; after > fallingAsleep*others+blocks[1]/50 {
		in.miss("other threads go on working after the calls have returned, and that work is not counted.\nTo count it, have the call wait for it")
	}
	return nil
}

package count

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// shorterRun returns m such that m and m+n have the same number of digits,
// since a worker pays for each digit that it parses.
func shorterRun(n int) int {
	limit := 10
	for limit <= n {
		limit *= 10
	}
	if m := min(n, limit-1-n); m >= limit/10 {
		return m
	}
	return limit
}

// Subtraction is the strategy for a worker without marks. It takes a command of
// m calls from one of m+n, stack by stack. Callgrind dumps whenever the worker
// reads the clock or writes, which cuts most of the protocol away beforehand.
type Subtraction struct {
	noTriggers bool    // Dumping at each write and clock reading has proved too much.
	atStart    bool    // Instrumentation could not be turned on later.
	edges      []int64 // what timed stretches were seen to cost beyond their calls
}

// Traits says that coarse dumps suffice, unless a runtime's work must be found in them.
func (s *Subtraction) Traits(b *backend.Backend) Traits {
	return Traits{Coarse: !managed(b), Shallow: !managed(b), Vgdb: s.noTriggers || s.startsByVgdb(b)}
}

// Args sets the triggers, and lets vgdb ask for a dump where they fail.
func (s *Subtraction) Args(b *backend.Backend, scratch string) []string {
	args := []string{"--vgdb=yes", "--vgdb-prefix=" + filepath.Join(scratch, "vgdb")}
	if b.Can.Instruments || s.startsByVgdb(b) {
		args = append(args, "--instr-atstart=no")
	}
	if s.noTriggers {
		return args
	}
	triggers := slices.Concat(clockFunctions, writeFunctions)
	if b.Can.Cut != "" {
		triggers = []string{b.Can.Cut}
	}
	for _, name := range triggers {
		args = append(args, "--dump-before="+name)
	}
	return args
}

// Start parts the worker's start-up, which may read the clock, from its first case.
func (s *Subtraction) Start(p *Process) error {
	s.edges = nil
	if p.Backend.Facts != nil {
		if err := p.Session.Ask("version", "", nil); err != nil {
			return err
		}
		p.Discard()
	}
	if !s.startsByVgdb(p.Backend) {
		return nil
	}
	return p.instrumentLate()
}

// Count reads the difference between two runs of calls.
func (s *Subtraction) Count(p *Process, of suite.Case, w Window, r *Reading) error {
	first, err := p.stretch(of, 1, p.Session.Calls)
	if err != nil {
		return err
	}
	if w.Long {
		return p.subtractLong(of, w, first, r)
	}
	n := w.Calls
	if n == 0 {
		n, err = p.chooseSubtracted(of, first)
		if err != nil {
			return err
		}
	}
	r.Calls, r.WarmUp = n, 1
	if w.WarmUp <= 1 {
		if done, err := s.countLinear(p, of, first, r); done || err != nil {
			return err
		}
	}
	short, long, err := p.cleanPair(of, w, r)
	if err != nil {
		return err
	}
	if edge, whole := edgeCost(short, long); whole && !r.Doubtful && !slices.Contains(s.edges, edge) {
		s.edges = append(s.edges, edge)
	}
	regions := long.regions - short.regions
	if regions == 0 && first.clocked && long.clocked {
		// What the longer run costs beyond its calls, the first one does too.
		edge := float64(long.instructions()) - float64(Instructions(r.Tree))/float64(n)*float64(long.calls)
		if cost := math.Round(float64(first.instructions()) - edge); cost > 0 {
			r.First = &cost
		}
	}
	return p.finishSubtracted(of, first, regions, r)
}

// finishSubtracted takes the cost of the clock out of calls that were timed one
// by one, and roots and checks the reading's tree.
func (p *Process) finishSubtracted(of suite.Case, first *stretch, regions int, r *Reading) error {
	if p.Backend.Can.Kit && first.clocked && regions > 0 {
		if err := p.subtractFixed(of, first, regions, r); err != nil {
			return err
		}
	}
	p.rootSubtracted(r.Tree)
	r.checkSubtraction()
	return nil
}

// cleanPair makes two runs that differ by the reading's calls, and puts their
// difference into it. Answers of different lengths cost differently, so it may
// try again with longer runs, whose times are closer in ratio.
func (p *Process) cleanPair(of suite.Case, w Window, r *Reading) (short, long *stretch, err error) {
	const attempts = 4
	n := r.Calls
	short, err = p.settled(of, shorterRun(n), w.WarmUp, r)
	for attempt := 1; err == nil; attempt++ {
		long, err = p.stretch(of, short.calls+n, p.Session.More)
		if err != nil {
			break
		}
		var clean bool
		r.Tree, clean, err = p.difference(short, long, n, r)
		if err != nil || clean {
			break
		}
		if attempt == attempts {
			r.Doubtful = true
			break
		}
		short = long
		if m := short.calls; len(strconv.Itoa(m)) != len(strconv.Itoa(m+n)) {
			short, err = p.stretch(of, m+n, p.Session.More)
		}
	}
	return short, long, err
}

// countLinear is the short way, for a case that follows others in its process:
// one call is taken from n+1. That is sound if the two leave the same cost
// beyond their calls as a settled case did, for then the one call cost what
// the others do.
func (s *Subtraction) countLinear(p *Process, of suite.Case, one *stretch, r *Reading) (done bool, err error) {
	if r.isolated || p.Options.Examine || len(s.edges) == 0 {
		return false, nil
	}
	for attempt := range 2 {
		if attempt > 0 {
			// The first call may have been the first to run its code, or to need a block of its size.
			one, err = p.stretch(of, 1, p.Session.More)
			if err != nil {
				return false, err
			}
		}
		long, err := p.stretch(of, r.Calls+1, p.Session.More)
		if err != nil {
			return false, err
		}
		if edge, whole := edgeCost(one, long); whole && slices.Contains(s.edges, edge) {
			return true, p.readLinear(one, long, r)
		}
	}
	return false, nil
}

func (p *Process) readLinear(one, long *stretch, r *Reading) (err error) {
	r.Tree = p.known(r.Calls, long.instructions()-one.instructions())
	if r.Tree != nil {
		return nil
	}
	r.Tree, _, err = p.difference(one, long, r.Calls, r)
	if err != nil {
		return err
	}
	p.rootSubtracted(r.Tree)
	r.checkSubtraction()
	return nil
}

// edgeCost returns what two timed stretches cost beyond their calls, if every
// call costs the same whole number of instructions.
func edgeCost(short, long *stretch) (cost int64, whole bool) {
	more, calls := long.instructions()-short.instructions(), int64(long.calls-short.calls)
	whole = short.clocked && long.clocked && long.regions == 0 && more > 0 && more%calls == 0
	return short.instructions() - more/calls*int64(short.calls), whole
}

// chooseSubtracted returns n. A first call with all its overhead is usually
// cheap enough to settle that at once.
func (p *Process) chooseSubtracted(of suite.Case, first *stretch) (int, error) {
	if ChooseCalls(first.instructions()) == UsualCalls {
		return UsualCalls, nil
	}
	one, err := p.stretch(of, 1, p.Session.More)
	if err != nil {
		return 0, err
	}
	two, err := p.stretch(of, 2, p.Session.More)
	if err != nil {
		return 0, err
	}
	return ChooseCalls(two.instructions() - one.instructions()), nil
}

// settled repeats a command of m calls until the warm-up is over or, if that is
// 0, until two in a row cost the same. Each preparation leaves the heap to the
// next, and that takes a few to settle.
func (p *Process) settled(of suite.Case, m, warmUp int, r *Reading) (last *stretch, err error) {
	const most = 5
	for round := 1; ; round++ {
		before := last
		last, err = p.stretch(of, m, p.Session.More)
		if err != nil {
			return nil, err
		}
		r.WarmUp += m
		// Without the clock's cuts the answer is in the cost too, and never settles.
		same := before != nil && (!last.clocked || before.instructions() == last.instructions())
		if warmUp > 1 && r.WarmUp < warmUp {
			continue
		}
		if same || warmUp > 1 || round == most {
			// A kit with cuts of its own has its collector off, so its heap never settles, but it grows alike in every process.
			r.Doubtful = r.Doubtful || !same && p.Backend.Can.Cut == ""
			return last, nil
		}
	}
}

// subtractFixed uses a kit's empty calls to take the clock's readings out of
// the first call, and out of calls that were each timed apart.
func (p *Process) subtractFixed(of suite.Case, first *stretch, regions int, r *Reading) error {
	empty := func(_ suite.Case, n int) (backend.Answer, error) { return p.Session.CallsEmpty(n) }
	var trees [3]*calltree.Tree
	for i, n := range []int{UsualCalls, 1, 2} { // the first is a warm-up
		s, err := p.stretch(of, n, empty)
		if err == nil {
			trees[i], err = s.timed()
		}
		if err != nil || !s.clocked {
			return err
		}
	}
	fixed := fixedPart(trees[1], trees[2])
	if cost := first.instructions() - Instructions(fixed); cost > 0 {
		r.First = new(float64(cost))
	}
	r.Tree.Add(fixed, -int64(regions))
	return nil
}

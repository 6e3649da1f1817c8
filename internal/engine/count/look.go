package count

import (
	"math"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
)

// A Look says how far along a long run a count looks, to learn whether its few
// calls stand for the case. The zero Look does not.
type Look struct {
	Instructions int64 // the budget
	Calls        int   // the furthest call
}

var (
	// FullLook reaches a state that begins after 10,000 calls, if a call costs up to 8,000 instructions.
	FullLook = Look{Instructions: callBudget, Calls: 12_000}
	// HardLook is for a case in which a change may have been missed.
	HardLook = Look{Instructions: 4 * callBudget, Calls: 120_000}
)

// A Course is how a case's cost per call went along a long run.
type Course struct {
	Look       Look
	Reach      int     // the calls that were looked at
	EarlyCalls int     // the calls that the count was first taken over
	Early      float64 // the mean over those
	Mean       float64 // the mean from there up to Reach
	Late       float64 // the mean over the last stretch
	Effort     float64 // what a late call takes to run, with all that is not counted
}

// Drift returns how far the cost per call went from where it began.
func (c *Course) Drift() float64 { return max(math.Abs(c.Mean-c.Early), math.Abs(c.Late-c.Early)) }

// Whole reports whether a larger budget than this look's is not due.
func (c *Course) Whole() bool {
	return c.Look.Instructions >= FullLook.Instructions || c.Reach >= FullLook.Calls
}

// A Walker is a strategy that can follow a case along a long run.
type Walker interface {
	// Walk begins a long run of a case that has just been read.
	Walk(p *Process, c suite.Case, r *Reading) (Walk, error)
}

// A Walk is a long run, taken in strides. One without a Stride goes nowhere.
type Walk struct {
	From   int     // the calls that are behind it at the start
	Effort float64 // as in Stretch, before the first stride
	// Restarts says that each stride makes all the calls before it again.
	Restarts bool
	// Stride goes on from one call to a later one.
	Stride func(from, to int) (Stretch, error)
}

// A Stretch is some calls of a long run. Its figures are per call.
type Stretch struct {
	Cost float64
	// Effort is the instructions that run, counted or not, or what takes as long.
	Effort float64
}

const (
	// blockSize turns Callgrind's basic blocks into about as many instructions.
	blockSize = 4
	// dumpEffort is the instructions that could run in the time of one dump.
	dumpEffort = 200_000
	// strideGrowth keeps a sudden rise of the cost from going far past the budget.
	strideGrowth = 5
	// A call that waits costs time and no instructions, so no budget would end its
	// run. It is known by taking a hundred times longer than Callgrind needs.
	waitingPerInstruction = time.Microsecond
	longestWait           = 3 * time.Second
	// On a busy machine, a reading or a stride can take this long whatever its calls do.
	readingOverhead = 10 * time.Second
	strideOverhead  = 1500 * time.Millisecond
)

// timePerCall shares among calls the time that an overhead cannot explain.
func timePerCall(took, overhead time.Duration, calls int) time.Duration {
	return max(0, took-overhead) / time.Duration(calls)
}

// A walker's progress along a run.
type progress struct {
	walk    Walk
	look    Look
	at      int
	spent   float64
	effort  float64       // of the latest calls
	perCall time.Duration // the time that they took
}

// calls returns how many calls it takes to get to a later one.
func (g *progress) calls(to int) int {
	if g.walk.Restarts {
		return to
	}
	return to - g.at
}

// next returns where the next stride ends, or 0 if none can be afforded.
func (g *progress) next() int {
	waits := float64(g.perCall) > g.effort*float64(waitingPerInstruction)
	return highestRung(func(to int) bool {
		n := g.calls(to)
		within := to > g.at && to <= min(g.look.Calls, max(strideGrowth*g.at, 200))
		// A stride that is short beside those before it would only add noise.
		worthwhile := 2*to >= 3*g.at
		affordable := g.spent+float64(n)*g.effort <= float64(g.look.Instructions)
		tooSlow := waits && time.Duration(n)*g.perCall > longestWait
		return within && worthwhile && affordable && !tooSlow
	})
}

// follow takes a walk as far as a look allows. It returns nil if that is nowhere.
// If a stride fails, it returns the course up to there beside the error.
func follow(walk Walk, look Look, r *Reading, crowded func() bool) (*Course, error) {
	early := float64(Instructions(r.Tree)) / float64(r.Calls)
	g := &progress{walk: walk, look: look, at: walk.From, effort: max(early, walk.Effort)}
	g.perCall = timePerCall(r.took, readingOverhead, r.WarmUp+r.Calls)
	var course *Course
	total := 0.0
	for to := g.next(); to > 0 && walk.Stride != nil && !crowded(); to = g.next() {
		start, made := time.Now(), g.calls(to)
		stretch, err := walk.Stride(g.at, to)
		if err != nil {
			return course, err
		}
		total += stretch.Cost * float64(to-g.at)
		g.effort = max(stretch.Cost, stretch.Effort)
		g.perCall = timePerCall(time.Since(start), strideOverhead, made)
		g.spent += g.effort * float64(made)
		g.at = to
		course = &Course{
			Look: look, Reach: to, EarlyCalls: r.Calls, Early: early, Mean: total / float64(to-walk.From), Late: stretch.Cost, Effort: g.effort,
		}
	}
	return course, nil
}

// lookAlong follows a case that has just been read, if its strategy can.
func (p *Process) lookAlong(c suite.Case, r *Reading, look Look) (*Course, error) {
	walker, can := p.strategy.(Walker)
	if !can || look == (Look{}) {
		return nil, nil
	}
	if p.Options.Examine {
		// One case in depth is worth a stride, whatever that costs.
		look.Instructions = max(look.Instructions, strideGrowth*Instructions(r.Tree))
	}
	walk, err := walker.Walk(p, c, r)
	if err != nil {
		return nil, err
	}
	// Where no collector runs, memory only grows, and the next stride would take five times as much.
	const mostGrowth = 48 << 20
	before := proc.Resident(p.dumps.pid)
	return follow(walk, look, r, func() bool { return managed(p.Backend) && proc.Resident(p.dumps.pid)-before > mostGrowth })
}

// Package explain says where the difference between two profiles comes from:
// from which of the project's lines, and from which functions. It reads no
// files and runs nothing.
//
// In the profiles, the project's files have relative paths, and all others
// absolute paths or none. A function is one of the source: an inlined frame
// counts for itself, and the compiler's clones count for their original.
package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/google/pprof/profile"
)

// A Side is one build's profile.
type Side struct {
	Profile *profile.Profile
	// Calls is how many calls of the case the profile holds. 0 counts as 1.
	Calls int
	// Called is how often each function was called in the whole profile, by
	// its name there or in the source. It is nil if that is not known.
	Called map[string]float64
}

// A LineMap follows the baseline's lines to today's, as checkout.LineMap does.
type LineMap interface {
	Map(file string, line int) (newFile string, newLine int, ok bool)
	Removed(file string, line int) string
	Edited(file string, line int) bool
}

// Input is what there is to know of two builds. Only the profiles are needed.
type Input struct {
	Was, Now Side
	Event    string // the sample type; by default, today's profile's default
	// Lines is nil if nothing is known of the edits. Lines are then matched by
	// number.
	Lines LineMap
	// Source returns today's text of one of the project's files, or "".
	Source func(file string) string
}

// A Result explains a difference. Its costs are per call of the case. Lines and
// Functions hold only what changed, the largest change first, and the changes
// in each add up to Now − Was.
type Result struct {
	Event     string
	Was, Now  float64
	Lines     []Line // empty if neither profile has a line of the project's
	Functions []Function
	Moves     []Move // the largest first
	// Edits are the edited lines that account for much of the difference through
	// the project's other lines, which they call. Each has all the cost under
	// it, down to the next edited line.
	Edits []Line

	// ByNumber says that Lines were matched without a LineMap.
	ByNumber bool
	// InStringRoutines says that there is a difference, and that all of it is
	// in libc's string and memory routines.
	InStringRoutines bool
	// Layout adds that every function is called as often as before. The cause
	// is then probably where data lies, though longer strings look the same.
	Layout bool

	renamed map[string]string // for Align
}

// A Line is one of the project's lines, charged with its own cost and with that
// of the library code which it calls.
type Line struct {
	File     string // "" for the cost that no line of the project's causes
	Line     int    // in today's file, or in the baseline's if Removed; 0 if unknown
	Removed  bool
	Function string
	Source   string
	Was, Now float64
	// Through names the library functions that the line calls whose cost
	// changed, the largest change first.
	Through []string
}

// A Function is one function's self cost.
type Function struct {
	Name string
	File string
	Line int // the line, if known, whose self cost changed most
	// Was is the baseline's cost of the code that is in this function today.
	Was, Now float64
	// CallsWas and CallsNow are nil where they are not known, as for a
	// function that is inlined.
	CallsWas, CallsNow *float64
	Why                string // such as "called more often"; may be empty
}

// A Move is cost that is in another function than before, but is not new.
type Move struct {
	Kind     MoveKind
	From, To string
	Cost     float64
	// Guessed says that the evidence is the costs, not the source's lines.
	Guessed bool
}

// A MoveKind is the reason for a Move.
type MoveKind int

// The kinds of Move.
const (
	Renamed  MoveKind = iota // From is now called To
	Shifted                  // some of From's lines are now in To
	Inlined                  // From is now inlined into To
	Outlined                 // To is no longer inlined into From
)

// Explain compares two profiles. It changes neither.
func Explain(in Input) (*Result, error) {
	d, err := newDifference(in)
	if err != nil {
		return nil, err
	}
	r := &Result{Event: d.event, Was: d.perCall(d.was.total), Now: d.perCall(d.now.total), Moves: d.moves, renamed: d.renamed}
	r.Lines, r.Functions = d.lines(), d.functions()
	r.Edits = d.edits()
	r.ByNumber = in.Lines == nil && len(r.Lines) > 0
	r.InStringRoutines = d.inStringRoutines()
	r.Layout = r.InStringRoutines && d.sameCalls()
	return r, nil
}

// A difference holds both sides' costs over the same number of calls, so that
// its sums are exact.
type difference struct {
	in       Input
	event    string
	calls    int64
	was, now *tally

	sources map[string][]string // memo of in.Source, as lines

	moves   []Move
	renamed map[string]string // from the baseline's name to today's
	movedIn map[string]int64  // the baseline's cost that a function gained, or lost
}

func newDifference(in Input) (*difference, error) {
	event := cmp.Or(in.Event, in.Now.Profile.DefaultSampleType)
	if event == "" && len(in.Now.Profile.SampleType) > 0 {
		event = in.Now.Profile.SampleType[0].Type
	}
	callsWas, callsNow := int64(max(in.Was.Calls, 1)), int64(max(in.Now.Calls, 1))
	d := &difference{in: in, event: event, calls: callsNow, renamed: map[string]string{}, movedIn: map[string]int64{}, sources: map[string][]string{}}
	if callsWas != callsNow {
		d.calls *= callsWas
	}
	var err error
	if d.was, err = newTally(in.Was, event, d.calls/callsWas, tallying{lines: in.Lines, baseline: true}); err != nil {
		return nil, fmt.Errorf("the older profile %w", err)
	}
	if d.now, err = newTally(in.Now, event, d.calls/callsNow, tallying{lines: in.Lines}); err != nil {
		return nil, fmt.Errorf("the newer profile %w", err)
	}
	d.findMoves()
	return d, nil
}

func (d *difference) perCall(cost int64) float64 { return float64(cost) / float64(d.calls) }

// largestFirst sorts rows by the size of their change, a rise before an equal
// fall. Rows that still tie keep their order.
func largestFirst[T any](rows []T, change func(T) float64) {
	slices.SortStableFunc(rows, func(a, b T) int {
		x, y := change(a), change(b)
		return cmp.Or(cmp.Compare(math.Abs(y), math.Abs(x)), cmp.Compare(y, x))
	})
}

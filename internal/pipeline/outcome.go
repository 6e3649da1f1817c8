package pipeline

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/check"
	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/worker"
)

// A Side is what has been measured of one case on one side.
type Side struct {
	Target   backend.Target
	Baseline bool
	// Err is why it could not be measured, or not in every way that was asked for.
	Err error

	Result          json.RawMessage // from CheckSides
	Checked         check.Checked   // from CheckBackends
	Count           count.Count
	Named           *count.Count // another count of the same calls, with Python's functions; nil if there is none
	Timing          *clock.Timing
	Memory          Memory
	Profile         string // the path of its profile
	Sampled         *Sampled
	Notes, Warnings []string

	pace int // the calls that make a short native sample, or 0 if that is not known
}

// Counted reports whether the side has a count.
func (s *Side) Counted() bool { return s != nil && s.Count.Counted() }

// unsupported reports whether the worker has no code for the case.
func (s *Side) unsupported() bool { return errors.Is(s.Err, worker.ErrUnsupported) }

// reached is false for a side that an interruption left without any measurement.
func (s *Side) reached() bool {
	return s.Err != nil || s.Counted() || s.Checked.Check != nil || s.Timing != nil
}

// An Outcome is what has been measured of one pair.
type Outcome struct {
	Now   Side
	Was   *Side // nil without a baseline's case
	Moved bool  // Its count differs from the other side's.
	// Doubted says that the count may have missed a change, so the clock is asked too.
	Doubted bool
	// Layout is nil unless its count moved, and was counted again in other layouts.
	Layout *LayoutTest

	swayed bool // A side counted differently alone than after other cases.
}

func (o *Outcome) sides() []*Side {
	if o.Was == nil {
		return []*Side{&o.Now}
	}
	return []*Side{o.Was, &o.Now}
}

func (o *Outcome) identical() bool {
	return o.Was != nil && Pair{Now: o.Now.Target, Was: &o.Was.Target}.identical()
}

// clone returns outcomes that a step may change.
func clone(outcomes []Outcome) []Outcome {
	outcomes = slices.Clone(outcomes)
	for i := range outcomes {
		if was := outcomes[i].Was; was != nil {
			outcomes[i].Was = new(*was)
		}
	}
	return outcomes
}

// where returns pointers to the outcomes that want accepts.
func where(outcomes []Outcome, want func(Outcome) bool) (found []*Outcome) {
	for i := range outcomes {
		if want(outcomes[i]) {
			found = append(found, &outcomes[i])
		}
	}
	return found
}

func every(Outcome) bool { return true }

// blank returns an empty outcome for each pair. Cases that are set side by
// side come in the catalog's order, each on all its backends.
func (m *measurement) blank() (outcomes []Outcome) {
	for _, pair := range m.paired.Pairs {
		o := Outcome{Now: Side{Target: pair.Now}}
		if pair.Was != nil {
			o.Was = &Side{Target: *pair.Was, Baseline: true}
		}
		outcomes = append(outcomes, o)
	}
	if !m.spec.Choice.Everywhere {
		return outcomes
	}
	place := map[string]int{}
	for i, row := range m.project.rows {
		place[row.ID] = i
	}
	key := func(o Outcome) string {
		if row := o.Now.Target.Row; row != nil {
			return row.ID
		}
		return o.Now.Target.Key()
	}
	for _, o := range outcomes {
		if _, known := place[key(o)]; !known {
			place[key(o)] = len(place)
		}
	}
	slices.SortStableFunc(outcomes, func(a, b Outcome) int { return place[key(a)] - place[key(b)] })
	return outcomes
}

package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/groups"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
	"github.com/attrib/attrib/worker"
)

// A Scope says which cases get something that takes time.
type Scope int

// The scopes.
const (
	NoCases Scope = iota
	MovedCases
	AllCases
)

func (s Scope) has(moved bool) bool { return s == AllCases || s == MovedCases && moved }

// A Plan says how Measure counts, times and compares.
type Plan struct {
	Engine   Engine // nil for Callgrind
	Counting measure.CountOptions
	Calls    int // 0 lets each count choose

	Clock   Scope
	Timing  measure.Plan
	Verdict store.Options

	Profiles Scope
	OutDir   string

	Stalls     bool          // also sample each side, and set its time against its instructions
	SampleTime time.Duration // 0 for the default

	Saved        *store.Run // the other side, if it is a saved run
	Baseline     string     // names the other side; empty if there is none
	BaselineName string     // a commit as the user named it
}

// A Side is what was measured of one case on one side.
type Side struct {
	measure.Target
	measure.Count
	Timing      *measure.Timing
	ClockErr    error
	ProfilePath string
	Sampled     *Sampled
	Stalls      []store.Stall

	profile *pprof.Profile // memo of Job.Profile
}

// Counted reports whether the side has a count.
func (s *Side) Counted() bool { return s != nil && s.Err == nil && s.Repeats > 0 }

// An Outcome is what was measured of one pair.
type Outcome struct {
	Now, Was *Side // Was is nil without a baseline's case
}

func (o Outcome) sides() []*Side {
	if o.Was == nil {
		return []*Side{o.Now}
	}
	return []*Side{o.Was, o.Now}
}

// Measure counts the pairs, explains and times those that the plan asks for,
// and returns the run. A case that fails has its error in the run. If ctx ends,
// the run is incomplete, and holds what was measured until then.
func (j *Job) Measure(ctx context.Context, pairs []Pair, plan Plan) (*store.Run, []Outcome, error) {
	m := &measurement{Job: j, Plan: plan}
	if m.Engine == nil {
		var err error
		if m.Engine, err = j.Callgrind(ctx); err != nil {
			return nil, nil, err
		}
	}
	var targets []measure.Target
	for _, pair := range pairs {
		o := Outcome{Now: &Side{Target: pair.Now}}
		if pair.Was != nil {
			o.Was = &Side{Target: *pair.Was}
		}
		m.outcomes, targets = append(m.outcomes, o), append(targets, pair.Now)
	}
	m.base = j.NewRun(ctx, targets)
	m.base.Engine = m.Engine.Name()
	m.noteBuilds()
	if perf, ok := m.Engine.(*Perf); ok {
		perf.describe(m.base, m.Baseline != "")
	}

	m.count(ctx, "counting", m.outcomes, m.Counting)
	// Earlier cases move a count through the allocator, so a move must stand without them.
	isolated := m.Counting
	isolated.Isolate = true
	m.count(ctx, "recounting alone", m.where(func(o Outcome, moved bool) bool {
		return moved && slices.ContainsFunc(o.sides(), func(s *Side) bool { return !s.Isolated || s.Coarse })
	}), isolated)

	m.clock(ctx, m.where(func(o Outcome, moved bool) bool { return m.Clock.has(moved) && o.Now.Counted() }))
	m.allocations(ctx)

	profileErr := m.writeProfiles(m.where(func(_ Outcome, moved bool) bool { return m.Profiles.has(moved) }))
	profileErr = errors.Join(profileErr, m.sample(ctx))
	run := m.compared()
	if err := m.explain(ctx, run); profileErr == nil {
		profileErr = err
	}
	if profileErr != nil {
		// The counts stand without their profiles, and took long to get.
		run.Warnings = append(run.Warnings, profileErr.Error())
		run.Incomplete = run.Incomplete || m.Profiles == AllCases
	}
	run.Groups = groups.ByCount(run)
	run.Incomplete = run.Incomplete || ctx.Err() != nil
	return run, m.outcomes, nil
}

type measurement struct {
	*Job
	Plan
	base     *store.Run // without cases
	outcomes []Outcome
}

func (m *measurement) noteBuilds() {
	note := func(text string) {
		if !slices.Contains(m.base.Notes, text) {
			m.base.Notes = append(m.base.Notes, text)
		}
	}
	identical := map[string]bool{}
	for _, o := range m.outcomes {
		b := o.Now.Backend
		for _, text := range b.Notes {
			note(text)
		}
		if o.Was != nil {
			for _, text := range o.Was.Backend.Notes {
				note(text)
			}
		}
		if b.Interpreted {
			note(fmt.Sprintf("%s is interpreted: its counts and profiles are of the interpreter's own functions.", b.Name))
		}
		if jit, _ := b.Version["jit"].(string); strings.HasPrefix(jit, "on") {
			note(fmt.Sprintf("%s has a JIT: a count of few calls includes compiling, or misses the compiled code. Raise --calls until it settles.", b.Name))
		}
		if same, seen := identical[b.Name]; o.Was != nil && (same || !seen) {
			identical[b.Name] = o.Was.Backend.Hash == b.Hash
		}
	}
	for _, name := range m.base.Backends {
		if identical[name] {
			note(fmt.Sprintf("The two builds of %s are identical, and were measured all the same.", name))
		}
	}
}

// count counts all sides of the outcomes, both sides of each over the same number of calls.
func (m *measurement) count(ctx context.Context, what string, outcomes []Outcome, opts measure.CountOptions) {
	var saved map[string]store.Case
	if m.Saved != nil && m.Saved.Engine == m.Engine.Name() {
		saved = m.savedCases()
	}
	var sides []*Side
	for _, o := range outcomes {
		for _, s := range o.sides() {
			if s.Calls = m.Calls; s.Calls == 0 {
				s.Calls = saved[caseKey(s.Backend.Name, s.Key())].Calls
			}
			sides = append(sides, s)
		}
	}
	m.countSides(ctx, what, sides, opts)

	sides = nil
	for _, o := range outcomes {
		if o.Now.Counted() && o.Was.Counted() && o.Now.Calls != o.Was.Calls {
			more := slices.MaxFunc(o.sides(), func(a, b *Side) int { return a.Calls - b.Calls })
			more.Calls = min(o.Now.Calls, o.Was.Calls)
			sides = append(sides, more)
		}
	}
	m.countSides(ctx, what, sides, opts)
}

func (m *measurement) countSides(ctx context.Context, what string, sides []*Side, opts measure.CountOptions) {
	if len(sides) == 0 {
		return
	}
	requests := make([]measure.Request, len(sides))
	for i, s := range sides {
		requests[i] = measure.Request{Target: s.Target, Calls: s.Calls}
	}
	m.Log.Begin(what, len(sides))
	opts.Done = m.Log.Step
	for i, count := range m.Engine.Count(ctx, requests, opts) {
		sides[i].Count = count
	}
}

func caseKey(backend, key string) string { return backend + "\x00" + key }

// where returns the outcomes that want accepts, given whether their count moved.
func (m *measurement) where(want func(o Outcome, moved bool) bool) (outcomes []Outcome) {
	moved := map[string]bool{}
	for _, c := range m.compare(m.run(false)).Comparisons {
		moved[caseKey(c.Backend, c.Key)] = c.Moved()
	}
	for _, o := range m.outcomes {
		if want(o, moved[caseKey(o.Now.Backend.Name, o.Now.Key())]) {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes
}

func (m *measurement) compared() *store.Run { return m.compare(m.run(true)) }

func (m *measurement) compare(run *store.Run) *store.Run {
	switch {
	case m.Saved != nil:
		run = store.Compare(m.Saved, run, m.Verdict)
	case m.Baseline != "":
		run = store.CompareSides(run, m.Verdict)
	}
	run.Baseline, run.BaselineName = m.Baseline, m.BaselineName
	return run
}

// clock times one case at a time, once no Valgrind is running.
func (m *measurement) clock(ctx context.Context, outcomes []Outcome) {
	if m.Saved != nil && m.Clock == MovedCases {
		// With nothing to set it against, a time would confirm nothing.
		saved := m.savedCases()
		outcomes = slices.DeleteFunc(outcomes, func(o Outcome) bool {
			c := saved[caseKey(o.Now.Backend.Name, o.Now.Key())]
			return len(c.Times()) == 0
		})
	}
	if len(outcomes) > 0 {
		m.Log.Begin("timing", len(outcomes))
	}
	for _, o := range outcomes {
		sides := slices.DeleteFunc(o.sides(), func(s *Side) bool { return !s.Counted() })
		var targets []measure.Target
		for _, s := range sides {
			targets = append(targets, s.Target)
		}
		timings, err := measure.Clock(ctx, m.Timing, targets...)
		if ctx.Err() != nil {
			return
		}
		o.Now.ClockErr = err
		for i := range timings {
			sides[i].Timing = &timings[i]
		}
		m.Log.Step()
	}
}

// allocations gets bytes and allocations per call from the Go workers that the
// clock did not run. They report none under Callgrind.
func (m *measurement) allocations(ctx context.Context) {
	for _, o := range m.outcomes {
		for _, s := range o.sides() {
			if !s.Backend.Go || !s.Backend.Kit || !s.Counted() || s.Timing != nil {
				continue
			}
			session, err := s.Backend.Start(ctx, []suite.Case{s.Case}, measure.Placement{})
			if err != nil {
				return
			}
			pace := measure.Pace{K: s.Calls}
			if s.Backend.Benchmarks {
				// Its set-up may be in the figures, until enough calls drown it.
				pace, err = session.Calibrate(s.Case, 0)
			} else {
				_, err = session.Calls(s.Case, 1)
			}
			if err == nil {
				if sample, err := session.Sample(s.Case, pace); err == nil {
					s.Timing = &measure.Timing{Bytes: sample.Bytes, Allocs: sample.Allocs}
				}
			}
			session.Close()
		}
	}
}

// run returns the outcomes as a run that is not yet compared.
func (m *measurement) run(withFunctions bool) *store.Run {
	run := *m.base
	run.Warnings = slices.Clone(run.Warnings)
	for _, o := range m.outcomes {
		// A case that an interruption left with one side would look added or removed.
		if slices.ContainsFunc(o.sides(), func(s *Side) bool { return s.Err == nil && s.Repeats == 0 }) {
			continue
		}
		if errors.Is(o.Now.Err, worker.ErrUnsupported) {
			run.Notes = append(slices.Clip(run.Notes), fmt.Sprintf("%s is left out: %v", o.Now.Key(), o.Now.Err))
			continue
		}
		run.Cases = append(run.Cases, o.Now.entry(withFunctions))
		for _, warning := range o.Now.Warnings {
			run.Warnings = append(run.Warnings, o.Now.Key()+": "+warning)
		}
		if o.Was != nil && !errors.Is(o.Was.Err, worker.ErrUnsupported) {
			was := o.Was.entry(withFunctions)
			was.Side = store.Was
			for _, warning := range o.Was.Warnings {
				if !slices.Contains(o.Now.Warnings, warning) {
					run.Warnings = append(run.Warnings, o.Now.Key()+", on the other side: "+warning)
				}
			}
			run.Cases = append(run.Cases, was)
		}
	}
	return &run
}

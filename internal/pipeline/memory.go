package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/memory"
	"github.com/attrib/attrib/internal/harness"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// Memory is what has been measured of a side's allocations.
type Memory struct {
	memory.Usage
	window count.Window // the calls that the usage is of

	heap    *memory.Heap // nil unless the side was traced
	lines   []store.LineAmounts
	leaks   []store.Leak
	profile string
}

// enteredIn returns a case with these figures. They outrank any that the clock saw on its way.
func (m Memory) enteredIn(c store.Case) store.Case {
	for name, amount := range m.Amounts {
		c.SetAmount(name, amount)
	}
	if len(m.Amounts) > 0 {
		c.AmountSpreads = m.Spreads
	}
	missing := maps.Clone(m.Missing)
	for name := range c.Amounts() {
		delete(missing, name)
	}
	if len(missing) > 0 {
		c.Missing = missing
	}
	c.AmountLines, c.Leaks, c.HeapProfile = m.lines, m.leaks, m.profile
	c.Notes = slices.Concat(c.Notes, m.Notes)
	return c
}

func (p *Project) memoryEngine(ctx context.Context) *memory.Engine {
	if p.memory == nil {
		p.memory = memory.New(ctx, harness.Cut)
	}
	return p.memory
}

func memoryRequest(s *Side) memory.Request {
	counted := s.Count
	called := func() map[string]int64 { return counted.Tree.Entries() }
	return memory.Request{Target: s.Target, WarmUp: counted.Window.WarmUp, Calls: counted.Window.Calls, Pace: s.pace, Called: called}
}

// memory finds what each counted side allocates in the calls that were counted, unless that is known.
func (m *measurement) memory(ctx context.Context, outcomes []Outcome) []Outcome {
	if m.engine == nil {
		return outcomes
	}
	outcomes = clone(outcomes)
	stale := func(s *Side) bool { return s.Counted() && s.Memory.window != s.Count.Window }
	if !m.measureMemory(ctx, where(outcomes, every), m.spec.Count.Options.Isolate, stale) {
		return outcomes
	}
	// An earlier case may have filled a cache or a pool, so a move must stand without them.
	shared := func(s *Side) bool { return len(s.Memory.Amounts) > 0 && !s.Memory.Isolated }
	m.measureMemory(ctx, where(outcomes, m.amountMoved(outcomes)), true, shared)
	return outcomes
}

// amountMoved returns a test for the outcomes in which an amount differs from the other side's.
func (m *measurement) amountMoved(outcomes []Outcome) func(Outcome) bool {
	if m.paired.Other.ID == "" {
		return func(Outcome) bool { return false }
	}
	comparisons := m.comparisonsSoFar(outcomes)
	return func(o Outcome) bool {
		c := comparisons[o.Now.Target.Name()]
		return len(c.MovedAmounts()) > 0
	}
}

// measureMemory measures the sides that want accepts, and reports whether there were any.
func (m *measurement) measureMemory(ctx context.Context, outcomes []*Outcome, isolate bool, want func(*Side) bool) bool {
	var sides []*Side
	var requests []memory.Request
	for _, o := range outcomes {
		for _, s := range o.sides() {
			if want(s) {
				sides, requests = append(sides, s), append(requests, memoryRequest(s))
			}
		}
	}
	opts := memory.Options{Jobs: m.spec.Count.Options.Jobs, Isolate: isolate}
	for i, usage := range m.project.memoryEngine(ctx).Measure(ctx, requests, opts) {
		sides[i].Memory = Memory{Usage: usage, window: sides[i].Count.Window}
	}
	return len(sides) > 0
}

// A Figure is one count or amount of a case.
type Figure struct {
	Name          string // the metric's key in the run
	Value, Spread float64
}

// FigureOf returns the figure that a user means by a word, or why the case has none.
func FigureOf(c *store.Case, word string) (Figure, error) {
	wanted, _ := metric.Find(word)
	for event, value := range c.Counts {
		if event == wanted.Name || wanted.Work && metric.Of(event).Work {
			return Figure{event, value, c.Spreads[event]}, nil
		}
	}
	if value, ok := c.Amounts()[wanted.Name]; ok {
		return Figure{wanted.Name, value, c.AmountSpreads[wanted.Name]}, nil
	}
	if reason := c.Missing[wanted.Name]; reason != "" {
		return Figure{}, fmt.Errorf("%s has no figure for %s: %s", c.Key(), word, reason)
	}
	return Figure{}, fmt.Errorf("%s has no figure for %s.\nIt has: %s", c.Key(), word, strings.Join(slices.Concat(c.Events(), metric.Names(c.Amounts())), ", "))
}

package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/memory"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/store"
)

// heap finds where the cases allocate: all if the spec asks for that, and else
// those whose memory moved, or that may have begun to leak.
func (m *measurement) heap(ctx context.Context, outcomes []Outcome) (_ []Outcome, failure error) {
	outcomes = clone(outcomes)
	moved := m.amountMoved(outcomes)
	chosen := where(outcomes, func(o Outcome) bool {
		keepsMore := o.Now.Memory.Kept > 0 && (m.spec.Choice.One != "" || o.Was != nil && o.Now.Memory.Kept > o.Was.Memory.Kept)
		return m.spec.Heap || moved(o) || keepsMore
	})
	if len(chosen) > 1 {
		m.log.Begin("tracing allocations", len(chosen))
	}
	for _, o := range chosen {
		for _, s := range o.sides() {
			if len(s.Memory.Amounts) == 0 || ctx.Err() != nil {
				continue
			}
			traced, err := m.traced(ctx, s, m.spec.Heap || moved(*o))
			s.Memory, failure = traced, cmp.Or(failure, err)
		}
		m.log.Step()
	}
	return outcomes, failure
}

// traced returns a side's memory with its lines, and writes its profile if that is wanted.
func (m *measurement) traced(ctx context.Context, s *Side, wanted bool) (_ Memory, err error) {
	traced, program := s.Memory, s.Target.Backend.Program
	heap, err := m.project.memoryEngine(ctx).Trace(ctx, memoryRequest(s), calltree.Options{Symbols: &m.project.symbols, Path: program.SourcePath})
	if err != nil {
		traced.Notes = append(slices.Clip(traced.Notes), "no lines for its allocations: "+err.Error())
		return traced, nil
	}
	traced.heap = heap
	source := func(file string) string {
		if s.Baseline {
			return ""
		}
		text, _ := files.ReadText(filepath.Join(program.Root(), file))
		return string(text)
	}
	for _, l := range linesOf(heap, memory.LeakSample, source) {
		traced.leaks = append(traced.leaks, store.Leak{File: l.File, Line: l.Line, Function: l.Function, Source: l.Source, Bytes: l.Now})
	}
	if m.spec.Heap {
		traced.lines = lineAmounts(heap, metric.Names(traced.Amounts), source)
		traced.Notes = slices.Concat(traced.Notes, heap.Notes)
	}
	if wanted && m.spec.Profiles != NoCases {
		traced.profile, err = m.saveProfile(ctx, s, ".heap", heap.Profile)
	}
	return traced, err
}

// linesOf charges one sample type of a heap profile to the project's lines. It is nil if the profile lacks that type.
func linesOf(heap *memory.Heap, sample string, source func(string) string) []explain.Line {
	nothing := explain.Side{Profile: &pprof.Profile{SampleType: heap.Profile.SampleType}, Calls: heap.Calls}
	result, err := explain.Explain(explain.Input{Was: nothing, Now: heapSide(heap), Event: sample, Source: source})
	switch {
	case err != nil:
		return nil
	case len(result.Lines) == 0 && result.Now > 0:
		return []explain.Line{{Now: result.Now}}
	}
	return result.Lines
}

func heapSide(heap *memory.Heap) explain.Side {
	return explain.Side{Profile: heap.Profile, Calls: heap.Calls}
}

// lineAmounts returns each line with its part of the named amounts, by the size of the first.
func lineAmounts(heap *memory.Heap, names []string, source func(string) string) (lines []store.LineAmounts) {
	index := map[string]int{}
	for _, name := range names {
		for _, l := range linesOf(heap, metric.Of(name).Sample, source) {
			place := format.Place(l.File, l.Line)
			if _, seen := index[place]; !seen {
				index[place] = len(lines)
				lines = append(lines, store.LineAmounts{File: l.File, Line: l.Line, Function: l.Function, Source: l.Source, Amounts: map[string]float64{}})
			}
			lines[index[place]].Amounts[name] = l.Now
		}
	}
	return lines
}

// explainAmounts returns the comparisons, with lines for each amount that moved, and a note on each new leak.
func (m *measurement) explainAmounts(ctx context.Context, comparisons []store.Comparison, outcomes []Outcome) []store.Comparison {
	comparisons = slices.Clone(comparisons)
	byName := map[backend.Name]Outcome{}
	for _, o := range outcomes {
		byName[o.Now.Target.Name()] = o
	}
	edits := map[[2]*backend.Backend]explain.Input{}
	for i, c := range comparisons {
		o := byName[backend.Name{Backend: c.Backend, Key: c.Key}]
		if o.Was == nil || o.Was.Memory.heap == nil || o.Now.Memory.heap == nil {
			continue
		}
		builds := [2]*backend.Backend{o.Was.Target.Backend, o.Now.Target.Backend}
		if _, known := edits[builds]; !known {
			edits[builds] = m.edits(ctx, builds[0], builds[1])
		}
		in := edits[builds]
		in.Was, in.Now = heapSide(o.Was.Memory.heap), heapSide(o.Now.Memory.heap)
		comparisons[i] = withAmountEvidence(withAmountLines(c, in), in, m.measuredText(ctx, &o.Now))
		if len(comparisons[i].AmountLines) > 0 {
			comparisons[i].Notes = append(comparisons[i].Notes, o.Now.Memory.heap.Notes...)
		}
	}
	return comparisons
}

func withAmountLines(c store.Comparison, in explain.Input) store.Comparison {
	explained := func(sample string) *explain.Result {
		in.Event = sample
		// A profile lacks the sample type of an amount that it cannot place.
		result, _ := explain.Explain(in)
		return cmp.Or(result, &explain.Result{})
	}
	c.AmountLines, c.Notes = map[string][]store.LineChange{}, slices.Clip(c.Notes)
	noted := map[string]bool{}
	for _, name := range c.MovedAmounts() {
		result := explained(metric.Of(name).Sample)
		if lines := result.Fill(store.Comparison{}).Lines; len(lines) > 0 {
			c.AmountLines[name] = lines
		}
		// The line that allocates may be in a helper, under the line that was edited.
		for _, l := range result.Edits {
			if place := format.Place(l.File, l.Line); !l.Removed && !noted[place] {
				noted[place] = true
				c.Notes = append(c.Notes, fmt.Sprintf("%s %s under the edited line %s: %s", format.Signed(l.Now-l.Was), metric.Of(name).Label, place, l.Source))
			}
		}
	}
	leaks := explained(memory.LeakSample)
	for _, l := range leaks.Lines {
		if l.Now > l.Was && leaks.Now > leaks.Was {
			c.Notes = append(c.Notes, format.Leak(store.Leak{File: l.File, Line: l.Line, Source: l.Source, Bytes: l.Now}))
		}
	}
	return c
}

package job

import (
	"cmp"
	"slices"

	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/store"
)

// entry returns the side as a case of the run document.
func (s *Side) entry(withFunctions bool) store.Case {
	c := NewCase(s.Target)
	if s.Err != nil {
		c.Error = s.Err.Error()
		return c
	}
	c.Calls, c.Counts, c.Isolated, c.First = s.Calls, s.Events, new(s.Isolated), s.First
	c.Notes, c.Profile, c.Spreads, c.PageHeap = s.Notes, s.ProfilePath, s.Spreads, s.PageHeap
	c.Stalls = s.Stalls
	if s.Repeats > 1 {
		c.Exact = new(s.Exact)
	}
	if spread, varied := s.Spreads[c.Event()]; varied {
		c.CountSpread = &spread
	}
	if withFunctions {
		c.Functions = s.Functions()
	}
	if t := s.Timing; t != nil {
		c.K, c.Bytes, c.Allocs, c.Pairs, c.Samples = t.K, t.Bytes, t.Allocs, t.Pairs, slices.Concat(t.Pairs...)
	}
	if s.ClockErr != nil {
		c.Error = "it was counted, but failed on the clock: " + s.ClockErr.Error()
	}
	return c
}

// Functions returns each function's self cost and calls, per call of the
// case, the costliest first. A compiler's clones count for their original.
func (s *Side) Functions() (functions []store.Function) {
	if s.Tree == nil {
		return nil
	}
	index := map[string]int{}
	for _, f := range s.Tree.Functions() {
		name := explain.SourceName(f.Name)
		if _, seen := index[name]; !seen {
			index[name] = len(functions)
			functions = append(functions, store.Function{Name: name})
		}
		functions[index[name]].Self += float64(f.Self[0])
		functions[index[name]].Calls += float64(f.Calls)
	}
	for i := range functions {
		functions[i].Self /= float64(s.Calls)
		functions[i].Calls /= float64(s.Calls)
	}
	slices.SortStableFunc(functions, func(a, b store.Function) int { return cmp.Compare(b.Self, a.Self) })
	return slices.DeleteFunc(functions, func(f store.Function) bool { return f.Self == 0 })
}

// CallCounts returns how often each function of the side's profile was called
// in all, or nil if that is not known.
func (s *Side) CallCounts() map[string]int64 {
	if s.Tree == nil {
		return nil
	}
	counts := map[string]int64{}
	for _, f := range s.Tree.Functions() {
		counts[f.Name] += f.Calls
	}
	return counts
}

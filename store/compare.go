package store

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/metric"
)

// Options say when the clock's verdict is Faster or Slower. The zero value
// stands for DefaultOptions. In any other, a Threshold of 0 means that every
// significant change counts, so use WithDefaults to set Alpha alone.
type Options struct {
	// Alpha is the accepted chance of any false verdict in the whole run.
	Alpha float64
	// Threshold is the fraction by which the slower side must exceed the faster.
	Threshold float64
}

// DefaultOptions returns an Alpha of 0.05 and a Threshold of 2%.
func DefaultOptions() Options { return Options{Alpha: 0.05, Threshold: 0.02} }

// WithDefaults returns the options with the default in each field that is zero.
func (o Options) WithDefaults() Options {
	defaults := DefaultOptions()
	return Options{Alpha: cmp.Or(o.Alpha, defaults.Alpha), Threshold: cmp.Or(o.Threshold, defaults.Threshold)}
}

// Compare sets a run against one saved earlier, whose samples are independent
// of its own. It returns a copy of now with the comparisons, and changes
// neither argument. Baseline cases in either run are left out.
func Compare(saved, now *Run, o Options) *Run {
	r := newComparison(now, o)
	r.Cases, r.Baseline, r.BaselineName = now.Now(), "", ""
	was := saved.Now()
	r.warnOfSaved(saved)
	if saved.Engine != "" && now.Engine != "" && saved.Engine != now.Engine {
		r.warn(warnEngine+"the saved run's are from %s, and these from %s", saved.Engine, now.Engine)
		for i := range was {
			was[i].Counts = nil
		}
	}
	for i := 0; r.OtherMachine && i < len(was); i++ {
		was[i].Counts = withoutTiming(was[i].Counts)
	}
	// Other tools' files name no backend.
	if a, b := saved.BackendNames(), now.BackendNames(); len(a) == 1 && len(b) == 1 && (a[0] == "" || b[0] == "") {
		for i := range was {
			was[i].Backend = b[0]
		}
	}
	was, r.Cases = r.alignNames(was, r.Cases)
	r.match(was, r.Cases, false)
	r.judge()
	return r
}

// CompareSides compares the cases of a run with its own baseline's, those whose
// Side is Was, and returns a copy of the run with the comparisons. Samples are
// paired where both sides have Pairs of the same shape.
func CompareSides(run *Run, o Options) *Run {
	r := newComparison(run, o)
	was := slices.DeleteFunc(slices.Clone(run.Cases), func(c Case) bool { return c.Side != Was })
	now := run.Now()
	if hasBaseline := (&Run{Cases: was}).BackendNames(); len(hasBaseline) > 0 {
		now = slices.DeleteFunc(now, func(c Case) bool { return !slices.Contains(hasBaseline, c.Backend) })
	}
	r.match(was, now, true)
	r.judge()
	return r
}

func newComparison(run *Run, o Options) *Run {
	if o == (Options{}) {
		o = DefaultOptions()
	}
	r := *run
	r.Alpha, r.Threshold = o.WithDefaults().Alpha, o.Threshold
	r.Comparisons, r.OnlyNow, r.OnlySaved, r.OtherMachine, r.OtherIncomplete = nil, nil, nil, false, false
	r.Unmeasured = nil
	r.Warnings = slices.DeleteFunc(slices.Clone(run.Warnings), isComparisonWarning)
	return &r
}

func (r *Run) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

type caseKey struct{ key, backend string }

func (k caseKey) name(withBackend bool) string {
	if withBackend {
		return fmt.Sprintf("%s (%s)", k.key, k.backend)
	}
	return k.key
}

func (r *Run) match(was, now []Case, paired bool) {
	several := len((&Run{Cases: slices.Concat(was, now)}).BackendNames()) > 1
	waiting := make(map[caseKey]*Case, len(was))
	for i := range was {
		waiting[caseKey{was[i].Key(), was[i].Backend}] = &was[i]
	}
	var otherCalls, otherOnce, unlike []string
	for i := range now {
		b := &now[i]
		key := caseKey{b.Key(), b.Backend}
		a, ok := waiting[key]
		if !ok {
			r.OnlyNow = append(r.OnlyNow, key.name(several))
			continue
		}
		delete(waiting, key)
		c := compareCase(a, b, paired)
		if note := otherWindow(a, b); len(c.Counts) > 0 && note != "" {
			otherCalls = append(otherCalls, key.name(several))
			c.Notes = append(c.Notes, note)
		}
		switch {
		case len(c.Counts) > 0 || c.Time != nil || c.Error != "" || len(c.Units) > 0 && a.onlyUnits() && b.onlyUnits():
			r.Comparisons = append(r.Comparisons, c)
		case a.Once != b.Once:
			otherOnce = append(otherOnce, key.name(several))
		default:
			unlike = append(unlike, key.name(several))
		}
	}
	for i := range was {
		if key := (caseKey{was[i].Key(), was[i].Backend}); waiting[key] != nil {
			r.OnlySaved = append(r.OnlySaved, key.name(several))
		}
	}
	r.warnOfCases(otherCalls, warnCalls)
	r.warnOfCases(otherOnce, warnOnce)
	r.warnOfCases(unlike, warnUnlike)
}

func compareCase(was, now *Case, paired bool) Comparison {
	c := Comparison{ID: now.ID, Backend: now.Backend, Labels: now.Labels, Key: now.Key(), Error: now.Error}
	if c.Error == "" && was.Error != "" {
		c.Error = "on the other side: " + was.Error
	}
	exact := isSet(was.Exact, true) && isSet(now.Exact, true)
	for event, a := range was.Counts {
		b, ok := now.Counts[event]
		if !ok {
			continue
		}
		change := CountChange{Was: a, Now: b, Spread: max(was.spread(event), now.spread(event))}
		if event == now.Event() {
			change = withMargin(change, was, now)
		}
		change.Moved = a != b && (exact && change.Spread == 0 || math.Abs(b-a) > max(change.doubt(), metric.Of(event).LeastMove()*min(a, b)))
		if c.Counts == nil {
			c.Counts, c.Exact = map[string]CountChange{}, &exact
		}
		c.Counts[event] = change
	}
	if event := now.Event(); event != "" && event == was.Event() {
		c.Functions = compareFunctions(was, now)
		c.First = compareFirst(was, now, c.Counts[event])
		named, counted := now.Named-was.Named, now.Counts[event]-was.Counts[event]
		if was.Named > 0 && now.Named > 0 && c.Moved() && math.Abs(named-counted) > math.Abs(counted)/100 {
			c.Notes = append(c.Notes, fmt.Sprintf("the rows add up to %+.0f and not %+.0f: they are from a run that names Python's functions, in which calls cost more", named, counted))
		}
	}
	if c.Moved() && (isSet(was.Isolated, false) && !was.Independent || isSet(now.Isolated, false) && !now.Independent) {
		c.Notes = append(c.Notes, "one side shared its process with earlier cases, which can move a count; count it with --isolate")
	}
	c.compareAmounts(was, now)
	c.Units = compareUnits(was, now)
	if was.Once == now.Once {
		c.Time = compareTimes(was, now, paired)
	}
	return c
}

func isSet(flag *bool, to bool) bool { return flag != nil && *flag == to }

func (c *Case) spread(event string) float64 {
	if spread, ok := c.Spreads[event]; ok || c.CountSpread == nil || event != c.Event() {
		return spread
	}
	return *c.CountSpread
}

func compareFunctions(was, now *Case) []FunctionChange {
	if len(was.Functions) == 0 || len(now.Functions) == 0 || (was.Named > 0) != (now.Named > 0) {
		return nil
	}
	a, hiddenWas := functionsByName(was)
	b, hiddenNow := functionsByName(now)
	all := maps.Clone(a)
	maps.Copy(all, b)
	var changes []FunctionChange
	for name, f := range all {
		before, inWas := a[name]
		after, inNow := b[name]
		change := FunctionChange{Name: name, Was: before.Self, Now: after.Self, File: f.File, Line: f.Line}
		hidden := 0.0
		if !inWas {
			hidden = hiddenWas
		} else if !inNow {
			hidden = hiddenNow
		}
		switch {
		case math.Abs(after.Self-before.Self) <= max(hidden, 1e-6):
			continue
		case hidden > 0:
			change.Note = fmt.Sprintf("one side does not list it, and may have had up to %.0f there", math.Ceil(hidden))
		case (before.Calls > 0 || !inWas) && (after.Calls > 0 || !inNow):
			change.CallsWas, change.CallsNow = &before.Calls, &after.Calls
		}
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(x, y FunctionChange) int {
		return cmp.Or(cmp.Compare(math.Abs(y.Now-y.Was), math.Abs(x.Now-x.Was)), cmp.Compare(x.Name, y.Name))
	})
	return changes
}

// functionsByName also returns the most that a function missing from the list
// can cost, since a document may hold only the costliest.
func functionsByName(c *Case) (byName map[string]Function, hidden float64) {
	byName = map[string]Function{}
	rest, least := cmp.Or(c.Named, c.Counts[c.Event()]), math.Inf(1)
	for _, f := range c.Functions {
		rest, least = rest-f.Self, min(least, f.Self)
		f.Self += byName[f.Name].Self
		f.Calls += byName[f.Name].Calls
		byName[f.Name] = f
	}
	if rest < 0.5+c.spread(c.Event()) {
		return byName, 0
	}
	return byName, min(rest, least)
}

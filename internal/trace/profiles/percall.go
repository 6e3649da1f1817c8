package profiles

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// PerCallSuffix ends the name of a sample type that is another one divided by the number of calls.
const PerCallSuffix = "/call"

// leastRounded is the least total per call that may be rounded. The error of
// any one stack is below 1, and so below a hundredth of that.
const leastRounded = 100

// WithPerCall returns p with a sample type per call after its own, if p says how
// many calls it holds. A type gets none if whole numbers, which are all that
// pprof has, would distort it. The result shares p's tables.
func WithPerCall(p *profile.Profile) *profile.Profile {
	out := &profile.Profile{
		SampleType: slices.Clone(p.SampleType), DefaultSampleType: p.SampleType[DefaultEvent(p)].Type,
		DropFrames: p.DropFrames, KeepFrames: p.KeepFrames, DocURL: p.DocURL,
		Mapping: p.Mapping, Location: p.Location, Function: p.Function, Comments: slices.Clone(p.Comments),
		TimeNanos: p.TimeNanos, DurationNanos: p.DurationNanos, PeriodType: p.PeriodType, Period: p.Period,
	}
	for _, s := range p.Sample {
		out.Sample = append(out.Sample, &profile.Sample{Location: s.Location, Value: slices.Clone(s.Value), Label: s.Label, NumLabel: s.NumLabel, NumUnit: s.NumUnit})
	}
	calls := OriginOf(p).Calls
	if calls == 0 || slices.ContainsFunc(p.SampleType, isPerCall) {
		return out
	}
	places := placesOf(out.Sample)
	for event, kind := range p.SampleType {
		if divides(places, event, int64(calls)) {
			out.SampleType = append(out.SampleType, &profile.ValueType{Type: kind.Type + PerCallSuffix, Unit: kind.Unit})
			divide(places, event, float64(calls))
		}
	}
	return out
}

// dropPerCall removes what WithPerCall added. Those figures are rounded, and so are only for viewers.
func dropPerCall(p *profile.Profile) {
	first := slices.IndexFunc(p.SampleType, isPerCall)
	// Another tool's profile may have such names for types of its own.
	if first <= 0 || OriginOf(p).Calls == 0 {
		return
	}
	p.SampleType = p.SampleType[:first]
	p.DefaultSampleType = strings.TrimSuffix(p.DefaultSampleType, PerCallSuffix)
	for _, s := range p.Sample {
		s.Value = s.Value[:first]
	}
}

func isPerCall(kind *profile.ValueType) bool { return strings.HasSuffix(kind.Type, PerCallSuffix) }

// A place holds the samples of one line under one stack of functions. Calls that
// all do the same work give it a whole cost per call, though its samples may not have one.
type place struct {
	base, now []*profile.Sample // base holds the negated side of a difference
	inner     map[placeKey]*place
}

// A placeKey names a function, or a line of the function that it is under.
type placeKey struct {
	name string
	line int64
}

// placesOf orders the places so that all those under one stack lie together.
func placesOf(samples []*profile.Sample) (places []*place) {
	root := &place{}
	for _, s := range samples {
		at, leaf := root, placeKey{}
		for _, location := range slices.Backward(s.Location) {
			for _, line := range slices.Backward(location.Line) {
				at, leaf = at.under(placeKey{line.Function.Name, -1}), placeKey{line.Function.Filename, line.Line}
			}
		}
		at = at.under(leaf)
		if s.DiffBaseSample() {
			at.base = append(at.base, s)
		} else {
			at.now = append(at.now, s)
		}
	}
	var visit func(*place)
	visit = func(at *place) {
		if len(at.base)+len(at.now) > 0 {
			places = append(places, at)
		}
		for _, key := range slices.SortedFunc(maps.Keys(at.inner), comparePlaces) {
			visit(at.inner[key])
		}
	}
	visit(root)
	return places
}

func comparePlaces(a, b placeKey) int {
	return cmp.Or(cmp.Compare(a.line, b.line), strings.Compare(a.name, b.name))
}

func (p *place) under(key placeKey) *place {
	if p.inner == nil {
		p.inner = map[placeKey]*place{}
	}
	if p.inner[key] == nil {
		p.inner[key] = &place{}
	}
	return p.inner[key]
}

func total(samples []*profile.Sample, event int) (sum int64) {
	for _, s := range samples {
		sum += s.Value[event]
	}
	return sum
}

// divides reports whether an event can be given per call in whole numbers.
func divides(places []*place, event int, calls int64) bool {
	var was, now int64
	whole := true
	for _, p := range places {
		before, after := -total(p.base, event), total(p.now, event)
		was, now = was+before, now+after
		whole = whole && before%calls == 0 && after%calls == 0
	}
	return whole || max(was, now) >= leastRounded*calls
}

// divide appends an event's value per call to each sample. Each rounding error
// is carried to the next place, so that sums stay right. It is the change that is
// rounded, and not today's side, so that what did not change still cancels.
func divide(places []*place, event int, calls float64) {
	var was, change rounder
	for _, p := range places {
		before, after := -total(p.base, event), total(p.now, event)
		var moved, old int64
		if after != before {
			moved = change.next(float64(after-before) / calls)
		}
		if before != 0 {
			old = was.next(float64(before) / calls)
		}
		// Today's side cannot be below zero, nor have a cost where it has no samples.
		if before != 0 && (after == 0 || old+moved < 0) {
			was.carried += float64(old + moved)
			old = -moved
		}
		share(p.base, event, -old)
		share(p.now, event, old+moved)
	}
}

// A rounder rounds a series so that its running sum is never far off.
type rounder struct{ carried float64 }

func (r *rounder) next(value float64) int64 {
	rounded := math.Floor(value + r.carried + 0.5)
	r.carried += value - rounded
	return int64(rounded)
}

// share appends to each sample its part of an amount, by its value of an event.
func share(samples []*profile.Sample, event int, amount int64) {
	var parts rounder
	sum := float64(cmp.Or(total(samples, event), 1))
	for _, s := range samples {
		s.Value = append(s.Value, parts.next(float64(amount)*float64(s.Value[event])/sum))
	}
}

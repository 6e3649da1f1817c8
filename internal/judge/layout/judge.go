package layout

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Pair is both sides of a case, counted in one way.
type Pair struct{ Was, Now Parts }

// Evidence is what has been counted of a case that moved.
type Evidence struct {
	Built Pair   // as users build and run it
	Blind []Pair // at least FewestVariations
	Heaps []Pair // in other states of the real allocator, if a verdict asked for those
	// Allowed is the rise, in instructions, that the gate lets pass. The
	// verdict need be no finer than it takes to tell that from no change.
	Allowed float64
}

const (
	// FewestVariations is how many it takes to believe a difference that is the same
	// in all. Even a count that flips like a coin then repeats its move once in 256 times.
	FewestVariations = 4
	// MostVariations bounds the time spent on a case whose difference varies.
	MostVariations = 64
	// confidence is that of an interval. It is high, since a suite has many cases and each gets several looks.
	confidence = 0.999
)

// A Verdict divides a move, in instructions per call.
type Verdict struct {
	Change float64           // the part that survives
	Layout float64           // the rest
	Causes map[Cause]float64 // of Layout
	// Lo and Hi bound the change, if the variations disagree. Otherwise they equal it.
	Lo, Hi float64
	// Estimated says that Change is not an exact count.
	Estimated bool
	// Open says that the change may lie on either side of the allowed rise.
	Open bool

	// Variations is how many blind ones should be counted before the verdict is used.
	Variations int
	// WantsHeaps says that counts in other states of the allocator would make it surer.
	WantsHeaps bool
}

// Only reports whether the whole move is layout.
func (v Verdict) Only() bool { return v.Change == 0 && !v.Open }

// Judge decides what survives of a move.
func Judge(e Evidence) Verdict {
	var v Verdict
	families := map[Cause]float64{} // the change's share of each
	var differences []float64
	for _, pair := range e.Blind {
		differences = append(differences, pair.Now.rest()-pair.Was.rest())
	}
	var priced, leeway float64
	for _, u := range e.uses() {
		if !u.steady {
			// The work itself depends on seeds or addresses, so it is as uncertain as the own cost.
			for i, more := range u.more {
				differences[i] += u.rate() * more
			}
			families[u.family] += u.rate() * stat.Mean(u.more, nil)
			continue
		}
		cost, estimated := u.price(e.Heaps)
		priced += cost
		families[u.family] += cost
		if estimated {
			leeway += math.Abs(cost) / 2
			v.Estimated = true
		}
		v.WantsHeaps = v.WantsHeaps || len(e.Heaps) == 0 && u.doubtful(e.Allowed)
	}

	s := newSample(differences, priced)
	v.Lo, v.Hi = s.interval(confidence)
	v.Estimated = v.Estimated || s.deviation > 0
	v.Variations, v.Open = s.needed(e.Allowed), s.open(e.Allowed)
	if v.Lo > 0 || v.Hi < 0 {
		v.Change = s.mean
	}

	// A move that the estimate cannot tell from the change stands as it was counted.
	moved := e.Built.Now.total() - e.Built.Was.total()
	near := moved >= v.Lo-leeway && moved <= v.Hi+leeway && (moved > e.Allowed) == (v.Change > e.Allowed) && moved*v.Change > 0
	if near || equal(moved, v.Change) {
		v.Change = moved
		return v
	}
	v.Layout, v.Causes = moved-v.Change, e.causes(families, moved-v.Change)
	return v
}

func (p Parts) total() float64 { return p.rest() + p.Spent(Tables) }

// causes divides the layout's part. What no family accounts for is in the program's own code.
func (e Evidence) causes(changed map[Cause]float64, layout float64) map[Cause]float64 {
	causes := map[Cause]float64{}
	for _, family := range []Cause{Heap, Strings, Tables} {
		// Routines that could not be replaced were taken at face value.
		unreplaced := family != Tables && e.Blind[0].Now.Spent(family) >= e.Built.Now.Spent(family)/2 && e.Blind[0].Now.Spent(family) > 0
		if part := e.Built.Now.Spent(family) - e.Built.Was.Spent(family); !unreplaced && !equal(part, 0) && !equal(part, changed[family]) {
			causes[family] = part - changed[family]
			layout -= causes[family]
		}
	}
	if !equal(layout, 0) {
		causes[Data] = layout
	}
	return causes
}

// A sample is the change as several variations gave it.
type sample struct {
	n               int
	mean, deviation float64
}

func newSample(differences []float64, shift float64) sample {
	mean, deviation := stat.MeanStdDev(differences, nil)
	s := sample{len(differences), mean + shift, deviation}
	if equal(s.deviation, 0) {
		s.deviation = 0
	}
	if equal(s.mean, 0) {
		s.mean = 0
	}
	return s
}

func (s sample) interval(confidence float64) (lo, hi float64) {
	t := distuv.StudentsT{Sigma: 1, Nu: float64(s.n - 1)}.Quantile((1 + confidence) / 2)
	half := t * s.deviation / math.Sqrt(float64(s.n))
	return s.mean - half, s.mean + half
}

// settled reports whether more variations could change neither the gate's answer nor the finding.
func (s sample) settled(allowed float64) bool {
	lo, hi := s.interval(confidence)
	return s.deviation == 0 || lo > allowed || hi < 0 || hi <= allowed && lo >= -allowed
}

// open reports whether the gate cannot be answered. A rise must be sure before it
// can fail. Once it is, less is asked of its size, or a true rise of twice the
// limit would often pass.
func (s sample) open(allowed float64) bool {
	const sizeConfidence = 0.9
	lo, hi := s.interval(confidence)
	if s.deviation == 0 || hi <= allowed {
		return false
	}
	least, most := s.interval(sizeConfidence)
	return lo <= 0 || least <= allowed && most > allowed
}

// needed doubles the variations until the sample is settled, or plainly never will be.
func (s sample) needed(allowed float64) int {
	if s.settled(allowed) || s.n >= MostVariations {
		return s.n
	}
	// The last look could at best show a change as large as this one may be.
	_, likely := s.interval(0.7)
	_, finest := sample{MostVariations, 0, s.deviation}.interval(confidence)
	if s.n > FewestVariations && finest > max(likely, 2*allowed) {
		return s.n
	}
	return min(2*s.n, MostVariations)
}

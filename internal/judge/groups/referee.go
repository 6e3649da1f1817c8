package groups

import (
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/store"
)

// ControlVariants is how many identical variants make a control group.
const ControlVariants = 3

// emptyMargin is how near the empty call's time counts as no more than it.
const emptyMargin = 1.1

// A Timed is one variant's samples, in ns per call, by process.
type Timed struct {
	ID        string
	K         int
	ByProcess [][]float64
}

func timingsOf(variants []Timed) (all []*timings) {
	for _, v := range variants {
		all = append(all, &timings{v.ID, v.K, v.ByProcess})
	}
	return all
}

// NoiseFloor is the largest significant difference between the variants of a control group.
func NoiseFloor(control []Timed, alpha float64) float64 {
	return noiseFloor(rank(timingsOf(control)), alpha)
}

// A Referee ranks the timed groups of one backend.
type Referee struct {
	Backend          string
	Options          store.Options
	Floor            float64 // from NoiseFloor
	JIT, Interpreted bool
}

// Rank ranks a group, and names its winner or says why there is none. empty
// holds the samples of an empty call, if that is a measure for these calls, and
// failed says that some variants have no samples.
func (r Referee) Rank(name string, variants []Timed, empty []float64, failed bool) (g store.Group, warnings []string) {
	timed := timingsOf(variants)
	g = store.Group{Name: name, Backend: r.Backend, NoiseFloor: new(r.Floor), Variants: rank(timed)}
	why := "there is only one variant"
	if len(timed) > 1 {
		why = objection(timed, g.Variants, r.Floor, r.Options)
	}
	if len(empty) > 0 {
		cost := stats.Median(empty)
		warnings = r.flagRemoved(g.Variants, cost)
		if why == "" && r.optimised() && g.Variants[0].Notes != nil {
			why = "the fastest may do no work"
		}
		if cost > *g.Variants[0].Median/20 {
			g.Notes = append(g.Notes, fmt.Sprintf("Times include the loop and the call itself: an empty call takes %.3g ns.", cost))
		}
	}
	if why == "" {
		g.Winner = g.Variants[0].ID
	} else {
		g.Notes = slices.Insert(g.Notes, 0, "No winner: "+why+".")
	}
	if note := unsteady(g.Variants); note != "" {
		g.Notes = append(g.Notes, note)
	}
	if failed {
		g.Notes = append(g.Notes, failedNote)
	}
	return g, warnings
}

// optimised reports whether something may have removed a variant's work.
func (r Referee) optimised() bool { return r.JIT || !r.Interpreted }

// flagRemoved notes the variants that cost no more than the empty call, and returns a warning of them.
func (r Referee) flagRemoved(variants []store.Variant, empty float64) []string {
	var ids []string
	for i := range variants {
		if v := &variants[i]; *v.Median <= empty*emptyMargin {
			v.Notes = append(v.Notes, "no more than the empty call")
			ids = append(ids, v.ID)
		}
	}
	if ids == nil {
		return nil
	}
	cause := "too little to tell from the loop"
	if r.JIT {
		cause = "the JIT has probably removed the work"
	} else if r.optimised() {
		cause = "the compiler has probably removed the work"
	}
	return []string{fmt.Sprintf("%s (%s): costs no more than the empty call; %s", strings.Join(ids, ", "), r.Backend, cause)}
}

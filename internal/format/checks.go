package format

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/attrib/attrib/store"
)

// An Outcome is how a case fared on all its backends together.
type Outcome int

// A case counts once, under the last of these that any backend gave it.
const (
	NotAsked Outcome = iota
	Unchecked
	Agreeing
	Broken
	Disagreeing
)

func outcomeOf(c *store.Case) Outcome {
	switch {
	case Disagrees(c):
		return Disagreeing
	case c.Error != "":
		return Broken
	case c.Check == nil:
		return NotAsked
	case c.Check.Status == store.Agrees:
		return Agreeing
	}
	return Unchecked
}

// Outcomes returns each case's outcome, by key.
func Outcomes(cases []store.Case) map[string]Outcome {
	outcomes := map[string]Outcome{}
	for i := range cases {
		key := cases[i].Key()
		outcomes[key] = max(outcomes[key], outcomeOf(&cases[i]))
	}
	return outcomes
}

// CountOutcomes returns how many cases have each outcome.
func CountOutcomes(outcomes map[string]Outcome) (counts [Disagreeing + 1]int) {
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	return counts
}

// Disagrees reports whether the backends' results for a case differ.
func Disagrees(c *store.Case) bool { return c.Check != nil && c.Check.Status == store.Disagrees }

// Dissents reports whether a backend's result is in doubt, so that its cost enters no ratio.
func Dissents(c *store.Case) bool { return Disagrees(c) && !c.Check.Majority }

// Radii are the ratios of one backend's radii to another's.
type Radii struct {
	Name   string             // as in "mine / arb"
	Ratios map[string]float64 // by the case's key
}

// RadiusRatios turns the ratios that a run holds the way of its time ratios:
// the first backend that gave a result, over the other.
func RadiusRatios(cases []store.Case) (all []Radii) {
	first := map[string]string{}
	for i := range cases {
		c := &cases[i]
		if c.Check == nil || c.Check.Status == store.Unchecked {
			continue
		}
		subject, known := first[c.Key()]
		if !known {
			first[c.Key()] = c.Backend
		}
		if !known || c.Check.RadiusRatio == nil || *c.Check.RadiusRatio <= 0 {
			continue
		}
		name := subject + " / " + c.Backend
		at := slices.IndexFunc(all, func(r Radii) bool { return r.Name == name })
		if at < 0 {
			at = len(all)
			all = append(all, Radii{name, map[string]float64{}})
		}
		all[at].Ratios[c.Key()] = 1 / *c.Check.RadiusRatio
	}
	return all
}

// Method says in sentences how a report's times were taken.
func Method(run *store.Run, cases []store.Case) (lines []string) {
	ranked := func(c store.Case) bool { return c.Group != "" && len(run.Groups) > 0 }
	timed := slices.DeleteFunc(slices.Clone(cases), func(c store.Case) bool { return len(c.Samples) == 0 || ranked(c) })
	if len(timed) == 0 {
		return nil
	}
	var sizes []int
	for _, c := range timed {
		sizes = append(sizes, len(c.Samples))
	}
	samples := Plural(slices.Max(sizes), "sample")
	if least := slices.Min(sizes); least < slices.Max(sizes) {
		samples = fmt.Sprintf("%d to %s", least, samples)
	}
	switch {
	case timed[0].Once:
		return []string{"Each time is the median of " + samples + ". Each sample is one cold call in a fresh process."}
	case run.Sampling != nil:
		lines = append(lines, fmt.Sprintf("Each time is the median of %s. A sample repeats the call for a target of %g ms or more.", samples, run.Sampling.Target/1e6))
	}
	var plain []string
	for _, backend := range (&store.Run{Backends: run.Backends, Cases: timed}).BackendNames() {
		var empties []float64
		for _, c := range timed {
			if c.Backend == backend && c.Empty != nil {
				empties = append(empties, *c.Empty)
			}
		}
		name := cmp.Or(backend, "the backend")
		if len(empties) == 0 {
			plain = append(plain, name)
			continue
		}
		span := slices.Compact([]string{Time(slices.Min(empties)), Time(slices.Max(empties))})
		lines = append(lines, fmt.Sprintf("The time of an empty call is subtracted from the times of %s: %s.", name, strings.Join(span, " to ")))
	}
	if len(plain) > 0 && run.Sampling != nil {
		lines = append(lines, "No empty call is subtracted from the times of "+strings.Join(plain, ", ")+".")
	}
	return lines
}

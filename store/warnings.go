package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A run that is compared again, or merged, must lose the warnings that came
// from comparing it before. A document holds its warnings as plain text, so
// these beginnings are their tags. They are part of the format: never reword one.
const (
	warnFact       = "the runs differ in "
	warnMachine    = "the runs are from different machines, so no verdict of the clock is to be believed"
	warnIncomplete = "the saved run is incomplete"
	warnEarlier    = "of the saved run: "
	warnEngine     = "counts are not compared: "
	warnCalls      = "counted over another number of calls than before, which moves any count that is not the same for every call"
	warnOnce       = "not compared, since only one side was timed with --once"
	warnUnlike     = "not compared, since the two sides have no measurement in common"
	warnUnpaired   = "the sides were timed apart, which can mistake a difference between two processes for a change; --baseline times them in pairs"
	warnLayout     = "code layout was not varied, and it alone can make a case faster or slower"
	warnFew        = "too few samples for a verdict"
	warnZero       = "no verdict is possible on a time of zero or less; take more calls per sample"
)

func isComparisonWarning(warning string) bool {
	return slices.ContainsFunc([]string{
		warnFact, warnMachine, warnIncomplete, warnEarlier, warnEngine, warnCalls, warnOnce, warnUnlike, warnUnpaired, warnLayout, warnFew, warnZero,
	}, func(start string) bool { return strings.HasPrefix(warning, start) })
}

func (r *Run) warnOfCases(names []string, warning string) {
	if len(names) == 1 {
		r.warn("%s: %s", warning, names[0])
	} else if len(names) > 1 {
		r.warn("%s: %s and %d more", warning, names[0], len(names)-1)
	}
}

func (r *Run) warnOfClock(times []*TimeChange) {
	r.Warnings = orNil(slices.DeleteFunc(r.Warnings, func(w string) bool { return strings.HasPrefix(w, warnFew) || strings.HasPrefix(w, warnLayout) }))
	for _, t := range times {
		if t.Design == Unpaired {
			r.warn(warnUnpaired)
		}
		if t.Change == nil {
			r.warn(warnZero)
		}
		if t.Needed > 0 {
			unit := map[Design]string{Unpaired: "samples on each side", OnePair: "rounds", Pairs: "pairs"}[t.Design]
			r.warn("%s: %d %s would do", warnFew, t.Needed, unit)
		}
	}
	r.warnOfLayout()
}

func (r *Run) warnOfSaved(saved *Run) {
	if !sameMachine(saved, r) {
		r.OtherMachine = true
		r.warn(warnMachine)
	}
	r.OtherIncomplete = saved.Incomplete
	if saved.Incomplete {
		r.warn(warnIncomplete)
	}
	// What put the saved run in doubt, such as a busy machine, puts the comparison in doubt.
	said := map[string]bool{}
	for _, warning := range r.Warnings {
		said[warning] = true
	}
	earlier := slices.DeleteFunc(slices.Clone(saved.Warnings), func(w string) bool { return said[w] || isComparisonWarning(w) })
	const most = 3
	for _, warning := range earlier[:min(most, len(earlier))] {
		r.warn("%s%s", warnEarlier, warning)
	}
	if len(earlier) > most {
		r.warn("%sit has %d more warnings", warnEarlier, len(earlier)-most)
	}
	for _, difference := range differingFacts(saved.Header, r.Header) {
		r.warn("%s%s", warnFact, difference)
	}
}

// A fact matters if it lies under one of these keys, unless it only says which
// code was measured: that is meant to differ.
var (
	factsThatMatter = []string{
		"arch", "build", "compiler", "core_type", "cores", "cpu", "data", "env", "features", "goarch", "goos", "governor",
		"libc", "runtime", "valgrind", "valgrind_options", "workers",
	}
	factsOfIdentity = []string{"commit", "dirty", "hash", "path"}
)

// differingFacts describes each fact that both headers give, differently, and that matters.
func differingFacts(was, now map[string]any) []string {
	a, b := flatFacts(was), flatFacts(now)
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(a)) {
		path := strings.Split(name, ".")
		matters := slices.ContainsFunc(path, func(key string) bool { return slices.Contains(factsThatMatter, key) })
		if value, ok := b[name]; ok && value != a[name] && matters && !slices.Contains(factsOfIdentity, path[len(path)-1]) {
			differences = append(differences, fmt.Sprintf("%s: %s, then %s", name, a[name], value))
		}
	}
	return differences
}

// flatFacts goes through JSON, so that a header just made and one read from a
// file look alike.
func flatFacts(header map[string]any) map[string]string {
	var tree any
	if data, err := json.Marshal(header); err != nil || json.Unmarshal(data, &tree) != nil {
		return nil
	}
	facts := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if object, ok := value.(map[string]any); ok {
			for key, inner := range object {
				walk(strings.TrimPrefix(path+"."+key, "."), inner)
			}
		} else if value != nil {
			facts[path] = fmt.Sprintf("%q", fmt.Sprint(value))
		}
	}
	walk("", tree)
	// A run that names no options for Valgrind had none.
	if facts["valgrind"] != "" && facts["valgrind_options"] == "" {
		facts["valgrind_options"] = "none"
	}
	return facts
}

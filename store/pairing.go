package store

import (
	"maps"
	"slices"
)

// configValues returns the values that the cases give each key. A case without
// a key that others have gives it "".
func configValues(cases []Case) map[string]map[string]bool {
	values := map[string]map[string]bool{}
	for i := range cases {
		for key := range cases[i].Config {
			values[key] = map[string]bool{}
		}
	}
	for key, seen := range values {
		for i := range cases {
			seen[cases[i].Config[key]] = true
		}
	}
	return values
}

// alignNames returns copies of two runs' cases, named so that the same benchmark
// has the same key in both. Each file was named without knowing the other, and a
// name that was enough in one may have a namesake in the other.
func (r *Run) alignNames(was, now []Case) (alignedWas, alignedNow []Case) {
	all := slices.Concat(respelt(was, now), respelt(now, was))
	valuesWas, valuesNow := configValues(was), configValues(now)
	labelNamesakes(all, func(key string) bool { return overlap(valuesWas[key], valuesNow[key]) })
	r.warnOfConfig(valuesWas, valuesNow)
	return slices.Clip(all[:len(was)]), all[len(was):]
}

// overlap reports whether two runs share a value of a key. If they share none, as
// with "commit", the key tells the runs apart, and not their cases.
func overlap(a, b map[string]bool) bool {
	if a == nil || b == nil {
		return a[""] || b[""]
	}
	for value := range a {
		if b[value] {
			return true
		}
	}
	return false
}

// warnOfConfig leaves out the keys that the header has, and those that are meant to differ.
func (r *Run) warnOfConfig(was, now map[string]map[string]bool) {
	quiet := []string{"goos", "goarch", "cpu", procsKey, "commit", "date", "branch"}
	for _, key := range slices.Sorted(maps.Keys(was)) {
		if now[key] != nil && !overlap(was[key], now[key]) && !slices.Contains(quiet, key) {
			r.warn("%s%s: %q, then %q", warnFact, key, slices.Sorted(maps.Keys(was[key]))[0], slices.Sorted(maps.Keys(now[key]))[0])
		}
	}
}

// respelt returns a copy of the cases, with the ids that the other run has for them:
// with the -N that only one file could cut off, or with the package in front, as --go has it.
func respelt(cases, other []Case) []Case {
	// An id that lost its own -N is no longer the whole name.
	whole := map[string]bool{}
	for i := range other {
		whole[other[i].ID] = other[i].Config[procsKey] == ""
	}
	cases = slices.Clone(cases)
	for i := range cases {
		c := &cases[i]
		withProcs, withPackage := c.ID+"-"+c.Config[procsKey], c.Config["pkg"]+".Benchmark"+c.ID
		switch {
		case c.Config[procsKey] != "" && whole[withProcs]:
			c.ID = withProcs
		case c.Config["pkg"] != "" && whole[withPackage]:
			c.ID = withPackage
			c.Labels = maps.Clone(c.Labels)
			delete(c.Labels, "pkg")
			c.Config = nil
		}
	}
	return cases
}

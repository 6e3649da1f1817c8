package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// MostCalls is the largest number of calls that a count can be asked for.
const MostCalls = 1_000_000_000

// CallsOf returns the number of calls that [calls] sets for a case. The longest pattern that matches wins.
func (s *Suite) CallsOf(id string) (calls int, set bool) {
	patterns := slices.SortedFunc(maps.Keys(s.Calls), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, pattern := range patterns {
		if Matcher(pattern)(id) {
			return int(s.Calls[pattern].(int64)), true
		}
	}
	return 0, false
}

func (s *Suite) validateCalls() error {
	for pattern, value := range s.Calls {
		if _, nested := value.(map[string]any); nested {
			return fmt.Errorf("[calls] %s: put a pattern that holds a dot in quotes", pattern)
		}
		if n, whole := value.(int64); !whole || n < 1 || n > MostCalls {
			return fmt.Errorf("[calls] %q: give a whole number from 1 to %d, without quotes", pattern, MostCalls)
		}
	}
	return nil
}

// Unmatched describes each pattern of [limits] and [calls] that matches none of the cases.
func (s *Suite) Unmatched(cases []Case) (warnings []string) {
	var ids []string
	for _, c := range cases {
		ids = append(ids, c.ID)
	}
	check := func(table string, entries map[string]any) {
		for _, pattern := range slices.Sorted(maps.Keys(entries)) {
			if len(ids) > 0 && !slices.ContainsFunc(ids, Matcher(pattern)) {
				warnings = append(warnings, fmt.Sprintf("[%s] %q matches no case, so it has no effect. The nearest is %s", table, pattern, Nearest(pattern, ids, 1)[0]))
			}
		}
	}
	check("limits", s.RawLimits)
	check("calls", s.Calls)
	return warnings
}

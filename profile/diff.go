package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/profiles"
)

// Diff returns now minus was, as pprof's -diff_base does: the samples of was
// are negated and labelled pprof::base, so that percentages are of its total.
// The result has the sample types that both have. Functions are matched by name
// and file. Neither argument is changed.
func Diff(was, now *pprof.Profile) (*pprof.Profile, error) {
	wasEvents, nowEvents := profiles.Events(was), profiles.Events(now)
	if !slices.ContainsFunc(nowEvents, func(name string) bool { return slices.Contains(wasEvents, name) }) {
		return nil, fmt.Errorf("the profiles have no event in common: one has %s, the other %s",
			strings.Join(wasEvents, " "), strings.Join(nowEvents, " "))
	}
	was, now = was.Copy(), now.Copy()
	if err := pprof.CompatibilizeSampleTypes([]*pprof.Profile{now, was}); err != nil {
		return nil, fmt.Errorf("the profiles cannot be compared: %w", err)
	}
	// Profile.Scale goes through float64, which rounds large counts.
	for _, s := range was.Sample {
		for i := range s.Value {
			s.Value[i] = -s.Value[i]
		}
		labels := map[string][]string{"pprof::base": {"true"}}
		maps.Copy(labels, s.Label)
		s.Label = labels
	}
	// The two builds have different code at the same addresses.
	for _, location := range slices.Concat(was.Location, now.Location) {
		if len(location.Line) > 0 {
			location.Address = 0
		}
	}
	// A merge insists on equal period types, which a difference has no use for.
	if now.PeriodType == nil {
		now.PeriodType = &pprof.ValueType{}
	}
	was.PeriodType = now.PeriodType
	diff, err := pprof.Merge([]*pprof.Profile{now, was})
	if err != nil {
		return nil, fmt.Errorf("the profiles cannot be compared: %w", err)
	}
	return diff, nil
}

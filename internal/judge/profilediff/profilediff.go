// Package profilediff compares two profiles of which nothing else is known.
package profilediff

import (
	"cmp"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/profile"
	"github.com/attrib/attrib/store"
)

// Compare returns a run with one comparison, called name, of the profiles'
// totals and functions in one event. It saves their difference under outDir.
func Compare(name string, was, now *pprof.Profile, event, outDir string) (*store.Run, error) {
	event = cmp.Or(event, now.SampleType[profiles.DefaultEvent(now)].Type)
	in := explain.Input{Was: explain.Side{Profile: was}, Now: explain.Side{Profile: now}, Event: event}
	result, err := explain.Explain(in)
	if err != nil {
		return nil, err
	}
	c := store.Comparison{
		ID: name, Key: name, Finding: store.Unchanged,
		Counts: map[string]store.CountChange{event: {Was: result.Was, Now: result.Now, Moved: result.Was != result.Now}},
	}
	c = result.Fill(c)
	if c.Moved() {
		c.Finding = store.CountOnly
		c.Notes = append(c.Notes, "these are totals of one profile a side, so their noise is not known")
	}
	if len(c.Lines) > 0 {
		for _, comment := range slices.Concat(profiles.Remarks(was), profiles.Remarks(now)) {
			if !slices.Contains(c.Notes, comment) {
				c.Notes = append(c.Notes, comment)
			}
		}
	}
	if len(c.Functions) > 0 {
		if c.Profile, err = saveDifference(result, in, name, outDir); err != nil {
			return nil, err
		}
	}
	return &store.Run{
		Cases:       []store.Case{{ID: name, Counts: map[string]float64{event: result.Now}}},
		Comparisons: []store.Comparison{c},
	}, nil
}

func saveDifference(result *explain.Result, in explain.Input, name, outDir string) (string, error) {
	difference, err := profile.Diff(result.Align(in))
	if err != nil {
		return "", err
	}
	difference.DefaultSampleType = in.Event
	return profiles.Save(outDir, name+".diff", difference)
}

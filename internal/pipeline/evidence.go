package pipeline

import (
	"context"
	"maps"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/judge/explain"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/trace/excerpt"
	"github.com/attrib/attrib/internal/trace/flame"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/profile"
	"github.com/attrib/attrib/store"
)

// saveProfile writes a profile of a side, with its costs per call and the text of its sources.
func (m *measurement) saveProfile(ctx context.Context, s *Side, suffix string, p *pprof.Profile) (string, error) {
	p = profiles.WithPerCall(p)
	if err := profiles.KeepSources(m.spec.OutDir, p, m.measuredText(ctx, s)); err != nil {
		return "", err
	}
	return profiles.Save(m.spec.OutDir, m.stem(s)+suffix, p)
}

// withDifference returns a comparison with the stacks and the source of an
// explanation, and with its differential profile if profiles are wanted.
func (m *measurement) withDifference(ctx context.Context, c store.Comparison, result *explain.Result, in explain.Input, now *Side) (store.Comparison, error) {
	c = withExcerpts(c, result.Edits, in.Lines, m.measuredText(ctx, now))
	difference, err := profile.Diff(result.Align(in))
	if err != nil {
		return c, err
	}
	c = withStacks(c, result.Event, result.Event, difference, in.Now.Calls)
	if m.spec.Profiles == NoCases {
		return c, nil
	}
	// The baseline is scaled to today's number of calls, so its own comments no longer hold.
	against := format.Against(&store.Run{Baseline: m.paired.Other.ID, BaselineName: m.paired.Other.Name})
	difference.Comments = append(profiles.Remarks(in.Now.Profile), profiles.AgainstPrefix+against)
	path, err := m.saveProfile(ctx, now, ".diff", difference)
	if err == nil {
		c.Profile = path
	}
	return c, err
}

// withAmountEvidence returns a comparison with the stacks and the source of each amount that has lines.
func withAmountEvidence(c store.Comparison, in explain.Input, text func(file string) string) store.Comparison {
	for _, name := range metric.Names(c.AmountLines) {
		in.Event = metric.Of(name).Sample
		result, err := explain.Explain(in)
		if err != nil {
			continue
		}
		c = withExcerpts(c, result.Edits, in.Lines, text)
		if difference, err := profile.Diff(result.Align(in)); err == nil {
			c = withStacks(c, name, in.Event, difference, in.Now.Calls)
		}
	}
	return c
}

// withStacks returns a comparison with the call tree of one metric, which is a sample type of the difference.
func withStacks(c store.Comparison, name, sampleType string, difference *pprof.Profile, calls int) store.Comparison {
	frames := flame.Frames(difference, sampleType, calls)
	if frames == nil {
		return c
	}
	stacks := map[string][]store.Frame{name: frames}
	maps.Copy(stacks, c.Stacks)
	c.Stacks = stacks
	return c
}

// withExcerpts returns a comparison with the source around all its lines, and
// around the edited lines that call them.
func withExcerpts(c store.Comparison, edits []explain.Line, lines explain.LineMap, text func(file string) string) store.Comparison {
	wanted := map[string][]int{}
	for _, l := range slices.Concat(c.Lines, slices.Concat(slices.Collect(maps.Values(c.AmountLines))...)) {
		if !l.Removed {
			wanted[l.File] = append(wanted[l.File], l.Line)
		}
	}
	for _, l := range edits {
		if !l.Removed {
			wanted[l.File] = append(wanted[l.File], l.Line)
		}
	}
	// An earlier step may have found other edits.
	for _, e := range c.Excerpts {
		wanted[e.File] = append(wanted[e.File], e.Edited...)
	}
	c.Excerpts = excerpt.Around(wanted, text, func(file string, line int) bool { return lines != nil && lines.Edited(file, line) })
	return c
}

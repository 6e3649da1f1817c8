package viewer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/trace/profiles"
)

// A Subject is a profile that is ready to be served, with what its pages say of it.
type Subject struct {
	// Warnings name the sources that are not what was measured.
	Warnings []string

	profile *profile.Profile
	title   string
	figures map[string]string // the totals in words, by sample type; under "" those of the default
}

// NewSubject prepares p, which was read from path. It changes p's functions.
// against names the other side of a difference, if p's comments do not.
func NewSubject(p *profile.Profile, path, against string, sources *profiles.Sources) *Subject {
	origin := profiles.OriginOf(p)
	s := &Subject{profile: profiles.WithPerCall(p), title: cmp.Or(origin.Case, path), figures: map[string]string{}}
	p = s.profile
	difference := slices.ContainsFunc(p.Sample, (*profile.Sample).DiffBaseSample)
	if against = cmp.Or(against, origin.Against); difference || against != "" {
		s.title += " against " + cmp.Or(against, "its baseline")
		difference = true
	}
	if perCall := p.DefaultSampleType + profiles.PerCallSuffix; slices.Contains(profiles.Events(p), perCall) {
		p.DefaultSampleType = perCall
	}
	for i, kind := range p.SampleType {
		s.figures[kind.Type] = totals(p, i, difference) + " " + unit(kind, origin.Calls)
	}
	s.figures[""] = s.figures[p.DefaultSampleType]
	s.locate(sources.Measured(p, path))
	return s
}

// totals words the sum of one sample type, as in "9,903 → 3,308 (-66.6%)".
func totals(p *profile.Profile, event int, difference bool) string {
	var was, now int64
	for _, sample := range p.Sample {
		if sample.DiffBaseSample() {
			was -= sample.Value[event]
		} else {
			now += sample.Value[event]
		}
	}
	if !difference {
		return humanize.Comma(now)
	}
	text := humanize.Comma(was) + " → " + humanize.Comma(now)
	if was == 0 {
		return text
	}
	percent := 100 * float64(now-was) / float64(was)
	if percent != 0 && percent > -0.1 && percent < 0.1 {
		return text + fmt.Sprintf(" (%+.1g%%)", percent)
	}
	return text + fmt.Sprintf(" (%+.1f%%)", percent)
}

// unit says what a sample type's figures are, as in "instructions per call".
func unit(kind *profile.ValueType, calls int) string {
	name, perCall := strings.CutSuffix(kind.Type, profiles.PerCallSuffix)
	label := metric.Of(name).Label
	if kind.Unit != "count" && kind.Unit != "" {
		label = kind.Unit + " of " + label
	}
	switch {
	case perCall:
		return label + " per call"
	case calls > 0:
		return label + " over " + humanize.Comma(int64(calls)) + " calls"
	}
	return label + " in all"
}

var warnings = map[profiles.Currency]string{
	profiles.Kept:     "the source is shown as it was measured, and has changed or moved since: ",
	profiles.Lost:     "the source differs from what was measured, so its text is not shown: ",
	profiles.Doubtful: "the source is newer than the profile, so its text may differ from what was measured: ",
}

// locate points functions at their sources on this machine.
func (s *Subject) locate(found map[string]profiles.Source) {
	for _, f := range s.profile.Function {
		switch source := found[f.Filename]; {
		case source.Currency == profiles.Lost:
			// pprof would find today's file under the old name.
			f.Filename += " (changed since)"
		case source.Path != "":
			f.Filename = source.Path
		}
	}
	names := map[profiles.Currency][]string{}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		names[found[name].Currency] = append(names[found[name].Currency], name)
	}
	for _, currency := range slices.Sorted(maps.Keys(warnings)) {
		const most = 5
		list := names[currency]
		if len(list) > most {
			list = append(list[:most:most], fmt.Sprintf("and %d more", len(list)-most))
		}
		if len(list) > 0 {
			s.Warnings = append(s.Warnings, warnings[currency]+strings.Join(list, ", "))
		}
	}
}

package annotate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/assembly"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// An Assembly is the instructions of a file's costliest functions.
type Assembly struct {
	Name        string
	Origin      profiles.Origin // If it has calls, the listings' costs are per call.
	Event, Unit string
	Total       int64
	Listings    []assembly.Listing
	Omitted     int
	Warnings    []string
}

// Disassemble lists functions until they hold the threshold of the first event
// that is to be shown. With Files, it lists only functions that have lines there.
func Disassemble(in *profiles.Input, opts Options) (*Assembly, error) {
	p, err := in.Addressed()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(p.Sample, (*profile.Sample).DiffBaseSample) {
		return nil, fmt.Errorf("%s is a difference, which has no instructions of its own.\nFor both sides' code: attrib case ID --baseline COMMIT --asm", in.Name)
	}
	event := profiles.DefaultEvent(p)
	if len(opts.Show) > 1 {
		return nil, errors.New("--asm shows one event, so give --show only one")
	}
	if len(opts.Show) == 1 {
		if event, err = profiles.EventIndex(profiles.Events(p), strings.TrimSpace(opts.Show[0])); err != nil {
			return nil, fmt.Errorf("--show: %w", err)
		}
	}
	if !slices.ContainsFunc(p.Location, func(l *profile.Location) bool { return l.Address != 0 }) {
		return nil, fmt.Errorf("%s has no addresses, or the binaries that it names are gone.\n"+
			"--asm takes a profile from attrib case or record, or a Callgrind file made with --dump-instr=yes", in.Name)
	}
	a := &Assembly{Name: in.Name, Origin: profiles.OriginOf(p), Event: p.SampleType[event].Type, Unit: p.SampleType[event].Unit, Warnings: profiles.Warnings(p)}
	side := assembly.Side{Program: assembly.Read(p, event, &symbols.Cache{}), Calls: a.Origin.Calls}
	sources := profiles.SourcesOf(in.Name, opts.Include)
	measured := sources.Measured(p, in.Name)
	text := func(file string, line int) string { return sources.Line(measured[file].Path, line) }
	chosen := side.Hottest(opts.Threshold / 100)
	a.Total, a.Omitted = side.Total, len(side.Functions)-len(chosen)
	for _, f := range chosen {
		if len(opts.Files) == 0 || slices.ContainsFunc(opts.Files, f.HasLinesIn) {
			a.Listings = append(a.Listings, side.List(f, assembly.Sources{Text: text}))
		}
	}
	if len(a.Listings) == 0 && len(opts.Files) > 0 {
		return nil, fmt.Errorf("none of the costliest functions has a line in %s.\n--threshold=100 looks at all", strings.Join(opts.Files, " or "))
	}
	return a, nil
}

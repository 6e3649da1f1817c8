package memory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// The columns of a heap profile that Go writes.
const (
	goObjects = 0
	goBytes   = 1
	goLive    = 3
)

// traceGo has Go's runtime record every allocation, and takes the calls' part
// from its profiles before and after n calls, and after 2n more.
func traceGo(ctx context.Context, request Request, opts calltree.Options) (*Heap, error) {
	b := request.Target.Backend
	if b.Facts["heap"] != true {
		return nil, errors.New("this copy of the Go kit cannot say where a case allocates; `attrib kit go` writes one that can")
	}
	n := max(request.Calls, b.Loop.Fewest)
	profiles, reported, err := goProfiles(ctx, request, n)
	if err != nil {
		return nil, err
	}
	stacks := map[stack][]*profile.Location{}
	var totals [3]map[stack]cost
	for i, p := range profiles {
		totals[i] = goCosts(p, b.Loop.Root, stacks)
	}
	// part returns what n calls add to a total. Where each command has a set-up, n calls are taken from 2n.
	part := func(of func(cost) int64, prepares bool) func(stack) int64 {
		return func(s stack) int64 {
			first, second := of(totals[1][s])-of(totals[0][s]), of(totals[2][s])-of(totals[1][s])
			if prepares {
				return max(0, second-first)
			}
			return first
		}
	}
	leak := func(s stack) int64 {
		if first, second := totals[1][s].kept-totals[0][s].kept, totals[2][s].kept-totals[1][s].kept; first > 0 && second > first {
			return (first + second) / 3
		}
		return 0
	}
	columns := []column{
		{metric.Of(allocs).Sample, part(func(c cost) int64 { return c.allocs }, b.Loop.Prepares)},
		{metric.Of(size).Sample, part(func(c cost) int64 { return c.bytes }, b.Loop.Prepares)},
		{LeakSample, leak},
	}
	p := newBuilder(columns, opts).Tables()
	var objects int64
	for _, s := range slices.Sorted(maps.Keys(stacks)) {
		if values := valuesOf(columns, s); values != nil {
			p.Sample = append(p.Sample, &profile.Sample{Location: stacks[s], Value: values})
			objects += values[0]
		}
	}
	p.Comments = comments(request.Target, n)
	return &Heap{Profile: withOwnTables(p, opts.Path), Calls: n, Notes: goNotes(float64(objects)/float64(n), reported)}, nil
}

// goProfiles returns the three profiles, and the allocations per call that the worker reported meanwhile.
func goProfiles(ctx context.Context, request Request, n int) (profiles [3]*profile.Profile, reported float64, err error) {
	c := request.Target.Case
	s, err := request.Target.Backend.Start(ctx, []suite.Case{c}, backend.Placement{})
	if err != nil {
		return profiles, 0, err
	}
	defer s.Kill()
	dir, err := proc.Scratch()
	if err != nil {
		return profiles, 0, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "heap")
	// The first profile turns the recording on.
	if err := s.Heap(path); err != nil {
		return profiles, 0, err
	}
	for i, calls := range []int{max(request.WarmUp, s.Backend().Loop.Fewest), n, 2 * n} {
		answer, err := s.More(c, calls)
		if err == nil {
			err = s.Heap(path)
		}
		if err != nil {
			return profiles, 0, err
		}
		data, err := os.ReadFile(path)
		if err == nil {
			profiles[i], err = profile.ParseData(data)
		}
		if err != nil {
			return profiles, 0, err
		}
		reported = answer.Amounts(calls)[allocs]
	}
	return profiles, reported, nil
}

// goCosts sums a profile's samples by the part of their stacks that is the calls', and enters those parts in stacks.
func goCosts(p *profile.Profile, root string, stacks map[stack][]*profile.Location) map[stack]cost {
	costs := map[stack]cost{}
	for _, sample := range p.Sample {
		own := goCallFrames(sample.Location, root)
		if own == nil || len(sample.Value) <= goLive {
			continue
		}
		var key []byte
		for _, location := range own {
			key = native.AppendUint64(key, location.Address)
		}
		c := costs[stack(key)]
		c.allocs += sample.Value[goObjects]
		c.bytes += sample.Value[goBytes]
		c.kept += sample.Value[goLive]
		costs[stack(key)], stacks[stack(key)] = c, own
	}
	return costs
}

// goHarness lists the functions under which only a worker's own code allocates, unless the root lies between.
var goHarness = []string{"main.main", "runtime.main", "testing.tRunner", "testing.(*B).Run", "testing.(*B).run1.func1", "testing.(*B).launch"}

// goCallFrames returns a stack as far as the root, or all of another goroutine's,
// or nil if it is the worker's or the runtime's own.
func goCallFrames(locations []*profile.Location, root string) []*profile.Location {
	onlyRuntime := true
	for i, location := range locations {
		for _, line := range location.Line {
			name := line.Function.Name
			switch {
			case name == root && !onlyRuntime:
				return locations[:i+1]
			case name == root || slices.Contains(goHarness, name):
				return nil
			}
			onlyRuntime = onlyRuntime && strings.HasPrefix(name, "runtime.")
		}
	}
	if onlyRuntime {
		return nil
	}
	return locations
}

// withOwnTables returns a profile whose samples point into other profiles as one that stands alone, with its paths mapped.
func withOwnTables(p *profile.Profile, mapPath func(string) string) *profile.Profile {
	mapping := &profile.Mapping{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}
	p.Mapping = []*profile.Mapping{mapping}
	functions, locations := map[[2]string]*profile.Function{}, map[uint64]*profile.Location{}
	function := func(f *profile.Function) *profile.Function {
		key := [2]string{f.Name, f.Filename}
		if functions[key] == nil {
			functions[key] = &profile.Function{ID: uint64(len(p.Function) + 1), Name: f.Name, Filename: mapPath(f.Filename)}
			p.Function = append(p.Function, functions[key])
		}
		return functions[key]
	}
	for _, sample := range p.Sample {
		sample.Location = slices.Clone(sample.Location)
		for i, foreign := range sample.Location {
			if locations[foreign.Address] == nil {
				own := &profile.Location{ID: uint64(len(p.Location) + 1), Mapping: mapping}
				for _, line := range foreign.Line {
					own.Line = append(own.Line, profile.Line{Function: function(line.Function), Line: line.Line})
				}
				locations[foreign.Address], p.Location = own, append(p.Location, own)
			}
			sample.Location[i] = locations[foreign.Address]
		}
	}
	return p
}

// goNotes says why the lines do not add up to the allocations that the worker reports, if they do not.
func goNotes(placed, reported float64) []string {
	const sum = "the lines add up to %.4g allocations of %.4g, "
	switch {
	case math.Abs(placed-reported) <= 0.01*reported:
		return nil
	case placed < reported:
		return []string{fmt.Sprintf(sum+"since Go packs objects under 16 bytes together, and charges each block to the line that began it", placed, reported)}
	case placed >= reported+1:
		return []string{fmt.Sprintf(sum+"since they include what is allocated while the timer is stopped", placed, reported)}
	}
	return nil
}

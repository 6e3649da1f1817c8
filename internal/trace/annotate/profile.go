package annotate

import (
	"fmt"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/profiles"
)

// A tally adds a sample to a sum once, however often recursion repeats the frame.
type tally struct {
	sum  []int64
	last int
}

func (t *tally) add(sample int, values []int64) {
	if t.last != sample+1 {
		t.last = sample + 1
		add(t.sum, values)
	}
}

type profileFrame struct {
	function  *Function
	inclusive *tally
	line      *sourceLine // nil if unknown
}

func fromProfile(name string, p *profile.Profile) *Costs {
	c := &Costs{Name: name, Events: profiles.Events(p), Default: profiles.DefaultEvent(p), files: map[string]sourceFile{}}
	c.Totals, c.Estimated = c.zeros(), slices.Contains(p.Comments, profiles.EstimatedNote)
	for _, t := range p.SampleType {
		c.Units = append(c.Units, t.Unit)
	}
	c.Warnings, c.Origin, c.profile = profiles.Warnings(p), profiles.OriginOf(p), p
	frames := c.frames(p)
	index := callIndex{c, map[callKey]*Call{}}
	type step struct {
		from profileFrame
		to   *Function
	}
	steps, tallies := map[step][]*tally{}, map[*Call]*tally{}
	for n, s := range p.Sample {
		add(c.Totals, s.Value)
		if s.DiffBaseSample() {
			if c.Base == nil {
				c.Base = c.zeros()
			}
			for e, v := range s.Value {
				c.Base[e] -= v
			}
		}
		var callee *Function
		for _, location := range s.Location {
			for _, frame := range frames[location] {
				frame.inclusive.add(n, s.Value)
				if callee == nil {
					add(frame.function.Self, s.Value)
					if frame.line != nil {
						add(frame.line.self, s.Value)
					}
					callee = frame.function
					continue
				}
				sums, ok := steps[step{frame, callee}]
				if !ok {
					calls := []*Call{index.between(frame.function, callee)}
					if frame.line != nil {
						calls = append(calls, index.from(frame.line, callee))
					}
					for _, call := range calls {
						if tallies[call] == nil {
							tallies[call] = &tally{sum: call.Costs}
						}
						sums = append(sums, tallies[call])
					}
					steps[step{frame, callee}], c.HasCalls = sums, true
				}
				for _, sum := range sums {
					sum.add(n, s.Value)
				}
				callee = frame.function
			}
		}
	}
	c.findHomes(p)
	return c
}

// frames returns the frames of each location. Functions go by name, as in pprof.
func (c *Costs) frames(p *profile.Profile) map[*profile.Location][]profileFrame {
	byName := map[string]profileFrame{}
	frames := make(map[*profile.Location][]profileFrame, len(p.Location))
	for _, location := range p.Location {
		lines := location.Line
		if len(lines) == 0 {
			lines = []profile.Line{{Function: &profile.Function{Name: fmt.Sprintf("%#x", location.Address)}}}
		}
		for _, line := range lines {
			frame, ok := byName[line.Function.Name]
			if !ok {
				f := &Function{Name: line.Function.Name, Self: c.zeros(), Inclusive: c.zeros()}
				if location.Mapping != nil {
					f.Object = location.Mapping.File
				}
				frame = profileFrame{function: f, inclusive: &tally{sum: f.Inclusive}}
				byName[f.Name], c.Functions = frame, append(c.Functions, f)
			}
			if file := line.Function.Filename; file != "" {
				frame.function.holds(file)
				frame.line = c.line(file, int(line.Line))
			}
			frames[location] = append(frames[location], frame)
		}
	}
	return frames
}

// findHomes gives each function the file that has most of its locations.
func (c *Costs) findHomes(p *profile.Profile) {
	counts := map[[2]string]int{}
	for _, location := range p.Location {
		for _, line := range location.Line {
			counts[[2]string{line.Function.Name, line.Function.Filename}]++
		}
	}
	for _, f := range c.Functions {
		for _, file := range f.files {
			if f.File == "" || counts[[2]string{f.Name, file}] > counts[[2]string{f.Name, f.File}] {
				f.File = file
			}
		}
	}
}

func (f *Function) holds(file string) {
	if !slices.Contains(f.files, file) {
		f.files = append(f.files, file)
	}
}

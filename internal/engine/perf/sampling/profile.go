package sampling

import (
	"fmt"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// Unknown stands for code that is in no file, or whose stack perf could not read at all.
const Unknown = "[unknown]"

// Unnamed is the name of the code in an object that no symbol covers.
func Unnamed(object string) string {
	if name := path.Base(object); !strings.HasPrefix(name, "[") {
		// perf names generated code after a file of symbols that it may have.
		if strings.HasPrefix(name, "perf-") && strings.HasSuffix(name, ".map") {
			return Unknown
		}
		return "[" + name + "]"
	}
	return object
}

// A Symbolizer names frames.
type Symbolizer struct {
	object func(path string) *symbols.Object
	maps   map[string]*perfmap.Map // by object; nil for one that is no map
}

// NewSymbolizer returns a Symbolizer that reads objects through a cache.
func NewSymbolizer(cache *symbols.Cache) *Symbolizer {
	return &Symbolizer{cache.Opener(), map[string]*perfmap.Map{}}
}

// Function returns the function that holds a frame, and the frame's address, or 0.
func (s *Symbolizer) Function(f Frame) (name string, address uint64) {
	if function, ok := s.generated(f); ok {
		return function.Name, 0
	}
	object := s.object(f.Object)
	if address, ok := object.Address(f.Offset); ok {
		if frames := object.Resolve(address); len(frames) > 0 && frames[len(frames)-1].Function != "" {
			return frames[len(frames)-1].Function, address
		}
	}
	return Unnamed(f.Object), 0
}

// Mark returns a frame that stands for something other than code, such as calltree.Truncated.
func Mark(name string) Frame { return Frame{Object: name} }

// SamplesType is the sample type that holds the number of samples.
const SamplesType = "samples"

// Profile returns the recording as a profile whose first sample type is its
// event. A stack keeps depth callers at most.
func (r *Recording) Profile(opts calltree.Options, depth int) *profile.Profile {
	b := calltree.NewBuilder([]string{r.Event, SamplesType}, opts)
	p := b.Tables()
	if r.Event == "cpu-clock" {
		p.SampleType[0].Unit, p.PeriodType.Unit = "nanoseconds", "nanoseconds"
	}
	p.Period = max(1, r.Weight()/max(1, r.Samples()))
	l := newLocator(b, opts.Symbols)
	named := l.anyGenerated(r)
	for _, stack := range r.Stacks {
		sample := &profile.Sample{Value: []int64{stack.Weight, stack.Samples}, Location: l.locations(stack.Frames, depth, named)}
		p.Sample = append(p.Sample, sample)
	}
	b.TellApart()
	p.Comments = append([]string{r.Describe()}, r.Warnings()...)
	return p
}

// Describe says what was sampled, as in "2,013 samples of cycles in user mode, none lost".
func (r *Recording) Describe() string {
	lost, why := "none", ""
	if r.Lost > 0 {
		lost = humanize.Comma(r.Lost)
	}
	if r.Event == "cpu-clock" {
		why = " (cycles cannot be sampled here)"
	}
	return fmt.Sprintf("%s samples of %s in user mode%s, %s lost", humanize.Comma(r.Samples()), r.Event, why, lost)
}

// fewSamples leave a share of a half uncertain by a tenth of the whole.
const fewSamples = 100

// Warnings returns what puts the recording's shares in doubt.
func (r *Recording) Warnings() (warnings []string) {
	n := r.Samples()
	if r.Lost > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d samples were lost because perf fell behind, so totals are too low, and shares may be off.\n"+
			"Try again on a quieter machine", r.Lost, r.Lost+n))
	}
	if n < fewSamples {
		warnings = append(warnings, fmt.Sprintf("the profile has only %d samples, so its shares are rough", n))
	}
	var bare int64
	for _, s := range r.Stacks {
		if len(s.Frames) == 0 {
			bare += s.Samples
		}
	}
	if bare*100 > n {
		warnings = append(warnings, fmt.Sprintf("perf could not unwind %d of %d samples, which are under %s.\n"+
			"`perf version --build-options` should have libunwind or libdw-dwarf-unwind on", bare, n, Unknown))
	}
	return warnings
}

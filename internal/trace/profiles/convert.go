package profiles

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/callgrind"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// EstimatedNote is the comment of a profile whose stacks are estimated.
const EstimatedNote = "Stacks are estimated where the file names no callers: each function's cost is shared among its callers by the recorded calls. Self costs are exact."

// A Conversion says what was converted.
type Conversion struct {
	Events    []string
	Totals    []int64
	Files     int
	Parts     int
	HasCalls  bool
	Estimated bool
	Warnings  []string
}

// labels tell the parts of a conversion apart. Zero values are left out.
type labels struct {
	file              string
	part, pid, thread uint64
}

// A converter turns one part at a time into samples, so that its memory
// follows the largest part and not the sum.
type converter struct {
	Conversion
	several    bool // there is more than one file
	label      func(labels)
	sample     func(stack []uint64, values []int64)
	symbols    symbols.Cache
	builder    *calltree.Builder
	first      *callgrind.Part
	firstName  string
	magnitudes []float64
}

// Convert writes the sum of the Callgrind files at paths to w, as a pprof
// profile that is not compressed. The path "-" is stdin.
func Convert(w io.Writer, paths []string, stdin io.Reader) (Conversion, error) {
	e := newEncoder(w)
	c := converter{several: len(paths) > 1, label: e.label, sample: e.sample}
	if err := eachInput(paths, stdin, c.add); err != nil {
		return Conversion{}, err
	}
	return c.Conversion, e.finish(c.tables())
}

func eachInput(paths []string, stdin io.Reader, use func(*Input) error) error {
	for _, path := range paths {
		in, err := Open(path, stdin)
		if err != nil {
			return err
		}
		err = use(in)
		in.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// ConvertWhole is Convert for one input, to a profile in memory.
func ConvertWhole(in *Input) (*profile.Profile, error) {
	var data bytes.Buffer
	e := newEncoder(&data)
	c := converter{label: e.label, sample: e.sample}
	if err := c.add(in); err != nil {
		return nil, err
	}
	if err := e.finish(c.tables()); err != nil {
		return nil, err
	}
	return profile.ParseUncompressed(data.Bytes())
}

func (c *converter) tables() *profile.Profile {
	c.builder.TellApart()
	p := c.builder.Tables()
	if c.Estimated {
		p.Comments = append(p.Comments, EstimatedNote)
	}
	p.Comments = append(p.Comments, c.Warnings...)
	return p
}

// Located adds a file's name to an error in reading it.
func Located(name string, err error) error {
	if syntax, ok := errors.AsType[*callgrind.SyntaxError](err); ok {
		return fmt.Errorf("%s: line %d: %s", name, syntax.Line, syntax.Msg)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// CutShort is the warning about a file that lacks its end.
func CutShort(name string) string {
	return name + " is cut short: it lacks its closing line, so some costs may be missing"
}

func (c *converter) add(in *Input) error {
	if in.IsPprof() {
		return fmt.Errorf("%s: line 1: not a Callgrind file: it looks like a pprof profile already.\nattrib annotate and view take it as it is. To convert it, add --callgrind or --folded", in.Name)
	}
	c.Files++
	r := callgrind.NewReader(in)
	seen := map[labels]bool{}
	err := calltree.ReadParts(r, &c.symbols, func(part *callgrind.Part, t *calltree.Tree, last bool) error {
		if err := c.align(in.Name, part, t); err != nil {
			return err
		}
		if c.several || !last || len(seen) > 0 {
			c.label(labelsOf(in.Name, part, seen))
		}
		c.Parts++
		c.HasCalls = c.HasCalls || slices.ContainsFunc(t.Contexts, func(c *calltree.Context) bool { return len(c.Calls) > 0 || len(c.Stack) > 1 })
		for e, total := range t.Total() {
			c.Totals[e] += total
		}
		c.builder.Samples(t, c.sample)
		return nil
	})
	if err != nil {
		return Located(in.Name, err)
	}
	if r.CutShort() {
		c.Warnings = append(c.Warnings, CutShort(in.Name))
	}
	c.Estimated = c.Estimated || c.builder.Estimated
	return nil
}

func labelsOf(file string, part *callgrind.Part, seen map[labels]bool) labels {
	l := labels{file: file}
	l.part, _ = strconv.ParseUint(part.Number, 10, 63)
	l.pid, _ = strconv.ParseUint(part.PID, 10, 63)
	l.thread, _ = strconv.ParseUint(part.Thread, 10, 63)
	// Xdebug calls every run that it appends part 1.
	if l.part == 0 || seen[l] {
		l.part = uint64(len(seen) + 1)
	}
	seen[l] = true
	return l
}

// SameEvents returns an error unless two parts can be summed. A sum over an
// event that only some recorded would pass for the whole.
func SameEvents(first, next []string, firstName string) error {
	if !slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(slices.Values(next))) {
		return fmt.Errorf("a part has the events %s, but %s began with %s.\nOnly runs with the same events can be summed: take them one at a time",
			strings.Join(next, " "), firstName, strings.Join(first, " "))
	}
	return nil
}

// align gives t the first part's events, in their order, and its derived ones.
func (c *converter) align(name string, part *callgrind.Part, t *calltree.Tree) error {
	if c.first == nil {
		c.first, c.firstName, c.Events = part, name, slices.Clone(part.Events)
		for _, d := range part.Derived {
			c.Events = append(c.Events, d.Name)
		}
		c.Totals, c.magnitudes = make([]int64, len(c.Events)), make([]float64, len(part.Events))
		c.builder = calltree.NewBuilder(c.Events, calltree.Options{Symbols: &c.symbols, Foreign: true})
	}
	if err := SameEvents(c.first.Events, t.Events, c.firstName); err != nil {
		return err
	}
	if !slices.Equal(t.Events, c.first.Events) {
		ordered := calltree.Tree{Events: c.first.Events}
		ordered.Add(t, 1)
		*t = ordered
	}
	for _, context := range t.Contexts {
		for _, cost := range context.Self {
			for e, v := range cost.Values {
				c.magnitudes[e] += math.Abs(float64(v))
			}
		}
	}
	// The reader has checked a single file's own events, to the unit.
	if c.Files > 1 && slices.Max(c.magnitudes) >= math.MaxInt64 {
		return errors.New("the costs add up to 2^63 or more, which is the limit")
	}
	for _, d := range c.first.Derived {
		if err := Fits(d, c.magnitudes); err != nil {
			return err
		}
		t.AddEvent(d.Name, d.Factors)
	}
	return nil
}

// Fits returns an error if a derived event could overflow, given the sums of
// the magnitudes of the recorded ones.
func Fits(d callgrind.Derived, magnitudes []float64) error {
	sum := 0.0
	for e, factor := range d.Factors {
		sum += math.Abs(float64(factor)) * magnitudes[e]
	}
	if sum >= math.MaxInt64 {
		return fmt.Errorf("the derived event %s adds up to 2^63 or more, which is the limit", d.Name)
	}
	return nil
}

// Warnings returns those of a converted profile's comments that put its costs in doubt.
func Warnings(p *profile.Profile) []string {
	return slices.DeleteFunc(slices.Clone(p.Comments), func(comment string) bool { return !strings.HasSuffix(comment, CutShort("")) })
}

package profiles

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// A semicolon separates frames, so Rust's [u8; 4] cannot keep its own.
var foldedName = strings.NewReplacer(";", ",", "\n", " ", "\r", " ")

// A folder sums one event by stacks of function names.
type folder struct {
	sums  map[string]int64
	names map[*profile.Location]string
	key   []byte
}

func (f *folder) add(stack []*profile.Location, value int64) {
	if value == 0 || len(stack) == 0 {
		return
	}
	f.key = f.key[:0]
	for _, location := range slices.Backward(stack) {
		name, ok := f.names[location]
		if !ok {
			for _, line := range slices.Backward(location.Line) {
				name += ";" + foldedName.Replace(line.Function.Name)
			}
			if name == "" {
				name = fmt.Sprintf(";%#x", location.Address)
			}
			f.names[location] = name
		}
		f.key = append(f.key, name...)
	}
	f.sums[string(f.key[1:])] += value
}

// EventIndex finds an event by name.
func EventIndex(events []string, name string) (int, error) {
	if i := slices.Index(events, name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("there is no event %q; the events are %s", name, strings.Join(events, " "))
}

// Events returns the names of a profile's sample types.
func Events(p *profile.Profile) []string {
	var events []string
	for _, t := range p.SampleType {
		events = append(events, t.Type)
	}
	return events
}

// Fold is Convert to the folded stacks that flame graph tools read, for one
// event, by default the first file's default. It also takes pprof profiles.
func Fold(w io.Writer, paths []string, stdin io.Reader, event string) (Conversion, error) {
	f := folder{sums: map[string]int64{}, names: map[*profile.Location]string{}}
	c := converter{label: func(labels) {}}
	var stack []*profile.Location
	c.sample = func(ids []uint64, values []int64) {
		if event == "" {
			event = c.Events[0]
		}
		stack = stack[:0]
		for _, id := range ids {
			stack = append(stack, c.builder.Tables().Location[id-1])
		}
		if i := slices.Index(c.Events, event); i >= 0 {
			f.add(stack, values[i])
		}
	}
	err := eachInput(paths, stdin, func(in *Input) error {
		if !in.IsPprof() {
			if err := c.add(in); err != nil {
				return err
			}
			event = cmp.Or(event, c.Events[0])
			if _, err := EventIndex(c.Events, event); err != nil {
				return Located(in.Name, err)
			}
			return nil
		}
		p, err := in.Profile()
		if err != nil {
			return err
		}
		event = cmp.Or(event, p.SampleType[DefaultEvent(p)].Type)
		i, err := EventIndex(Events(p), event)
		if err != nil {
			return Located(in.Name, err)
		}
		for _, s := range p.Sample {
			f.add(s.Location, s.Value[i])
		}
		c.Files, c.Parts, c.HasCalls = c.Files+1, c.Parts+1, true
		c.Estimated = c.Estimated || slices.Contains(p.Comments, EstimatedNote)
		return nil
	})
	if err != nil {
		return Conversion{}, err
	}
	c.Events, c.Totals = []string{event}, []int64{0}
	out := bufio.NewWriter(w)
	for _, stack := range slices.Sorted(maps.Keys(f.sums)) {
		if sum := f.sums[stack]; sum != 0 {
			fmt.Fprintln(out, stack, sum)
			c.Totals[0] += sum
		}
	}
	return c.Conversion, out.Flush()
}

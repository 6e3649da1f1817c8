package profiles

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// UncountedNote says what a Callgrind file lacks if it was made from a profile.
const UncountedNote = "a profile does not count calls, so each place is given as making one"

// An exported function is a name in an object. Its lines may lie in several files.
type exported struct{ name, object string }

// A position is a line in a function, and the function that it calls, if any.
type position struct {
	in     exported
	file   string
	line   int64
	callee exported
}

// An exporter sums profiles by line and by call.
type exporter struct {
	Conversion
	difference bool
	costs      map[position][]int64
	homes      map[exported]position // where each function is said to start
	remarks    []string
}

// Export writes the sum of profiles or Callgrind files as one Callgrind file.
// Inlined functions become functions of their own. The format has no negative
// costs, so a difference has each event twice: today's, and the baseline's.
func Export(w io.Writer, paths []string, stdin io.Reader) (Conversion, error) {
	e := exporter{costs: map[position][]int64{}, homes: map[exported]position{}}
	var first string
	err := eachInput(paths, stdin, func(in *Input) error {
		p, err := in.Profile()
		if err != nil {
			return err
		}
		if e.Files == 0 {
			e.Events, first = Events(p), in.Name
		}
		if err := SameEvents(e.Events, Events(p), first); err != nil {
			return Located(in.Name, err)
		}
		e.add(p, SourcesOf(in.Name, nil))
		return nil
	})
	if err != nil {
		return Conversion{}, err
	}
	e.settle()
	return e.Conversion, e.write(w)
}

func (e *exporter) add(p *profile.Profile, sources *Sources) {
	e.Files, e.Parts = e.Files+1, e.Parts+1
	e.Estimated = e.Estimated || slices.Contains(p.Comments, EstimatedNote)
	e.Warnings, e.remarks = append(e.Warnings, Warnings(p)...), append(e.remarks, Remarks(p)...)
	frames, events := e.frames(p, sources), Events(p)
	values := make([]int64, 2*len(e.Events))
	seen := map[[2]exported]bool{}
	for _, s := range p.Sample {
		clear(values)
		half, sign := values[:len(e.Events)], int64(1)
		if s.DiffBaseSample() {
			half, sign, e.difference = values[len(e.Events):], -1, true
		}
		for i, event := range e.Events {
			half[i] = sign * s.Value[slices.Index(events, event)]
		}
		var stack []position
		for _, location := range s.Location {
			stack = append(stack, frames[location]...)
		}
		if len(stack) == 0 {
			stack = []position{{}}
		}
		e.charge(stack[0], values)
		// Recursion repeats a call in a stack, but the cost under it is there once.
		clear(seen)
		for i, caller := range stack[1:] {
			caller.callee = stack[i].in
			if pair := [2]exported{caller.in, caller.callee}; !seen[pair] {
				seen[pair], e.HasCalls = true, true
				e.charge(caller, values)
			}
		}
	}
}

// frames returns the positions of each location, innermost first.
func (e *exporter) frames(p *profile.Profile, sources *Sources) map[*profile.Location][]position {
	// KCachegrind does not know the project's root.
	paths := map[string]string{}
	for _, name := range sourceNames(p) {
		paths[name] = name
		if found := sources.Find(name); found != "" {
			paths[name], _ = filepath.Abs(found)
		}
	}
	frames := map[*profile.Location][]position{}
	for _, location := range p.Location {
		lines, object := location.Line, ""
		if len(lines) == 0 {
			lines = []profile.Line{{Function: &profile.Function{Name: fmt.Sprintf("%#x", location.Address)}}}
		}
		if location.Mapping != nil {
			object = location.Mapping.File
		}
		for _, line := range lines {
			at := position{in: exported{line.Function.Name, object}, file: paths[line.Function.Filename], line: max(0, line.Line)}
			frames[location] = append(frames[location], at)
			home, known := e.homes[at.in]
			if !known || home.file == "" || at.file == home.file && at.line > 0 && at.line < home.line {
				e.homes[at.in] = at
			}
		}
	}
	return frames
}

func (e *exporter) charge(at position, values []int64) {
	if e.costs[at] == nil {
		e.costs[at] = make([]int64, len(values))
	}
	for i, v := range values {
		e.costs[at][i] += v
	}
}

// settle names the columns, and finds the totals of what can be written.
func (e *exporter) settle() {
	if e.difference {
		for _, event := range e.Events {
			e.Events = append(e.Events, event+"Was")
		}
	}
	e.Totals = make([]int64, len(e.Events))
	var negative int64
	for at, costs := range e.costs {
		e.costs[at] = costs[:len(e.Events)]
		for i, v := range e.costs[at] {
			costs[i] = max(v, 0)
			if at.callee == (exported{}) {
				e.Totals[i], negative = e.Totals[i]+costs[i], negative+min(v, 0)
			}
		}
	}
	if negative < 0 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("the Callgrind format has no negative costs, so lines that add up to %d are written as 0", negative))
	}
}

var (
	notInEvent = regexp.MustCompile(`\W`)
	oneLine    = strings.NewReplacer("\n", " ", "\r", " ")
)

// A nameTable writes a name in full only the first time. That also protects a name that starts with a bracket.
type nameTable map[string]int

func (t nameTable) ref(name string) string {
	if id, known := t[name]; known {
		return fmt.Sprintf("(%d)", id)
	}
	t[name] = len(t) + 1
	return fmt.Sprintf("(%d) %s", len(t), cmp.Or(strings.TrimSpace(oneLine.Replace(name)), "???"))
}

func comparePositions(a, b position) int {
	return cmp.Or(
		strings.Compare(a.in.object, b.in.object), strings.Compare(a.in.name, b.in.name), strings.Compare(a.file, b.file), cmp.Compare(a.line, b.line),
		strings.Compare(a.callee.object, b.callee.object), strings.Compare(a.callee.name, b.callee.name))
}

func (e *exporter) write(w io.Writer) error {
	out := bufio.NewWriter(w)
	figures := func(values []int64) string { return strings.Trim(fmt.Sprint(values), "[]") }
	fmt.Fprint(out, "# callgrind format\nversion: 1\ncreator: attrib\n")
	for _, remark := range append(e.remarks, UncountedNote) {
		fmt.Fprintf(out, "desc: Note: %s\n", oneLine.Replace(remark))
	}
	fmt.Fprint(out, "positions: line\nevents:")
	for _, event := range e.Events {
		fmt.Fprint(out, " ", notInEvent.ReplaceAllString(event, "_"))
	}
	fmt.Fprintf(out, "\nsummary: %s\n", figures(e.Totals))

	objects, files, functions := nameTable{}, nameTable{}, nameTable{}
	var last position
	for i, at := range slices.SortedFunc(maps.Keys(e.costs), comparePositions) {
		if i == 0 || at.in != last.in {
			last.file = e.homes[at.in].file
			fmt.Fprintf(out, "\nob=%s\nfl=%s\nfn=%s\n", objects.ref(at.in.object), files.ref(last.file), functions.ref(at.in.name))
		}
		if at.file != last.file {
			fmt.Fprintf(out, "fi=%s\n", files.ref(at.file))
		}
		if at.callee != (exported{}) {
			home := e.homes[at.callee]
			if at.callee.object != at.in.object {
				fmt.Fprintf(out, "cob=%s\n", objects.ref(at.callee.object))
			}
			if home.file != at.file {
				fmt.Fprintf(out, "cfi=%s\n", files.ref(home.file))
			}
			fmt.Fprintf(out, "cfn=%s\ncalls=1 %d\n", functions.ref(at.callee.name), home.line)
		}
		fmt.Fprintf(out, "%d %s\n", at.line, figures(e.costs[at]))
		last = at
	}
	fmt.Fprintf(out, "\ntotals: %s\n", figures(e.Totals))
	return out.Flush()
}

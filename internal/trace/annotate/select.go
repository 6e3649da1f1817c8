package annotate

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/trace/profiles"
)

// Options are callgrind_annotate's.
type Options struct {
	Show      []string // events; by default all
	Sort      []string // events, each perhaps with a threshold after a colon
	Threshold float64  // percent
	Inclusive bool
	Auto      bool     // annotate the files of the functions that are listed
	Context   int      // lines around each that has a cost
	Include   []string // folders to look in for sources
	Files     []string // to annotate in any case
}

// A Report is what is to be shown.
type Report struct {
	*Costs
	Inclusive bool
	Columns   []int       // events
	Listed    []*Function // in order, as are their callers and callees
	Omitted   int
	Sources   []Source
	NotFound  []string
}

// A Source is the parts of a file that have costs.
type Source struct {
	Path  string
	Lines []Line  // in order; a gap in numbers is a gap in the listing
	Other []int64 // the cost with no line, or past the end; nil if none
	Kept  bool    // the text is a copy of what was measured, since the file has changed
	Stale bool    // the file is newer than the profile, or too short for it

	tooShort bool
}

// A Line is a line of source. Self is nil if it has no cost.
type Line struct {
	Number int
	Text   string
	Self   []int64
	Calls  []*Call
}

type sortKey struct {
	event     int
	threshold float64 // negative if there is none
}

// Select applies the options.
func (c *Costs) Select(opts Options) (*Report, error) {
	r := &Report{Costs: c, Inclusive: opts.Inclusive}
	for _, name := range opts.Show {
		event, err := profiles.EventIndex(c.Events, strings.TrimSpace(name))
		if err != nil {
			return nil, fmt.Errorf("--show: %w", err)
		}
		r.Columns = append(r.Columns, event)
	}
	if r.Columns == nil {
		r.Columns = []int{c.Default}
		for event := range c.Events {
			if event != c.Default {
				r.Columns = append(r.Columns, event)
			}
		}
	}
	keys, err := r.sortKeys(opts)
	if err != nil {
		return nil, fmt.Errorf("--sort: %w", err)
	}
	r.list(keys)
	return r, r.annotate(opts, keys)
}

func (r *Report) sortKeys(opts Options) ([]sortKey, error) {
	var keys []sortKey
	for _, text := range opts.Sort {
		name, percent, hasThreshold := strings.Cut(strings.TrimSpace(text), ":")
		event, err := profiles.EventIndex(r.Events, name)
		if err != nil {
			return nil, err
		}
		key := sortKey{event, -1}
		if hasThreshold {
			if key.threshold, err = ParsePercent(percent); err != nil {
				return nil, err
			}
		}
		keys = append(keys, key)
	}
	if keys == nil {
		for _, event := range r.Columns {
			keys = append(keys, sortKey{event, -1})
		}
	}
	if keys[0].threshold < 0 {
		keys[0].threshold = opts.Threshold
	}
	return keys, nil
}

// ParsePercent reads a threshold.
func ParsePercent(text string) (float64, error) {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(text), "%"), 64)
	if err != nil || !(percent >= 0 && percent <= 100) {
		return 0, fmt.Errorf("%q is not a percentage from 0 to 100", text)
	}
	return percent, nil
}

func abs(v int64) int64 { return max(v, -v) }

// byCost puts large costs first, whatever their sign.
func byCost(keys []sortKey, a, b []int64) int {
	for _, key := range keys {
		if order := cmp.Compare(abs(b[key.event]), abs(a[key.event])); order != 0 {
			return order
		}
	}
	return 0
}

func sortCalls(keys []sortKey, calls []*Call) {
	slices.SortStableFunc(calls, func(a, b *Call) int { return byCost(keys, a.Costs, b.Costs) })
}

// list takes functions until each threshold is met: by self cost, until they
// hold that share of the whole; by inclusive cost, while each has the rest.
func (r *Report) list(keys []sortKey) {
	cost := func(f *Function) []int64 {
		if r.Inclusive {
			return f.Inclusive
		}
		return f.Self
	}
	all := slices.Clone(r.Functions)
	slices.SortFunc(all, func(a, b *Function) int {
		if order := byCost(keys, cost(a), cost(b)); order != 0 {
			return order
		}
		return cmp.Or(byCost(keys, a.Inclusive, b.Inclusive), strings.Compare(a.Name, b.Name), strings.Compare(a.File, b.File), strings.Compare(a.Object, b.Object))
	})
	n := min(1, len(all))
	for _, key := range keys {
		if key.threshold == 100 {
			n = len(all)
		}
		var whole, covered float64
		for _, f := range all {
			whole += float64(abs(f.Self[key.event]))
		}
		for i, f := range all {
			v := float64(abs(cost(f)[key.event]))
			wanted := covered*100 < key.threshold*whole
			if r.Inclusive {
				wanted = key.threshold >= 0 && v*100 >= (100-key.threshold)*whole
			}
			if covered += v; wanted && v != 0 {
				n = max(n, i+1)
			}
		}
	}
	r.Listed, r.Omitted = all[:n], len(all)-n
	for _, f := range r.Listed {
		sortCalls(keys, f.Callers)
		sortCalls(keys, f.Callees)
	}
}

func (r *Report) annotate(opts Options, keys []sortKey) error {
	sources := profiles.SourcesOf(r.Name, opts.Include)
	measured := map[string]profiles.Source{}
	if r.profile != nil {
		measured = sources.Measured(r.profile, r.Name)
	}
	list := func(name, found string) {
		kept := measured[name].Currency == profiles.Kept
		text := found
		if kept {
			text = measured[name].Path
		}
		s := r.source(name, text, sources.Lines(text), opts.Context, keys)
		s.Path, s.Kept = cmp.Or(found, name), kept
		// A hash of the text knows better than the file's time.
		if known, ok := measured[name]; ok && known.Path == text {
			s.Stale = s.tooShort || known.Currency == profiles.Doubtful
		}
		r.Sources = append(r.Sources, s)
	}
	seen := map[string]bool{}
	for _, path := range opts.Files {
		name := r.nameOf(path, sources)
		if name == "" {
			return fmt.Errorf("%s has no source file %s, or more than one.\nannotate takes one profile, then source files; attrib convert sums several profiles", r.Name, path)
		}
		found := cmp.Or(sources.Find(path), sources.Find(name))
		if found == "" {
			return fmt.Errorf("cannot find the source file %s.\nName its folder with -I", path)
		}
		seen[name] = true
		list(name, found)
	}
	if !opts.Auto {
		return nil
	}
	for _, f := range r.Listed {
		for _, name := range f.files {
			if seen[name] || r.files[name] == nil {
				continue
			}
			seen[name] = true
			if found := sources.Find(name); found != "" || measured[name].Path != "" {
				list(name, found)
			} else {
				r.NotFound = append(r.NotFound, name)
			}
		}
	}
	return nil
}

// nameOf returns the profile's name for a source file that the user named.
func (r *Report) nameOf(path string, sources *profiles.Sources) string {
	if r.files[path] != nil {
		return path
	}
	names := slices.Sorted(maps.Keys(r.files))
	if info, err := os.Stat(sources.Find(path)); err == nil {
		for _, name := range names {
			if other, err := os.Stat(sources.Find(name)); err == nil && os.SameFile(info, other) {
				return name
			}
		}
	}
	// The longest tail of the path that some name ends in, if only one does.
	for tail, more := filepath.ToSlash(filepath.Clean(path)), true; more; _, tail, more = strings.Cut(tail, "/") {
		matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix("/"+name, "/"+tail) })
		if len(matches) == 1 {
			return matches[0]
		}
	}
	return ""
}

func (r *Report) source(name, path string, text []string, context int, keys []sortKey) Source {
	s := Source{Path: path}
	if source, err := os.Stat(path); err == nil {
		profile, err := os.Stat(r.Name)
		s.Stale = err == nil && source.ModTime().After(profile.ModTime())
	}
	lines := r.files[name]
	context = min(context, len(text))
	next := 1
	for _, number := range slices.Sorted(maps.Keys(lines)) {
		line := lines[number]
		if !slices.ContainsFunc(r.Columns, func(e int) bool { return line.self[e] != 0 }) && len(line.calls) == 0 {
			continue
		}
		if number < 1 || number > len(text) {
			if s.Other == nil {
				s.Other = r.zeros()
			}
			add(s.Other, line.self)
			s.tooShort = s.tooShort || number > len(text)
			s.Stale = s.Stale || s.tooShort
			continue
		}
		for next = max(next, number-context); next <= min(number+context, len(text)); next++ {
			shown := Line{Number: next, Text: text[next-1]}
			if line := lines[next]; line != nil {
				sortCalls(keys, line.calls)
				shown.Self, shown.Calls = line.self, line.calls
			}
			s.Lines = append(s.Lines, shown)
		}
	}
	return s
}

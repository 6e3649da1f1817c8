package explain

import (
	"cmp"
	"path"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// Align returns copies of both profiles in which the same code has the same
// function, file, line and object, so that it cancels when one is subtracted
// from the other. The baseline gets today's names and lines, and is scaled to
// today's number of calls; a line that was deleted becomes line 0. Addresses
// are dropped. in is the Input that r explains.
func (r *Result) Align(in Input) (was, now *profile.Profile) {
	was, now = in.Was.Profile.Copy(), in.Now.Profile.Copy()
	if a, b := max(in.Was.Calls, 1), max(in.Now.Calls, 1); a != b {
		was.Scale(float64(b) / float64(a))
	}
	a := aligner{functions: map[[2]string]profile.Function{}, files: map[[2]string]string{}, objects: map[string]string{}}
	a.rewrite(now, nil, nil)
	a.rewrite(was, r.renamed, in.Lines)
	return was.Compact(), now.Compact()
}

// An aligner gives each thing the form in which it first met it.
type aligner struct {
	functions map[[2]string]profile.Function // by name and file
	files     map[[2]string]string           // by function and base name, which hides build folders
	objects   map[string]string              // by base name
}

func (a *aligner) rewrite(p *profile.Profile, renamed map[string]string, lines LineMap) {
	p.Function = nil
	own := map[[2]string]*profile.Function{}
	for _, location := range p.Location {
		object := objectName(location.Mapping)
		location.Address = 0
		if len(location.Line) == 0 {
			location.Line = []profile.Line{{Function: &profile.Function{}}}
		}
		for i := range location.Line {
			entry := &location.Line[i]
			name, file := sourceName(entry.Function, object), entry.Function.Filename
			name = cmp.Or(renamed[name], name)
			if !symbols.InProject(file, object) {
				file = first(a.files, [2]string{name, path.Base(file)}, file)
			} else if lines != nil {
				newFile, newLine, ok := lines.Map(file, int(entry.Line))
				if !ok {
					newLine = 0
				}
				file, entry.Line = newFile, int64(newLine)
			}
			key := [2]string{name, file}
			if own[key] == nil {
				// With no SystemName, pprof leaves the name as it is.
				f := first(a.functions, key, profile.Function{Name: name, Filename: file, StartLine: entry.Function.StartLine})
				f.ID = uint64(len(p.Function) + 1)
				own[key], p.Function = &f, append(p.Function, &f)
			}
			entry.Function, entry.Column = own[key], 0
		}
	}
	for _, m := range p.Mapping {
		m.File = first(a.objects, objectName(m), m.File)
		m.Start, m.Limit, m.Offset, m.BuildID = 0, 0, 0, ""
	}
}

// first returns the first value that was offered for a key.
func first[K comparable, V any](seen map[K]V, key K, offer V) V {
	if _, ok := seen[key]; !ok {
		seen[key] = offer
	}
	return seen[key]
}

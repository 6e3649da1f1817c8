package calltree

import (
	"encoding/binary"
	"path"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// A site is a place in a function, as the file gives it.
type site struct {
	name, object string
	Place
}

// sites holds the locations of one function, so that its name, which may be
// very long, is not hashed for each place.
type sites struct {
	name, object string
	ids          map[Place]uint64
}

type functionKey struct{ name, file, home string }

// locations fills a profile's tables. Places with the same frames become one
// location unless addresses are wanted, which keeps profiles small.
type locations struct {
	Options
	p         *profile.Profile
	sites     map[[2]string]*sites
	byFrames  map[string]uint64
	functions map[functionKey]*profile.Function
	mappings  map[string]*profile.Mapping
	object    func(path string) *symbols.Object
	names     map[string]string
	paths     map[string]string
	// unaddressed holds the functions, by name and object, that have no addresses although others do.
	unaddressed map[[2]string]bool
}

func newLocations(p *profile.Profile, opts Options) *locations {
	return &locations{
		Options: opts, p: p, sites: map[[2]string]*sites{}, byFrames: map[string]uint64{},
		functions: map[functionKey]*profile.Function{}, mappings: map[string]*profile.Mapping{},
		object: opts.Symbols.Opener(), names: map[string]string{}, paths: map[string]string{},
	}
}

func (l *locations) in(name, object string) *sites {
	in := l.sites[[2]string{name, object}]
	if in == nil {
		in = &sites{name, object, map[Place]uint64{}}
		l.sites[[2]string{name, object}] = in
	}
	return in
}

func (l *locations) id(in *sites, at Place) uint64 {
	id, ok := in.ids[at]
	if ok {
		return id
	}
	s := site{in.name, in.object, at}
	mapping := l.mapping(s.object)
	frames, believed := l.frames(s)
	var address uint64
	if believed {
		address = l.address(s, mapping)
	}
	key := binary.AppendUvarint(binary.AppendUvarint(nil, mapping.ID), address)
	var lines []profile.Line
	for _, frame := range frames {
		f := l.function(frame)
		lines = append(lines, profile.Line{Function: f, Line: int64(frame.Line)})
		key = binary.AppendVarint(binary.AppendUvarint(key, f.ID), int64(frame.Line))
	}
	if id, ok = l.byFrames[string(key)]; !ok {
		id = uint64(len(l.p.Location) + 1)
		l.p.Location = append(l.p.Location, &profile.Location{ID: id, Mapping: mapping, Address: address, Line: lines})
		l.byFrames[string(key)] = id
	}
	in.ids[at] = id
	return id
}

// frames also reports whether the object is believed to be the one that ran.
func (l *locations) frames(s site) (frames []symbols.Frame, believed bool) {
	written := symbols.Frame{Function: l.name(s.name), File: s.File, Line: s.Line}
	if s.Address == 0 {
		return []symbols.Frame{written}, false
	}
	object := l.object(s.object)
	found := object.Frames(s.Address)
	if len(found) == 0 {
		return []symbols.Frame{written}, !l.Foreign || l.Addresses && s.Line == 0 && agrees(object, s, symbols.Frame{}, written.Function)
	}
	if l.Foreign && !agrees(object, s, found[0], written.Function) {
		return []symbols.Frame{written}, false
	}
	frames = make([]symbols.Frame, 0, len(found))
	for i, frame := range found {
		// The outermost frame keeps Valgrind's name, by which its callees know it.
		if i == len(found)-1 {
			frame.Function = written.Function
		}
		// Without this, cost would be on no line at all, and often in the wrong file.
		if frame.Declared.Line != 0 && !l.Foreign {
			frame.File, frame.Line = frame.Declared.File, frame.Declared.Line
		}
		if frame.Function != "" {
			frames = append(frames, frame)
		}
	}
	return frames, true
}

// agrees reports whether an object still has at a site what the file says it had.
func agrees(object *symbols.Object, s site, innermost symbols.Frame, function string) bool {
	if s.Line != 0 {
		return s.Line == innermost.Line
	}
	return object.Symbol(s.Address) == function
}

func (l *locations) name(raw string) string {
	name, ok := l.names[raw]
	if !ok {
		switch name = raw; {
		case raw == "":
			name = "???"
		case !l.Foreign || symbols.IsMangled(raw):
			name = symbols.Demangle(raw)
		}
		l.names[raw] = name
	}
	return name
}

func (l *locations) path(raw string) string {
	mapped, ok := l.paths[raw]
	if !ok && raw != "" {
		// A URL, such as PHP's phar://, must keep its slashes.
		if mapped = raw; raw[0] == '/' || raw[0] == '.' || !l.Foreign {
			mapped = path.Clean(raw)
		}
		if l.Path != nil {
			mapped = l.Path(mapped)
		}
		l.paths[raw] = mapped
	}
	return mapped
}

func (l *locations) function(frame symbols.Frame) *profile.Function {
	key := functionKey{frame.Function, l.path(frame.File), l.path(frame.Home)}
	f := l.functions[key]
	if f == nil {
		// Given a SystemName equal to Name, pprof would cut <A as B>::f to ::f.
		f = &profile.Function{ID: uint64(len(l.p.Function) + 1), Name: key.name, Filename: key.file}
		l.p.Function = append(l.p.Function, f)
		l.functions[key] = f
	}
	return f
}

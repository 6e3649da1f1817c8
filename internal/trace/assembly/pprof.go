package assembly

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/google/pprof/driver"
	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// A Tool disassembles a profile's binaries for pprof, with no need of binutils.
type Tool struct {
	profile *profile.Profile
	cache   symbols.Cache
}

// NewTool returns a Tool for the binaries of p.
func NewTool(p *profile.Profile) *Tool { return &Tool{profile: p} }

// Problem says why none of the profile's binaries can be disassembled, or is nil.
func (t *Tool) Problem() error {
	problem := errors.New("this profile has no addresses")
	for _, m := range slices.Backward(t.profile.Mapping) {
		_, err := openBinary(m, &t.cache)
		if err == nil {
			return nil
		}
		if !errors.Is(err, errNoAddresses) {
			problem = err
		}
	}
	return problem
}

func (t *Tool) open(file string) (*openFile, error) {
	i := slices.IndexFunc(t.profile.Mapping, func(m *profile.Mapping) bool { return m.File == file })
	if i < 0 {
		return nil, fmt.Errorf("%s is not in the profile", file)
	}
	b, err := openBinary(t.profile.Mapping[i], &t.cache)
	return &openFile{t.profile, t.profile.Mapping[i], b}, err
}

// Open implements driver.ObjTool.
func (t *Tool) Open(file string, _, _, _ uint64, _ string) (driver.ObjFile, error) {
	f, err := t.open(file)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Disasm implements driver.ObjTool.
func (t *Tool) Disasm(file string, start, end uint64, _ bool) (found []driver.Inst, err error) {
	f, err := t.open(file)
	if err != nil {
		return nil, err
	}
	l := lister{binary: f.binary, end: start}
	for l.end < end && f.binary.object.Code(l.end) != nil {
		l.add(Instruction{Address: l.end})
	}
	for _, in := range l.list {
		inst := driver.Inst{Addr: in.Address, Text: in.Text}
		if in.Callee != "" {
			inst.Text += " " + in.Callee
		}
		if frames := f.binary.object.Frames(in.Address); len(frames) > 0 {
			inst.File, inst.Line = frames[0].File, frames[0].Line
		}
		found = append(found, inst)
	}
	return found, nil
}

// An openFile is a driver.ObjFile.
type openFile struct {
	profile *profile.Profile
	mapping *profile.Mapping
	binary  *binary
}

func (f *openFile) Name() string    { return f.mapping.File }
func (f *openFile) BuildID() string { return f.mapping.BuildID }
func (f *openFile) Close() error    { return nil }

func (f *openFile) ObjAddr(address uint64) (uint64, error) {
	if address < f.mapping.Start || address >= f.mapping.Limit {
		return 0, errors.New("the address is in another object")
	}
	return address - f.binary.shift, nil
}

// SourceLine fails, which makes pprof take the lines that Disasm gives.
func (f *openFile) SourceLine(uint64) ([]driver.Frame, error) { return nil, errors.ErrUnsupported }

// Symbols goes by the profile's names, which are those that the reader has seen.
func (f *openFile) Symbols(pattern *regexp.Regexp, _ uint64) (found []*driver.Sym, _ error) {
	seen := map[uint64]bool{}
	for _, location := range f.profile.Location {
		if location.Mapping != f.mapping || location.Address == 0 || len(location.Line) == 0 {
			continue
		}
		name := location.Line[len(location.Line)-1].Function.Name
		start, end := f.binary.object.Span(location.Address - f.binary.shift)
		if start != 0 && !seen[start] && pattern.MatchString(name) {
			seen[start] = true
			found = append(found, &driver.Sym{Name: []string{name}, File: f.mapping.File, Start: start, End: end - 1})
		}
	}
	return found, nil
}

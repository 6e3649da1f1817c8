package assembly

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"sync"

	"github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/symbols"
)

// A binary is the object of one of a profile's mappings.
type binary struct {
	object   *symbols.Object
	decoder  decoder
	goSyntax bool
	shift    uint64 // from the object's addresses to the profile's
	slots    func() map[uint64]string
}

// openBinary refuses any file but the very build that was measured.
func openBinary(m *profile.Mapping, cache *symbols.Cache) (*binary, error) {
	if m == nil || m.Limit == 0 {
		return nil, errNoAddresses
	}
	object := cache.Open(m.File)
	if object == nil {
		if _, err := os.Stat(m.File); err == nil {
			return nil, fmt.Errorf("%s is no ELF file", m.File)
		}
		return nil, fmt.Errorf("%s is gone; measure again", m.File)
	}
	if m.BuildID != "" && m.BuildID != object.ID() {
		return nil, fmt.Errorf("%s was built again since; measure again", m.File)
	}
	b := &binary{object: object, decoder: decoders[object.Machine()], goSyntax: object.IsGo(), slots: sync.OnceValue(object.Slots)}
	if b.decoder == nil {
		return nil, fmt.Errorf("%s is for %v, and only x86-64 and arm64 are decoded", path.Base(m.File), object.Machine())
	}
	start, _, offset := object.Text()
	b.shift = m.Start - m.Offset + offset - start
	return b, nil
}

func (b *binary) decode(address uint64) decoded {
	return b.decoder(b.object.Code(address), address, b.goSyntax)
}

// callee returns the function that an instruction calls or jumps to the start of, or "".
// A library's function is often reached through a stub.
func (b *binary) callee(d decoded) (name string, stubbed bool) {
	if d.slot != 0 {
		return b.slots()[d.slot], false
	}
	if d.target == 0 {
		return "", false
	}
	if start, _ := b.object.Span(d.target); start == d.target {
		return b.object.Symbol(start), false
	} else if start != 0 {
		return "", false
	}
	// A stub has no symbol, and jumps through a slot.
	stub := b.decode(d.target)
	if stub.op == "ENDBR64" {
		stub = b.decode(d.target + uint64(stub.length))
	}
	return b.slots()[stub.slot], stub.slot != 0
}

// outOfBounds matches what Go, Rust and C++'s at() call when an index is out of bounds.
var outOfBounds = regexp.MustCompile(`^runtime\.panic(Bounds|Index|Slice)|::panic_bounds_check|::slice_\w+_fail|__throw_out_of_range`)

// checksBounds reports whether one way out of a branch is a failed bounds check.
func (b *binary) checksBounds(address uint64, d decoded) bool {
	return d.flow == branches && (b.fails(d.target) || b.fails(address+uint64(d.length)))
}

// fails reports whether the code at an address goes straight to a report of a bad index.
func (b *binary) fails(address uint64) bool {
	// A few instructions load the index, the length and the place.
	for range 12 {
		d := b.decode(address)
		switch d.flow {
		case calls:
			name, _ := b.callee(d)
			return outOfBounds.MatchString(name)
		case jumps:
			address = d.target
		case next:
			address += uint64(d.length)
		default:
			return false
		}
	}
	return false
}

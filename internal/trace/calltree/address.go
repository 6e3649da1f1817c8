package calltree

import "github.com/google/pprof/profile"

// Location returns the location of an address in a function, with the inlined
// frames and paths that a tree's would have. An address of 0 is unknown.
func (b *Builder) Location(function, object string, address uint64) *profile.Location {
	id := b.locations.id(b.locations.in(function, object), Place{Address: address})
	return b.Tables().Location[id-1]
}

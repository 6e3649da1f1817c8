package calltree

import "github.com/google/pprof/profile"

// Location returns the location of an address in a function, with the inlined
// frames and paths that a tree's would have. An address of 0 is unknown.
func (b *Builder) Location(function, object string, address uint64) *profile.Location {
	return b.LocationAt(function, object, Place{Address: address})
}

// LocationAt is Location for a place that may be a line without an address.
func (b *Builder) LocationAt(function, object string, at Place) *profile.Location {
	id := b.locations.id(b.locations.in(function, object), at)
	return b.Tables().Location[id-1]
}

package vary

import (
	"fmt"

	"github.com/attrib/attrib/internal/backend"
)

// A Cause is something that a count should not depend on.
type Cause string

// The causes that can be varied one at a time.
const (
	Environment Cause = "environment" // its size, which moves the stack
	Path        Cause = "path"        // the length of the worker's and the catalog's
	Addresses   Cause = "addresses"   // where the heap and the libraries lie
	Heap        Cause = "heap"        // which blocks are free when the case starts
	Seeds       Cause = "seeds"       // of the runtime's hashes
)

// A Variation is one way to run a worker. The zero Variation is the usual way.
type Variation struct {
	Cause Cause  // empty if several things vary
	Name  string // completes "the count moved …"

	Padding     int  // bytes of environment
	PathPadding int  // bytes of the paths
	Pages       int  // by which the heap and the libraries move
	Heap        int  // if not 0, it selects a state of libc's allocator
	Seed        int  // if not 0, it selects hash seeds, and the addresses that Go's heap and the blind one use
	Blind       bool // libc's allocator and string routines are replaced, and Python's pools are off
}

// Reaches reports whether a variation can make any difference to a backend's workers.
func (v Variation) Reaches(b *backend.Backend) bool {
	isGo := b.Runtime == backend.GoRuntime
	switch v.Cause {
	case Heap:
		return !isGo
	case Seeds:
		return isGo || b.Can.Interpreted
	}
	return true
}

// third is 0101… in binary, so it is about a third of every power of two.
// Whatever an address is, adding it or twice it flips each of its low bits.
const third = 0x5555

// Singles returns variations that each change one thing.
func Singles() []Variation {
	var all []Variation
	// The stack is aligned to 16 bytes, and the odd size moves the strings above it.
	for _, bytes := range []int{16 * (third & 0x1ff), 2 * 16 * (third & 0x1ff), 1003} {
		all = append(all, Variation{Cause: Environment, Name: fmt.Sprintf("with %d more bytes of environment", bytes), Padding: bytes})
	}
	for _, bytes := range []int{21, 150} {
		all = append(all, Variation{Cause: Path, Name: fmt.Sprintf("with paths %d bytes longer", bytes), PathPadding: bytes})
	}
	for _, pages := range []int{third, 2 * third} {
		all = append(all, Variation{Cause: Addresses, Name: fmt.Sprintf("with heap and libraries %d pages higher", pages), Pages: pages})
	}
	all = append(all, Heaps()...)
	for seed := 1; seed <= 4; seed++ {
		all = append(all, Variation{Cause: Seeds, Name: fmt.Sprintf("with hash seed %d", seed), Seed: seed})
	}
	return all
}

// Heaps returns states of libc's allocator, which are the same whatever a worker did before a case.
func Heaps() []Variation {
	return []Variation{
		{Cause: Heap, Name: "with no free blocks in the heap", Heap: 1},
		{Cause: Heap, Name: "with one free block in the heap", Heap: 2},
		{Cause: Heap, Name: "with 25 free blocks in the heap", Heap: 6},
	}
}

// Blind returns the nth of an endless series of blind variations, from 1.
func Blind(n int) Variation {
	return Variation{Name: fmt.Sprintf("in layout %d", n), Padding: 16 * (n * third & 0x1ff), Pages: n*0x1357&0xffff | 1, Seed: n, Blind: true}
}

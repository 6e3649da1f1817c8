package profile

import (
	"bufio"
	"io"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/internal/trace/profiles"
)

// FromCallgrind converts a Callgrind or Cachegrind file, plain or gzipped.
//
// Each event is a sample type, and the first is the default. If the file has
// several parts, samples have the labels part, pid and thread. Self costs are
// exact. Stacks are exact as far as the file has caller contexts, and estimated
// beyond; the profile's comments say so, and say if the file was cut short.
// Object files that the file names are read, if they are there, for inlined frames.
func FromCallgrind(r io.Reader) (*pprof.Profile, error) {
	return profiles.ConvertWhole(&profiles.Input{Name: "the input", Reader: bufio.NewReader(r)})
}

//go:build linux && go1.21

package benchworker

import (
	"errors"
	"os"
	"runtime"
	"runtime/pprof"
)

// writeHeap writes a profile of the allocations so far, and has the runtime
// record every one from now on.
func writeHeap(path string) error {
	// The profile's own allocations stay out, and at this rate its figures are not scaled.
	runtime.MemProfileRate = 0
	defer func() { runtime.MemProfileRate = 1 }()
	// A profile is as of the last collection, and a pool's objects outlive one.
	runtime.GC()
	runtime.GC()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(pprof.Lookup("allocs").WriteTo(file, 0), file.Close())
}

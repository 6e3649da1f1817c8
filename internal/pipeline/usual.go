package pipeline

import (
	"time"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/host/files"
	"github.com/attrib/attrib/internal/host/machine"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
)

// UsualTimeout bounds each command to a worker, unless a source says otherwise.
const UsualTimeout = 10 * time.Minute

// UsualSpec returns a spec that counts every case of the nearest suite, and times and profiles those that moved.
func UsualSpec() Spec {
	cpus := proc.AllowedCPUs()
	spec := Spec{Count: &Counting{}, Profiles: MovedCases, OutDir: files.DefaultOutDir, Verdict: store.DefaultOptions()}
	spec.Source.Timeout = UsualTimeout
	spec.Count.Options.Jobs = len(cpus)
	spec.Count.Options.Valgrind.Depth = valgrind.DefaultDepth
	spec.Clock.Cases = MovedCases
	spec.Clock.Pairs.CPU = machine.ReadCores().ClockCPU(cpus)
	return spec
}

// Asking returns a source with one of some queries. It reports false if the suite is then named in more than one way.
func (s Source) Asking(queries []suite.Query) (Source, bool) {
	ways := len(queries)
	for _, path := range []string{s.Dir, s.Worker} {
		if path != "" {
			ways++
		}
	}
	if len(queries) > 0 {
		s.Query = queries[0]
	}
	return s, ways <= 1
}

package count

import (
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/host/proc"
)

// startsByVgdb reports whether a worker's start-up is long enough to be worth
// running uninstrumented, although the worker cannot end that itself. vgdb
// cannot attach to one that is confined to its side.
func (s *Subtraction) startsByVgdb(b *backend.Backend) bool {
	slow := b.Can.Interpreted && b.Can.Fork || b.SlowToStart()
	return slow && !b.Can.Instruments && !s.atStart && !b.Program.Confined()
}

// instrumentLate turns instrumentation on once the worker has started. Doing so too early only costs time.
func (p *Process) instrumentLate() error {
	const pause, asleepAfter, longestStart = 5 * time.Millisecond, 200 * time.Millisecond, time.Minute
	// The start is bounded in CPU time, since a busy machine can make it take minutes.
	starting := func() bool { return !proc.Reading(p.dumps.pid) && proc.CPUTime(p.dumps.pid) < longestStart }
	for active := time.Now(); starting() && time.Since(active) < asleepAfter && p.ctx.Err() == nil; {
		time.Sleep(pause)
		if proc.ActivityOf(p.dumps.pid).Running {
			active = time.Now()
		}
	}
	if err := p.vgdb("instrumentation", "on"); err != nil {
		return &retryError{reason: err.Error(), with: &Subtraction{atStart: true}}
	}
	return nil
}

// Package memory measures what a case's calls allocate.
package memory

import (
	"context"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/clock"
	"github.com/attrib/attrib/internal/suite"
)

// Measures reports whether a backend can tell what its calls allocate.
func Measures(b *backend.Backend) bool { return b.Runtime == backend.GoRuntime && b.Can.Kit }

// Amounts returns a case's bytes and allocations per call, over n calls. It
// runs the worker natively, since that reports none under Callgrind.
func Amounts(ctx context.Context, t backend.Target, n int) (map[string]float64, error) {
	s, err := t.Backend.Start(ctx, []suite.Case{t.Case}, backend.Placement{})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	pace := clock.Pace{K: n}
	if t.Backend.Loop.TimesSetUp {
		// Its set-up may be in the figures, until enough calls drown it.
		pace, err = clock.Calibrate(s, t.Case, 0)
	} else {
		_, err = s.Calls(t.Case, 1)
	}
	if err != nil {
		return nil, err
	}
	sample, err := clock.Take(s, t.Case, pace)
	return sample.Amounts, err
}

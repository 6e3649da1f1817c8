package backend

import (
	"context"
	"errors"
	"time"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// A rehearsal makes further calls of a case within these bounds, since a file may be read only now and then.
const (
	rehearsedCalls = 64
	rehearsedTime  = 10 * time.Millisecond
)

// Rehearse runs each case natively while the files that it opens are observed,
// so that package build can check them before anything is measured.
// A case that fails here is left to fail where it is measured.
func (b *Backend) Rehearse(ctx context.Context, cases []suite.Case) {
	b.Program.Rehearse(func() {
		s, err := b.Start(ctx, cases, Placement{Observed: true})
		if err != nil {
			return
		}
		defer s.Close()
		for _, c := range cases {
			failure, failed := errors.AsType[*worker.Error](s.rehearse(c))
			// Each hang costs a whole time limit.
			if ctx.Err() != nil || failed && failure.TimedOut {
				return
			}
		}
	})
}

func (s *Session) rehearse(c suite.Case) error {
	if s.backend.CallsErr(s.ctx) != nil {
		return s.Probe(func() error {
			_, err := s.Check(c)
			return err
		})
	}
	first, err := s.Calls(c, 1)
	if err != nil {
		return err
	}
	if n := min(rehearsedCalls, int(float64(rehearsedTime)/max(first.Elapsed, 1))); n > 1 {
		_, err = s.More(c, n)
	}
	return err
}

package backend

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// A plain worker answers a command that it lacks with an error, an exit or
// silence, and one case may fail on its own account. So probes try a few.

// probed returns the first, the middle and the last case.
func (b *Backend) probed() []suite.Case {
	var cases []suite.Case
	last := len(b.Cases) - 1
	for _, i := range slices.Compact([]int{0, last / 2, last}) {
		cases = append(cases, b.Cases[i])
	}
	return cases
}

// probe runs a command that may be lacking in a process of its own.
func (b *Backend) probe(ctx context.Context, c suite.Case, command func(*Session) error) error {
	s, err := b.Start(ctx, []suite.Case{c}, Placement{})
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Probe(func() error { return command(s) })
}

// CallsErr returns nil if the worker has the calls command, and else why it seems not to.
// The error matches worker.ErrUnsupported only if it is the cases that the worker lacks.
func (b *Backend) CallsErr(ctx context.Context) error {
	b.callsOnce.Do(func() {
		if !b.Can.Kit && len(b.Cases) > 0 {
			b.callsErr = b.probeCalls(ctx)
		}
	})
	return b.callsErr
}

func (b *Backend) probeCalls(ctx context.Context) (err error) {
	lacksSome := false
	for _, c := range b.probed() {
		err = b.probe(ctx, c, func(s *Session) error {
			_, err := s.Calls(c, 1)
			return err
		})
		if err == nil {
			return nil
		}
		lacksSome = lacksSome || errors.Is(err, worker.ErrUnsupported)
	}
	if lacksSome {
		return b.probeServedCase(ctx)
	}
	return err
}

// probeServedCase tries calls on the first case that the worker does not disown.
func (b *Backend) probeServedCase(ctx context.Context) error {
	s, err := b.Start(ctx, b.Cases, Placement{})
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Probe(func() (err error) {
		for _, c := range b.Cases {
			_, err = s.Calls(c, 1)
			if !errors.Is(err, worker.ErrUnsupported) {
				return err
			}
			if _, checkErr := s.Check(c); checkErr == nil {
				// It has the case, so what it called unsupported is the command.
				return errors.New(err.Error())
			}
		}
		return err
	})
}

// Countable is CallsErr for an engine that counts, with the way out.
func (b *Backend) Countable(ctx context.Context) error {
	err := b.CallsErr(ctx)
	if err == nil || errors.Is(err, worker.ErrUnsupported) {
		return err
	}
	return errors.Join(err, errors.New("counting needs a worker that answers `calls i n`; see docs/protocol.md. Without it, `attrib report` can still check and time the worker"))
}

// LacksCheck reports whether this is a plain worker that makes calls, but takes
// check as it takes a command that does not exist.
func (b *Backend) LacksCheck(ctx context.Context) bool {
	if b.Can.Kit || len(b.Cases) == 0 {
		return false
	}
	cases := b.probed()
	first := b.refusal(ctx, "check", cases[0])
	if first == "" || first != b.refusal(ctx, "nothing", cases[0]) {
		return false
	}
	for _, c := range cases[1:] {
		if b.refusal(ctx, "check", c) != first {
			return false
		}
	}
	// A worker that lacks the probed cases refuses every command about them alike.
	callsErr := b.probe(ctx, cases[0], func(s *Session) error {
		_, err := s.Calls(cases[0], 1)
		return err
	})
	return !errors.Is(callsErr, worker.ErrUnsupported) && b.CallsErr(ctx) == nil
}

// refusal returns how the worker refuses a command, without the command's own
// words, or "" if it answers.
func (b *Backend) refusal(ctx context.Context, verb string, c suite.Case) string {
	err := b.probe(ctx, c, func(s *Session) error { return s.Ask(verb+" "+s.Index(c), "result", nil) })
	failure, ok := errors.AsType[*worker.Error](err)
	if !ok {
		return ""
	}
	return strings.NewReplacer(failure.Command, "", verb, "").Replace(failure.Cause)
}

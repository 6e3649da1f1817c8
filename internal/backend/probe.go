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
func (b *Backend) CallsErr(ctx context.Context) error {
	b.callsOnce.Do(func() {
		if b.Can.Kit || len(b.Cases) == 0 {
			return
		}
		for _, c := range b.probed() {
			b.callsErr = b.probe(ctx, c, func(s *Session) error {
				_, err := s.Calls(c, 1)
				return err
			})
			if b.callsErr == nil {
				return
			}
		}
	})
	return b.callsErr
}

// Countable is CallsErr for an engine that counts, with the way out.
func (b *Backend) Countable(ctx context.Context) error {
	if err := b.CallsErr(ctx); err != nil {
		return errors.Join(err, errors.New("counting needs a worker that answers `calls i n`; see docs/protocol.md"))
	}
	return nil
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
	return b.CallsErr(ctx) == nil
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

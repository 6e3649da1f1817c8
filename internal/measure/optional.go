package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/worker"
)

// LacksCheck reports whether this is a plain worker that makes calls, but takes
// check as it takes a command that does not exist.
func (b *Backend) LacksCheck(ctx context.Context) bool {
	if b.Kit || len(b.Cases) == 0 {
		return false
	}
	// refusal is "" for an answer.
	refusal := func(verb string, i int) string {
		s, err := b.Start(ctx, b.Cases[i:i+1], Placement{})
		if err != nil {
			return ""
		}
		defer s.Close()
		s.probing = true
		if failure, ok := errors.AsType[*worker.Error](s.Ask(verb+" "+s.Index(b.Cases[i]), "result", nil)); ok {
			return strings.NewReplacer(verb+" "+s.Index(b.Cases[i]), "", verb, "").Replace(failure.Cause)
		}
		return ""
	}
	first, last := refusal("check", 0), len(b.Cases)-1
	if first == "" || first != refusal("nothing", 0) {
		return false
	}
	for _, i := range slices.Compact([]int{0, last / 2, last})[1:] {
		if refusal("check", i) != first {
			return false
		}
	}
	return b.CallsErr(ctx) == nil
}

// Empty returns samples of a call that does nothing, in ns per call, in the
// loop that times the worker's cases. It returns none for a compiled worker,
// whose loop costs next to nothing, and for one that cannot time such a call.
func (s *Session) Empty(arity int, target time.Duration, repeats int) (nanos []float64, err error) {
	b := s.backend
	if b.Kit {
		for k := 1; b.Interpreted && len(nanos) < repeats; {
			answer, err := s.calls("empty", k, true)
			if err != nil {
				return nil, err
			}
			if len(nanos) == 0 && answer.Elapsed < float64(target) && k < maxK {
				k = nextK(k, answer.Elapsed, float64(target))
			} else {
				nanos = append(nanos, answer.Elapsed/float64(k))
			}
		}
		return nanos, nil
	}
	if b.CallsErr(s.ctx) == nil && b.Version["interpreted"] != true {
		return nil, nil
	}
	s.probing = true
	defer func() { s.probing = false }()
	// Any failure means that the command is absent.
	samples, _ := s.OwnLoop(fmt.Sprint("empty ", arity), target, repeats)
	for _, sample := range samples {
		nanos = append(nanos, sample.Nanos)
	}
	return nanos, context.Cause(s.ctx)
}

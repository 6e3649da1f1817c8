package backend

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/attrib/attrib/internal/suite"
)

// Index returns the number by which this session's worker knows a case.
func (s *Session) Index(c suite.Case) string {
	if c.Row != nil {
		return strconv.Itoa(s.index[c.ID])
	}
	return strconv.Itoa(len(s.index) + c.Named)
}

// An Answer is what a worker says about the calls of one command.
type Answer struct {
	Elapsed       float64 // ns
	Bytes, Allocs *float64
	Regions       int
	Units         map[string]float64 // what the benchmark reports about itself, such as "MB/s"
}

// Amounts returns what the worker itself measured besides time, for each of n calls.
func (a Answer) Amounts(n int) map[string]float64 {
	amounts := map[string]float64{}
	for name, total := range map[string]*float64{"bytes": a.Bytes, "allocs": a.Allocs} {
		if total != nil {
			amounts[name] = *total / float64(n)
		}
	}
	return amounts
}

// Calls prepares a case and makes n calls.
func (s *Session) Calls(c suite.Case, n int) (Answer, error) { return s.calls(s.Index(c), n, false) }

// More makes n calls, with no new set-up if the worker can do without.
func (s *Session) More(c suite.Case, n int) (Answer, error) { return s.calls(s.Index(c), n, true) }

// CallsEmpty makes n calls that do nothing, in a kit worker.
func (s *Session) CallsEmpty(n int) (Answer, error) { return s.calls("empty", n, false) }

// MoreEmpty is More for the call that does nothing.
func (s *Session) MoreEmpty(n int) (Answer, error) { return s.calls("empty", n, true) }

// Continues reports whether More would go on from the last call of a case, with no new set-up.
func (s *Session) Continues(c suite.Case) bool { return s.continues(s.Index(c)) }

func (s *Session) continues(which string) bool { return s.backend.Can.More && s.prepared == which }

func (s *Session) calls(which string, n int, more bool) (answer Answer, err error) {
	command := fmt.Sprintf("calls %s %d", which, n)
	if more && s.continues(which) {
		command = fmt.Sprintf("more %d", n)
	}
	err = s.Ask(command, "elapsed", &answer)
	if err == nil {
		s.prepared = which
	}
	return answer, err
}

// A Checked is the result of one call.
type Checked struct {
	Result json.RawMessage // null if the case gives none
	Arity  *int            // nil unless the worker says
}

// Check returns the result of one call of a case.
func (s *Session) Check(c suite.Case) (checked Checked, err error) {
	err = s.Ask("check "+s.Index(c), "result", &checked)
	return checked, err
}

// Package check asks workers for the results of their cases, natively, and
// compares them across backends and sides.
package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/judge/agree"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/store"
	"github.com/attrib/attrib/worker"
)

// A Subject is one case on one worker.
type Subject struct {
	Target   backend.Target
	Baseline bool
}

func (s Subject) name() string {
	if s.Baseline {
		return s.Target.Backend.Name + " (baseline)"
	}
	return s.Target.Backend.Name
}

// A Checked is what was found of one subject. After an interruption it may be empty.
type Checked struct {
	Check *store.Check
	Err   error
	Arity *int // of the call, if the worker says
	Slow  bool // The call took long enough to notice.
}

// Rows checks each row, which is one case on all its workers. It tells
// disagrees of each row whose results differ, as soon as that is known.
func Rows(ctx context.Context, rows [][]Subject, log backend.Log, disagrees func(row int)) [][]Checked {
	log.Begin("checking", len(rows))
	var targets []backend.Target
	for _, s := range slices.Concat(rows...) {
		targets = append(targets, s.Target)
	}
	pool := backend.NewPool(ctx, targets, backend.Placement{})
	defer pool.Close()
	lacking := map[*backend.Backend]bool{}
	for _, b := range backend.Distinct(targets) {
		lacking[b] = b.LacksCheck(ctx)
	}
	all := make([][]Checked, len(rows))
	for i, row := range rows {
		all[i] = make([]Checked, len(row))
		if ctx.Err() != nil {
			continue
		}
		if checked := checkRow(pool, row, lacking); ctx.Err() == nil {
			all[i] = checked
		}
		if slices.ContainsFunc(all[i], func(c Checked) bool { return c.Check != nil && c.Check.Status == store.Disagrees }) {
			disagrees(i)
		}
		log.Step()
	}
	return all
}

func checkRow(pool *backend.Pool, row []Subject, lacking map[*backend.Backend]bool) []Checked {
	checked := make([]Checked, len(row))
	var answers []answer
	var answered []int
	for i, s := range row {
		var result *agree.Result
		if lacking[s.Target.Backend] {
			checked[i].Check = &store.Check{Status: store.Unchecked, Detail: s.name() + " has no check command"}
		} else {
			checked[i], result = ask(pool, s)
		}
		pool.Done(s.Target)
		if result != nil {
			answers = append(answers, answer{s.Target.Backend.Name, s.name(), *result, s.Baseline})
			answered = append(answered, i)
		}
	}
	for i, check := range judge(answers) {
		checked[answered[i]].Check = &check
	}
	return checked
}

func ask(pool *backend.Pool, s Subject) (Checked, *agree.Result) {
	session, err := pool.Session(s.Target.Backend)
	if err != nil {
		return Checked{Err: err}, nil
	}
	start := time.Now()
	given, err := session.Check(s.Target.Case)
	if err != nil {
		return Checked{Err: err}, nil
	}
	checked := Checked{Arity: given.Arity, Slow: time.Since(start) > 20*time.Millisecond}
	if string(given.Result) == "null" {
		checked.Check = &store.Check{Status: store.Unchecked, Detail: s.name() + " gives no result"}
		return checked, nil
	}
	result, err := agree.Parse(given.Result)
	if err != nil {
		checked.Err = fmt.Errorf("worker %q answered check, but %w", s.name(), err)
		return checked, nil
	}
	return checked, &result
}

// Result runs a case once, and returns its result: nil if it gives none, or if a
// plain worker seems to lack the command.
func Result(ctx context.Context, t backend.Target) (json.RawMessage, error) {
	session, err := t.Backend.Start(ctx, []suite.Case{t.Case}, backend.Placement{})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	checked, err := session.Check(t.Case)
	// A plain worker answers a command that it lacks with an error, an exit or silence.
	if failure, ok := errors.AsType[*worker.Error](err); ok && !t.Backend.Can.Kit && !failure.TimedOut && !errors.Is(err, worker.ErrUnsupported) {
		return nil, nil
	}
	if errors.Is(err, worker.ErrUnsupported) && t.Backend.LacksCheck(ctx) {
		return nil, nil
	}
	if string(checked.Result) == "null" {
		return nil, err
	}
	return checked.Result, err
}

// Package backendtest makes backends whose workers are Go functions, so that the
// engines can be tested without a compiler, Valgrind or a real clock.
package backendtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// A Worker describes a fake backend.
type Worker struct {
	Name  string
	Can   backend.Capabilities
	Cases []suite.Case
	// Calls answers a command for n calls of a case, which is an index or "empty".
	Calls func(p *Process, which string, n int) (backend.Answer, error)
	// Other answers any further command. If it is nil, they all fail.
	Other func(p *Process, words []string) (any, error)

	mu      sync.Mutex
	started []*Process
}

// A Process is one start of a Worker.
type Process struct {
	Number   int // from 0, in the order of starting
	Config   worker.Config
	Commands []string
	Made     int // calls since the last set-up, before those at hand

	worker   *Worker
	prepared string
}

// Named returns cases with these ids, as a kit lists them.
func Named(ids ...string) (cases []suite.Case) {
	for i, id := range ids {
		cases = append(cases, suite.Case{ID: id, Named: i})
	}
	return cases
}

// Targets returns the worker's cases, on a new backend.
func (w *Worker) Targets() (targets []backend.Target) {
	b := (&backend.Candidate{Program: &build.Program{Name: cmp.Or(w.Name, "fake")}}).Backend()
	b.Can, b.Cases = w.Can, w.Cases
	b.Loop = backend.Loop{Fewest: 1, Prepares: !w.Can.More}
	b.Spawn = func(_ context.Context, config worker.Config) (backend.Process, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		p := &Process{Number: len(w.started), Config: config, worker: w}
		w.started = append(w.started, p)
		return p, nil
	}
	for _, c := range w.Cases {
		targets = append(targets, backend.Target{Backend: b, Case: c})
	}
	return targets
}

// Started returns the worker's processes so far.
func (w *Worker) Started() []*Process {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.started)
}

// Ask answers a command as a real worker would, through JSON.
func (p *Process) Ask(command, _ string, answer any) error {
	p.Commands = append(p.Commands, command)
	value, err := p.answer(strings.Fields(command))
	if err != nil || answer == nil {
		return err
	}
	data, err := json.Marshal(value)
	return errors.Join(err, json.Unmarshal(data, answer))
}

func (p *Process) answer(words []string) (any, error) {
	switch words[0] {
	case "calls":
		p.prepared, p.Made = words[1], 0
	case "more":
	case "fork":
		return map[string]int{"forked": p.Pid()}, nil
	case "quit", "instrument":
		return nil, nil
	default:
		if p.worker.Other == nil {
			return nil, &worker.Error{Cause: "answered with an error: unknown command", Command: strings.Join(words, " ")}
		}
		return p.worker.Other(p, words)
	}
	n, _ := strconv.Atoi(words[len(words)-1])
	answer, err := p.worker.Calls(p, p.prepared, n)
	p.Made += n
	return answer, err
}

// Probe is Ask, since a fake is never silent.
func (p *Process) Probe(command, key string, answer any) error { return p.Ask(command, key, answer) }

// Pid returns a number that is above any real process's.
func (p *Process) Pid() int { return 1<<30 + p.Number }

// Close does nothing.
func (*Process) Close() {}

// Kill does nothing.
func (*Process) Kill() {}

// A Log keeps the notes and warnings that it is given.
type Log struct {
	mu   sync.Mutex
	Said []string
}

// Note keeps a message.
func (l *Log) Note(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Said = append(l.Said, fmt.Sprintf(format, args...))
}

// Warn keeps a message.
func (l *Log) Warn(format string, args ...any) { l.Note(format, args...) }

// Begin ignores progress.
func (*Log) Begin(string, int) {}

// Step ignores progress.
func (*Log) Step() {}

package backend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// A Process is a running worker, as worker.Worker is.
type Process interface {
	Ask(command, key string, answer any) error
	Probe(command, key string, answer any) error
	Pid() int
	Close()
	Kill()
}

// A Spawner starts a Process.
type Spawner func(ctx context.Context, config worker.Config) (Process, error)

// SpawnWorker starts a program that speaks the protocol itself.
func SpawnWorker(ctx context.Context, config worker.Config) (Process, error) {
	return worker.Start(ctx, config)
}

// A Session is one worker process with a catalog of its own. After a command
// that ends the worker, the next command starts another.
type Session struct {
	ctx      context.Context
	backend  *Backend
	config   worker.Config
	worker   Process // nil after it has ended
	scratch  string
	catalog  string
	index    map[string]int // of the catalog's rows, by id
	prepared string         // the case that more would go on with
	probing  bool           // silence is an answer too

	hangs, deaths int   // commands in a row that ended the worker
	abandoned     error // set once there were too many
}

// Each hang costs a whole time limit, and each death a new start. A worker that
// does either at every command would hold up a long run for hours.
const maxHangs, maxDeaths = 3, 50

// Start starts a worker that can run the given cases.
func (b *Backend) Start(ctx context.Context, cases []suite.Case, at Placement) (*Session, error) {
	scratch, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	s := &Session{ctx: ctx, backend: b, scratch: scratch, index: map[string]int{}}
	if b.catalog {
		err = s.writeCatalog(cases, at.PathPadding)
	}
	if err == nil {
		l := b.placed(at, s.catalog, scratch)
		s.config = worker.Config{
			Name: b.Name, Args: l.Args, Dir: l.Dir, Env: l.Env, Timeout: b.timeout, CPUs: at.CPUs, FixedAddresses: at.FixedAddresses,
			Kit: b.Can.Kit,
		}
		err = s.revive()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) writeCatalog(cases []suite.Case, pathPadding int) error {
	var rows []*suite.Row
	for _, c := range cases {
		if _, have := s.index[c.ID]; c.Row != nil && !have {
			s.index[c.ID] = len(rows)
			rows = append(rows, c.Row)
		}
	}
	s.catalog = padded(s.scratch, "cases.tsv", pathPadding)
	if err := os.WriteFile(s.catalog, suite.CatalogText(rows), 0o644); err != nil {
		return fmt.Errorf("cannot write the worker's catalog: %w", err)
	}
	return nil
}

// revive starts a worker, unless one is running.
func (s *Session) revive() error {
	if s.Alive() {
		return nil
	}
	started, err := s.backend.Spawn(s.ctx, s.config)
	if err == nil {
		s.worker = started
	}
	return err
}

// Backend returns the backend that the session runs.
func (s *Session) Backend() *Backend { return s.backend }

// Context returns the context at whose end the worker is killed.
func (s *Session) Context() context.Context { return s.ctx }

// Alive reports whether the worker is still running.
func (s *Session) Alive() bool { return s.worker != nil }

// Kill is Close without the time for an orderly exit.
func (s *Session) Kill() {
	if s.Alive() {
		s.worker.Kill()
	}
	s.Close()
}

// Probe runs commands that the worker may lack. Silence then counts as an
// answer, and an exit is not held against the worker.
func (s *Session) Probe(commands func() error) error {
	before := s.probing
	s.probing = true
	defer func() { s.probing = before }()
	return commands()
}

// Close ends the worker.
func (s *Session) Close() {
	if s.worker != nil {
		s.worker.Close()
		s.worker = nil
	}
	_ = os.RemoveAll(s.scratch)
}

// Pid returns the worker's process id, or 0 if it has ended.
func (s *Session) Pid() int {
	if s.worker == nil {
		return 0
	}
	return s.worker.Pid()
}

// Ask sends any command, as worker.Worker.Ask does.
func (s *Session) Ask(command, key string, answer any) (err error) {
	if s.abandoned != nil {
		return s.abandoned
	}
	if err := s.revive(); err != nil {
		return err
	}
	s.prepared = ""
	if s.probing {
		err = s.worker.Probe(command, key, answer)
	} else {
		err = s.worker.Ask(command, key, answer)
	}
	failure, ok := errors.AsType[*worker.Error](err)
	if !ok || !failure.Gone {
		s.hangs, s.deaths = 0, 0
	}
	if !ok {
		return err
	}
	if failure.Gone {
		s.lose(failure)
	}
	return s.advise(failure)
}

func (s *Session) lose(failure *worker.Error) {
	s.worker = nil
	if s.probing {
		return
	}
	s.deaths++
	if !failure.Ended {
		s.hangs++
	}
	if s.hangs == maxHangs || s.deaths == maxDeaths {
		s.abandoned = fmt.Errorf("not tried, since worker %q gave no answer to %d commands in a row.\nMend it, or select the other cases with --case", s.backend.Name, s.deaths)
	}
}

// advise adds the way out to a worker's failure.
func (s *Session) advise(failure *worker.Error) error {
	byHand := strings.Join(s.backend.Program.Args, " ")
	if s.backend.catalog {
		byHand += " CATALOG"
	}
	switch {
	case failure.TimedOut:
		return fmt.Errorf("%w\nIf it is only slow, raise --timeout", failure)
	case lacksLibrary(failure):
		return fmt.Errorf("%w\nA worker's environment is fixed. Link with an rpath, or pass the library's folder with --env LD_LIBRARY_PATH", failure)
	case failure.Ended && s.backend.Adapted:
		return fmt.Errorf("%w\nTo debug it, run: %s%s", failure, byHand, s.backend.Program.Advice())
	case failure.Ended:
		return fmt.Errorf("%w\nTo debug it, type such commands into: %s%s", failure, byHand, s.backend.Program.Advice())
	}
	return failure
}

package measure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

const paddingName = "ATTRIB_PADDING"

// A Placement is where a worker's process lies on the machine.
type Placement struct {
	CPUs           []int // empty means all that are allowed
	Padding        int   // bytes added to the environment, which move the stack
	PathPadding    int   // bytes added to the catalog's path and the program's
	FixedAddresses bool  // no address randomisation
	// Wrap, if set, changes the command line before it is started. scratch is
	// a folder that lasts as long as the session.
	Wrap func(l build.Launch, scratch string) build.Launch
}

// Pinned places the nth of a series of processes on a CPU. Where the stack lies
// can favour one build or variant, so each process has it elsewhere.
func Pinned(cpu, nth int) Placement {
	return Placement{CPUs: []int{cpu}, Padding: nth * 1543 % 4096}
}

// A Session is one worker process with a catalog of its own. After a command
// that ends the worker, the next command starts another.
type Session struct {
	ctx      context.Context
	backend  *Backend
	config   worker.Config
	worker   *worker.Worker // nil after it has ended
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

// Start starts a native worker that can run the given cases.
func (b *Backend) Start(ctx context.Context, cases []suite.Case, at Placement) (*Session, error) {
	return b.start(ctx, cases, at, false)
}

func (b *Backend) start(ctx context.Context, cases []suite.Case, at Placement, counting bool) (s *Session, err error) {
	s = &Session{ctx: ctx, backend: b, index: map[string]int{}}
	if s.scratch, err = proc.Scratch(); err != nil {
		return nil, err
	}
	if b.catalog {
		var rows []*suite.Row
		for _, c := range cases {
			if _, have := s.index[c.ID]; c.Row != nil && !have {
				s.index[c.ID] = len(rows)
				rows = append(rows, c.Row)
			}
		}
		s.catalog = s.scratch + strings.Repeat("/", 1+at.PathPadding) + "cases.tsv"
		if err := os.WriteFile(s.catalog, suite.CatalogText(rows), 0o644); err != nil {
			s.Close()
			return nil, fmt.Errorf("cannot write the worker's catalog: %w", err)
		}
	}
	l := b.launch(s.catalog, counting)
	l.Args[0] = filepath.Dir(l.Args[0]) + strings.Repeat("/", 1+at.PathPadding) + filepath.Base(l.Args[0])
	padding := toPage(l) + at.Padding
	l.Env = append(l.Env, paddingName+"="+strings.Repeat("x", padding))
	if at.Wrap != nil {
		l = at.Wrap(l, s.scratch)
	}
	s.config = worker.Config{
		Name: b.Name, Args: l.Args, Dir: l.Dir, Env: l.Env, Timeout: b.timeout, CPUs: at.CPUs, FixedAddresses: at.FixedAddresses,
	}
	if s.worker, err = worker.Start(ctx, s.config); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// toPage returns the bytes that round a launch's share of the stack up to whole
// pages, so that the stack starts alike whatever its variables and arguments.
func toPage(l build.Launch) int {
	const page, pointer = 4096, 8
	size := len(l.Args[0]) // the kernel copies the program's path once more
	for _, text := range slices.Concat(l.Args, l.Env) {
		size += len(text) + 1 + pointer
	}
	return page - size%page
}

func (b *Backend) launch(catalog string, counting bool) build.Launch {
	// Natively the launcher does no harm, and may set limits that no environment shows.
	if b.resolved == nil || !counting {
		l := b.Launch(counting)
		if b.catalog {
			l.Args = append(l.Args, catalog)
		}
		return l
	}
	l := build.Launch{Args: slices.Clone(b.resolved.Args), Env: slices.Clone(b.resolved.Env), Dir: b.resolved.Dir}
	for _, list := range [][]string{l.Args, l.Env} {
		for i := 0; b.catalog && i < len(list); i++ {
			list[i] = strings.ReplaceAll(list[i], b.catalogArg, catalog)
		}
	}
	return l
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
	if s.worker == nil {
		if s.worker, err = worker.Start(s.ctx, s.config); err != nil {
			return err
		}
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
	if s.worker = nil; s.probing {
		return
	}
	if s.deaths++; !failure.Ended {
		s.hangs++
	}
	if s.hangs == maxHangs || s.deaths == maxDeaths {
		s.abandoned = fmt.Errorf("not tried, since worker %q gave no answer to %d commands in a row.\nMend it, or select the other cases with --case", s.backend.Name, s.deaths)
	}
}

// advise adds the way out to a worker's failure.
func (s *Session) advise(failure *worker.Error) error {
	byHand := strings.Join(s.backend.Args, " ")
	if s.backend.catalog {
		byHand += " CATALOG"
	}
	switch {
	case failure.TimedOut:
		return fmt.Errorf("%w\nIf it is only slow, raise --timeout", failure)
	case strings.Contains(failure.Output, "error while loading shared libraries"):
		return fmt.Errorf("%w\nA worker's environment is fixed. Link with an rpath, or pass the library's folder with --env LD_LIBRARY_PATH", failure)
	case failure.Ended:
		return fmt.Errorf("%w\nTo debug it, type such commands into: %s", failure, byHand)
	}
	return failure
}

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
}

// Calls prepares a case and makes n calls.
func (s *Session) Calls(c suite.Case, n int) (Answer, error) { return s.calls(s.Index(c), n, false) }

// More makes n calls, with no new set-up if the worker can do without.
func (s *Session) More(c suite.Case, n int) (Answer, error) { return s.calls(s.Index(c), n, true) }

// CallsEmpty makes n calls that do nothing, in a kit worker.
func (s *Session) CallsEmpty(n int) (Answer, error) { return s.calls("empty", n, false) }

func (s *Session) calls(which string, n int, more bool) (answer Answer, err error) {
	command := fmt.Sprintf("calls %s %d", which, n)
	if more && s.backend.more && s.prepared == which {
		command = fmt.Sprintf("more %d", n)
	}
	if err = s.Ask(command, "elapsed", &answer); err == nil {
		s.prepared = which
	}
	return answer, err
}

// A Checked is the result of one call.
type Checked struct {
	Result json.RawMessage // null if the case gives none
	Arity  int
}

// Check returns the result of one call of a case.
func (s *Session) Check(c suite.Case) (checked Checked, err error) {
	err = s.Ask("check "+s.Index(c), "result", &checked)
	return checked, err
}

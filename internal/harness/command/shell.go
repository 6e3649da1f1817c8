package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/memory"
	"github.com/attrib/attrib/internal/engine/record"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
)

// A shell runs one line, once. Pipes, redirections, variables and built-in
// commands are done in this process, and only the programs that the line names are started.
type shell struct {
	path     string   // the user's PATH
	valgrind []string // what each program is started under, if anything
	ledger   string   // where each program enters its allocations, if anywhere

	mu     sync.Mutex
	signal syscall.Signal // what last killed a program
	unseen error          // why a program's allocations are not in the ledger
}

// run returns how long the line took, or why it did not end with the wanted status.
func (s *shell) run(line string, want int, stdout io.Writer) (time.Duration, *Failure) {
	failure := &Failure{Line: line, Want: want}
	var stderr proc.Tail
	file, parseErr := suite.ParseShell(line)
	// With these options, a step that fails cannot be hidden by a later one that succeeds.
	runner, err := interp.New(interp.Params("-e", "-o", "pipefail"), interp.StdIO(nil, stdout, &stderr),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return s.start }))
	if err := errors.Join(parseErr, err); err != nil {
		failure.Problem = err.Error()
		return 0, failure
	}
	runner.Reset()

	start := time.Now()
	err = runner.Run(context.Background(), file)
	elapsed := time.Since(start)

	status, exited := errors.AsType[interp.ExitStatus](err)
	failure.Status, failure.Output = int(status), stderr.Lines(10)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.unseen != nil:
		failure.Unseen = s.unseen.Error()
	case err != nil && !exited:
		failure.Problem = err.Error()
	case failure.Status == want:
		return elapsed, nil
	case s.signal != 0 && failure.Status == 128+int(s.signal):
		failure.Signal = proc.SignalName(s.signal)
	}
	return 0, failure
}

// start runs one of the line's programs.
func (s *shell) start(ctx context.Context, args []string) error {
	at := interp.HandlerCtx(ctx)
	program, err := s.find(at, args[0])
	if err != nil {
		fmt.Fprintln(at.Stderr, err)
		return interp.ExitStatus(127)
	}
	// Valgrind gives a program its path for a name, so the clock does the same.
	args, env := slices.Concat([]string{program}, args[1:]), exported(at.Env)
	if len(s.valgrind) > 0 {
		options := []string{"--"}
		if build.IsGo(program) {
			options = []string{"--separate-callers=" + strconv.Itoa(record.GoDepth), "--"}
		}
		args = slices.Concat(s.valgrind, options, args)
		env = append(env, record.GoDebug(at.Env.Get("GODEBUG").String()))
	}
	if s.ledger != "" {
		env = append(env, memory.LedgerVariable+"="+s.ledger)
		s.noteUnseen(memory.CanWatch(program))
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = at.Dir, env, at.Stdin, at.Stdout, at.Stderr
	// A child that is left running may hold the output open for ever.
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(at.Stderr, err)
		return interp.ExitStatus(126)
	}
	return s.status(cmd.ProcessState, at.Stdout)
}

func (s *shell) noteUnseen(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unseen = cmp.Or(s.unseen, reason)
}

// find looks for a program where the user's own shell would, unless a PATH is set for it.
func (s *shell) find(at interp.HandlerContext, name string) (string, error) {
	env := at.Env
	if "PATH="+env.Get("PATH").String() == build.SystemPath {
		env = expand.ListEnviron(build.SystemPath, "PATH="+s.path+":"+env.Get("PATH").String())
	}
	return interp.LookPathDir(at.Dir, env, name)
}

func (s *shell) status(state *os.ProcessState, stdout io.Writer) error {
	if state.Success() {
		return nil
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return interp.ExitStatus(state.ExitCode())
	}
	// A program whose reader has had enough, as in `yes | head`, has not failed.
	if _, piped := stdout.(*os.File); piped && status.Signal() == syscall.SIGPIPE {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.signal = status.Signal()
	return interp.ExitStatus(128 + status.Signal())
}

// exported returns a program's environment, sorted, since its order moves counts.
func exported(variables expand.Environ) []string {
	env := map[string]string{}
	for name, variable := range variables.Each {
		delete(env, name)
		if variable.Exported && variable.IsSet() && variable.Kind == expand.String {
			env[name] = variable.String()
		}
	}
	return build.EnvList(env)
}

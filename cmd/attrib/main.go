// Command attrib tells where a piece of code's instructions go, whether a
// change moved them, and whether the clock agrees.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/terminal"
)

// Commands return these after printing the details.
var (
	errFinding    = errors.New("finding")    // exit 1
	errIncomplete = errors.New("incomplete") // exit 2
)

// An app is what every command writes to.
type app struct {
	stdin  io.Reader
	stdout io.Writer
	stderr io.Writer
	out    *terminal.Printer // results
	log    *terminal.Log     // progress and warnings

	interrupted func() bool
}

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.log.Warn("%s", warning)
	}
}

// commands holds a constructor from each command's file.
var commands []func(*app) *cobra.Command

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second Ctrl-C ends the program at once.
	context.AfterFunc(ctx, stop)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	proc.Cleanup()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, out: terminal.New(stdout), log: terminal.NewLog(stderr)}
	a.interrupted = func() bool { return ctx.Err() != nil }
	root := newRoot(a)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	a.log.End()
	if lost := a.out.Err(); lost != nil {
		a.log.Note("cannot print the results: %v", lost)
		err = errors.Join(err, errIncomplete)
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		a.log.Note("interrupted")
	case untold(err) != nil:
		a.log.Note("%v", untold(err))
	case !errors.Is(err, errIncomplete):
		return 1
	}
	return 2
}

// untold returns the parts of a joined error whose details are not yet printed.
func untold(err error) error {
	if !errors.Is(err, errFinding) && !errors.Is(err, errIncomplete) {
		return err
	}
	var parts []error
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			parts = append(parts, untold(part))
		}
	}
	return errors.Join(parts...)
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "attrib",
		Short: "Where do the instructions go, did a change move them, and does the clock agree?",
		Long: `attrib builds benchmark workers, counts their instructions exactly, writes pprof
profiles, and compares builds by count and by clock.

Exit status: 0 done; 1 a finding (a limit passed, results that differ);
2 the job, or part of it, could not be done.`,
		Example: `  attrib count --go ./... --baseline main   # what did this branch do to my Go benchmarks?
  attrib count --cargo                      # criterion or divan
  attrib count --pytest tests               # pytest-benchmark
  attrib init && attrib count               # Google Benchmark or Catch2, in a CMake project
  attrib case -- ./app input.txt            # any command, in depth`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee: %s --help", err, cmd.CommandPath())
	})
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	arrangeHelp(root)
	return root
}

// needLinux is the PreRunE of the commands that measure.
func needLinux(cmd *cobra.Command, _ []string) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%s needs Linux, and this is %s.\nconvert, annotate, view, compare, merge and show work here", cmd.Name(), runtime.GOOS)
	}
	return nil
}

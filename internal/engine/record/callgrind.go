package record

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/perfmap"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// Callgrind counts a command's instructions, with exact stacks.
func Callgrind(ctx context.Context, tool *valgrind.Tool, c Command, opts valgrind.Options) (*Result, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	opts.Threads = valgrind.ManyThreads
	family := Family{Dir: dir}
	args := slices.Concat(tool.Args(opts, os.DevNull), family.Args(), []string{"--"})
	stop := family.Keep()
	state, err := c.run(ctx, args, append(tool.Offline(), GoDebug(os.Getenv("GODEBUG"))))
	stop()
	if err != nil {
		return nil, err
	}

	log := family.Log()
	r := &Result{Failure: failure(ctx, c.Args[0], state, log), Warnings: tool.LogWarnings(log)}
	if r.Failure == nil {
		r.Warnings = append(r.Warnings, ChildWarnings(log)...)
	}
	var cache symbols.Cache
	total, err := family.Sum(opts.Depth, &cache)
	if err != nil || len(total.Tree.Contexts) == 0 {
		return nil, errors.Join(r.Failure, err, errors.New("no profile was written"))
	}
	tree := total.Tree
	r.Processes = total.Processes
	r.Warnings = slices.Concat(r.Warnings, total.Warnings, unknownCallers(tree), pythonWarnings(tree))
	naming := calltree.Options{Symbols: &cache, Path: relative(), Addresses: true}
	r.Calls, r.Profile = tree.CallCounts(naming), tree.Profile(naming)
	r.Warnings = append(r.Warnings, staleSources(r.Profile)...)
	r.Profile.Comments = r.Warnings
	if len(tool.Extra) > 0 {
		r.Profile.Comments = append([]string{"Valgrind options: " + strings.Join(tool.Extra, " ")}, r.Warnings...)
	}
	return r, nil
}

// pythonWarnings says what a profile of Python lacks, or what is in its total besides.
func pythonWarnings(tree *calltree.Tree) []string {
	interpreter := perfmap.InterpreterIn(tree)
	if note, old := perfmap.TooOld(interpreter); old {
		return []string{note}
	}
	if interpreter != "" && perfmap.Named(tree) {
		return []string{"naming Python's functions makes each call of one cost more, and that is in the total. " + perfmap.Variable + "=0 turns it off"}
	}
	return nil
}

func failure(ctx context.Context, program string, state *os.ProcessState, log string) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s was stopped: %w", program, context.Cause(ctx))
	}
	if state.Success() {
		return nil
	}
	message, signal := fmt.Sprintf("%s exited with status %d", program, state.ExitCode()), ""
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		message = fmt.Sprintf("%s died under Valgrind (%v)", program, state)
		if status.Signal() == syscall.SIGILL {
			message, signal = program+" died of SIGILL under Valgrind", "SIGILL"
		}
	}
	if advice := valgrind.Advice(signal, log); advice != "" {
		message += ".\n" + advice
	}
	return errors.New(message)
}

package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/record"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

// families is the strategy that counts every instruction of a command's processes, as record does.
type families struct{ family record.Family }

func (*families) Traits(*backend.Backend) count.Traits { return count.Traits{Fragile: true} }

func (f *families) Args(_ *backend.Backend, scratch string) []string {
	f.family = record.Family{Dir: filepath.Join(scratch, "family")}
	return slices.Concat(f.family.Args(), record.StartUpArgs())
}

func (*families) Start(*count.Process) error { return nil }

// Count counts one run, unless it is asked for more.
func (f *families) Count(p *count.Process, c suite.Case, w count.Window, r *count.Reading) error {
	r.Calls = cmp.Or(w.Calls, 1)
	if err := f.run(p, c, r.Calls); err != nil {
		return err
	}
	total, err := f.family.Sum(p.Options.Valgrind.Depth, &symbols.Cache{})
	if err != nil {
		return err
	}
	instructions := count.Instructions(total.Tree)
	if instructions == 0 {
		return errors.New("the command ran no program to its end, so there is nothing to count.\nA shell's built-in commands, such as echo, are not counted; name a program by its path")
	}
	r.Tree, r.Family = total.Tree, true
	r.Warnings = slices.Concat(r.Warnings, total.Warnings, record.ChildWarnings(f.family.Log()))
	r.Inexact = r.Inexact || total.Unfinished > 0
	// How processes and threads take turns is chance, which two runs may happen to share.
	r.Doubtful = r.Doubtful || total.Processes > r.Calls || threaded(total.Tree)
	r.Note(describe(total, r.Calls))
	return nil
}

// run leaves the dumps of n runs in the family's folder.
func (f *families) run(p *count.Process, c suite.Case, n int) error {
	if err := os.RemoveAll(f.family.Dir); err != nil {
		return err
	}
	stop := f.family.Keep()
	_, err := p.Session.Calls(c, n)
	stop()
	if failure, ok := errors.AsType[*Failure](err); ok && !failure.Reset {
		if advice := valgrind.Advice(failure.Signal, f.family.Log()+failure.Output); advice != "" {
			return fmt.Errorf("%w\n%s", err, advice)
		}
	}
	return err
}

func threaded(tree *calltree.Tree) bool {
	return slices.ContainsFunc(tree.Contexts, func(c *calltree.Context) bool {
		return c.Stack[0] == "start_thread" || c.Stack[0] == "runtime.mstart1"
	})
}

func describe(total record.Total, runs int) string {
	whole := "the run"
	if total.Processes > runs {
		whole = fmt.Sprintf("a run of %d processes", total.Processes/runs)
	}
	if total.StartUp == 0 {
		return "start-up is part of " + whole + ", and cannot be told from the rest without a main"
	}
	return fmt.Sprintf("start-up, before main, is %.1f%% of %s (%s instructions)",
		100*float64(total.StartUp)/float64(count.Instructions(total.Tree)), whole, format.Count(float64(total.StartUp/int64(runs))))
}

package takeover

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// strategy counts a framework's benchmarks.
type strategy struct{ framework *Framework }

func (strategy) Traits(*backend.Backend) count.Traits { return count.Traits{} }

func (strategy) Args(*backend.Backend, string) []string { return count.MarkedArgs() }

func (strategy) Start(*count.Process) error { return nil }

func (s strategy) Count(p *count.Process, c suite.Case, w count.Window, r *count.Reading) error {
	if w.Calls == 0 && isFinite(p, c) {
		w.Calls = 2
	}
	err := s.runs(p, c).Count(w, r)
	if errors.Is(err, count.ErrNoLoop) {
		return fmt.Errorf("%w.\nThe compiler may have removed its loop: pass the result to DoNotOptimize or black_box, or return it", err)
	}
	return err
}

func (s strategy) Walk(p *count.Process, c suite.Case, r *count.Reading) (count.Walk, error) {
	if isFinite(p, c) {
		return count.Walk{}, nil
	}
	return s.runs(p, c).Walk(r)
}

func isFinite(p *count.Process, c suite.Case) bool {
	var answer struct{ Finite bool }
	return p.Session.Ask("describe "+p.Session.Index(c), "finite", &answer) == nil && answer.Finite
}

func (s strategy) runs(p *count.Process, c suite.Case) count.Runs {
	ask := func(n int) (answer run, err error) {
		p.Discard()
		err = p.Session.Ask(fmt.Sprintf("calls %s %d", p.Session.Index(c), n), "elapsed", &answer)
		return answer, err
	}
	runs := count.Runs{
		Run: func(n int) (*count.Reading, float64, error) {
			answer, err := ask(n)
			if err == nil {
				err = p.AdoptDumps()
			}
			region, err := p.Region(backend.Answer{}, err)
			if err != nil {
				return nil, 0, err
			}
			return s.reading(p, region.Tree, answer), region.Effort, nil
		},
	}
	if s.framework.Sized == nil {
		runs.WarmUp = func(n int) error {
			_, err := ask(n)
			return err
		}
	}
	return runs
}

// rootFrame stands above the benchmark's frames while they are told from other threads'.
const rootFrame = "[benchmark]"

// reading takes the timer and the library out of a run's tree, and roots it at the benchmark.
func (s strategy) reading(p *count.Process, tree *calltree.Tree, answer run) *count.Reading {
	r := &count.Reading{Tree: tree, Notes: slices.Clone(answer.Notes)}
	isTimer := func(function string) bool { return s.framework.IsTimer(function, answer.Readings > 0) }
	tree.Drop(func(context *calltree.Context) bool {
		return filepath.Base(context.Object) == libraryName || slices.ContainsFunc(context.Stack, isTimer)
	})
	tree.Restack(func(stack []string) []string {
		if own := s.framework.Own(stack); len(own) > 0 {
			return append(own[:len(own):len(own)], rootFrame)
		}
		return stack
	})
	p.Arrange(tree, rootFrame, r)
	tree.Restack(func(stack []string) []string {
		return slices.DeleteFunc(stack, func(frame string) bool { return frame == rootFrame })
	})
	if answer.Batch > 1 {
		r.Note(fmt.Sprintf("a call is one batch of %d iterations", answer.Batch))
	}
	if answer.Whole {
		r.Warn("the benchmark measures itself in a way that attrib cannot follow, so any set-up for its iterations is in the count")
	}
	return r
}

// HookFrame is the function through which a C++ framework's hook calls the benchmark.
const HookFrame = "attrib_benchmark"

// BelowHook returns the frames of a stack that HookFrame led to, or nil.
func BelowHook(stack []string) []string {
	at := slices.Index(stack, HookFrame)
	if at < 0 {
		return nil
	}
	return stack[:max(1, at)]
}

// Package bisect finds the commit at which a count rose past a limit. It
// chooses the commits; its caller counts them.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/attrib/attrib/internal/build/checkout"
)

// A Count is one commit's count of the case, per call.
type Count struct {
	Value  float64
	Spread float64 // the range of its repeats
}

// A SkipError says that a commit cannot be counted, though others may be.
type SkipError struct {
	Reason string // a few words, such as "does not build"
	Err    error
}

func (e *SkipError) Error() string { return e.Err.Error() }
func (e *SkipError) Unwrap() error { return e.Err }

// A Step is one commit that was tried.
type Step struct {
	Commit  checkout.Commit
	Count   Count
	Verdict Verdict
	Reason  string // why it was skipped
}

// A Limit says how far a count may rise, as gate.Limit does.
type Limit interface{ Passed(was, now float64) bool }

// A Search is one bisection.
type Search struct {
	Repo  *checkout.Repo
	Limit Limit
	// Count counts the case at a commit. It is called once at most for each,
	// and for the good one first. Any error but a SkipError ends the search.
	Count func(context.Context, checkout.Commit) (Count, error)
	// Tried, if set, is told of each step as it is taken.
	Tried func(Step)

	steps []Step
}

// An Outcome is what a Search found.
type Outcome struct {
	Good, Bad Step
	Commits   int    // how many Bad has and Good lacks
	Steps     []Step // in the order taken

	// Found is false if Bad is within the limit. The rest is then empty.
	Found bool
	First Step // the first commit past the limit
	Last  Step // the nearest commit before it that could be counted
	// Suspects are the skipped commits between Last and First. Any of them may
	// be the true first.
	Suspects []checkout.Commit
	// Crept says that the rise from Last to First would not pass the limit alone.
	Crept bool
	// RoseAgain says that the rise from First to Bad passes the limit too.
	RoseAgain bool
	// Merge brought First in, if that is on a branch which began before Good.
	Merge *checkout.Commit
}

// Run searches the commits that bad has and good lacks. A later Run counts no
// commit again.
func (s *Search) Run(ctx context.Context, good, bad checkout.Commit) (*Outcome, error) {
	if good.Hash == bad.Hash {
		return nil, fmt.Errorf("the good and the bad commit are both %s.\nGive --good an earlier one; for a change that is not committed, use attrib case --baseline", good.Short())
	}
	commits, err := s.Repo.Between(ctx, good, bad)
	if err != nil {
		return nil, err
	}
	o := &Outcome{Commits: len(commits)}
	if o.Good, err = s.try(ctx, good, nil); err != nil {
		return nil, fmt.Errorf("cannot count the good commit: %w", err)
	}
	if o.Bad, err = s.try(ctx, bad, &o.Good.Count); err != nil {
		return nil, fmt.Errorf("cannot count the bad commit: %w", err)
	}
	if o.Found = o.Bad.Verdict == Bad; o.Found {
		err = s.narrow(ctx, o, o.Good, commits)
		o.RoseAgain = o.Merge == nil && s.passed(o.First.Count, o.Bad.Count)
	}
	o.Steps = s.steps
	return o, err
}

func (s *Search) passed(from, to Count) bool {
	return s.Limit.Passed(from.Value, to.Value) && to.Value-from.Value > max(from.Spread, to.Spread)
}

// try counts a commit, unless it has been, and judges it against a reference.
// Its step is valid also with a SkipError.
func (s *Search) try(ctx context.Context, commit checkout.Commit, reference *Count) (Step, error) {
	judge := func(step Step) Step {
		if step.Verdict = Good; reference != nil && s.passed(*reference, step.Count) {
			step.Verdict = Bad
		}
		return step
	}
	if step, ok := s.tried(commit.Hash); ok && step.Verdict == Skipped {
		return step, nil
	} else if ok {
		return judge(step), nil
	}
	count, err := s.Count(ctx, commit)
	step := judge(Step{Commit: commit, Count: count})
	if skip, ok := errors.AsType[*SkipError](err); ok {
		step = Step{Commit: commit, Verdict: Skipped, Reason: skip.Reason}
	} else if err != nil {
		return Step{}, err
	}
	s.steps = append(s.steps, step)
	if s.Tried != nil {
		s.Tried(step)
	}
	return step, err
}

// tryOrSkip is try for a commit that the search can do without.
func (s *Search) tryOrSkip(ctx context.Context, commit checkout.Commit, reference *Count) (Step, error) {
	step, err := s.try(ctx, commit, reference)
	if step.Verdict == Skipped {
		err = nil
	}
	return step, err
}

func (s *Search) tried(hash string) (Step, bool) {
	i := slices.IndexFunc(s.steps, func(step Step) bool { return step.Commit.Hash == hash })
	if i < 0 {
		return Step{}, false
	}
	return s.steps[i], true
}

// narrow searches the descendants of good. A branch that began earlier lacks
// good's own gains and losses, so its counts cannot be set against good's.
func (s *Search) narrow(ctx context.Context, o *Outcome, good Step, commits []checkout.Commit) error {
	line := checkout.Descendants(commits, good.Commit.Hash)
	first, suspects, err := search(line, func(c checkout.Commit) (Verdict, error) {
		step, err := s.tryOrSkip(ctx, c, &good.Count)
		return step.Verdict, err
	})
	if err != nil {
		return err
	}
	o.First, _ = s.tried(first.Hash)
	o.Suspects = suspects

	// A parent on the line is good, and uncounted only if a descendant spoke for it.
	byHash := map[string]checkout.Commit{good.Commit.Hash: good.Commit}
	for _, c := range line {
		byHash[c.Hash] = c
	}
	onLine := func(hash string) bool { return byHash[hash].Hash != "" }
	for last := first; last.Hash == first.Hash || o.Last.Verdict == Skipped; {
		last = byHash[last.Parents[slices.IndexFunc(last.Parents, onLine)]]
		if o.Last, err = s.tryOrSkip(ctx, last, &good.Count); err != nil {
			return err
		}
	}
	o.Crept = !s.passed(o.Last.Count, o.First.Count)

	for _, parent := range first.Parents {
		if !onLine(parent) && len(suspects) == 0 {
			if found, err := s.enterBranch(ctx, o, parent); found || err != nil {
				return err
			}
		}
	}
	return nil
}

// enterBranch searches a branch that the outcome's first commit merged, if the
// count rose past the limit between the branch's start and its tip.
func (s *Search) enterBranch(ctx context.Context, o *Outcome, tipHash string) (found bool, err error) {
	tip, err := s.Repo.Resolve(ctx, tipHash)
	if err != nil {
		return false, err
	}
	fork, err := s.Repo.Resolve(ctx, o.Last.Commit.Hash+"..."+tipHash)
	if err != nil || fork.Hash == tip.Hash {
		// A branch of unrelated history has no start to compare with.
		return false, context.Cause(ctx)
	}
	start, err := s.tryOrSkip(ctx, fork, nil)
	if err != nil || start.Verdict == Skipped {
		return false, err
	}
	if end, err := s.tryOrSkip(ctx, tip, &start.Count); err != nil || end.Verdict != Bad {
		return false, err
	}
	commits, err := s.Repo.Between(ctx, fork, tip)
	if err != nil {
		return false, err
	}
	if o.Merge == nil {
		o.Merge = new(o.First.Commit)
	}
	return true, s.narrow(ctx, o, start, commits)
}

package store

import (
	"cmp"
	"math"
	"slices"
)

// A Commit is one point of a history, with what was measured at it.
type Commit struct {
	Hash    string   `json:"commit"`
	Subject string   `json:"subject"`
	Author  string   `json:"author,omitempty"`
	Date    string   `json:"date,omitempty"` // as 2026-12-25
	Tags    []string `json:"tags,omitempty"`
	// Position is its place in the range, from 0. A thinned history leaves some places out.
	Position int `json:"position"`
	// Gap says why nothing could be measured, such as "does not build".
	Gap string `json:"gap,omitempty"`
	// Changed describes how the compiler, libc or processor differs from that of
	// the last figures before it. A difference between those figures and these is no step.
	Changed []string `json:"changed,omitempty"`
	// Cases holds counts and amounts. A case that is absent, or has an Error, is a gap in its own course.
	Cases []Case `json:"cases,omitempty"`
}

// A Step is a commit at which figures rose or fell by more than their limits.
type Step struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Moves   []Move `json:"moves"` // the largest first
	// Comparisons explains each case that moved, against the commit that its move is From.
	Comparisons []Comparison `json:"comparisons,omitempty"`
}

// A Move is the change in one figure of one case, between two commits of a history.
type Move struct {
	Key     string  `json:"key"` // see Case.Key
	Backend string  `json:"backend,omitempty"`
	Metric  string  `json:"metric"` // an event of Case.Counts, or a name of Case.Amounts
	From    string  `json:"from"`   // the hash of the commit that Was is of
	To      string  `json:"to"`
	Was     float64 `json:"was"`
	Now     float64 `json:"now"`
	Limit   string  `json:"limit"` // "1%", or a number
	// Suspects are the gaps between From and To of a step. Any of them may be its true cause.
	Suspects []string `json:"suspects,omitempty"`
}

// sortMoves puts the largest relative change first.
func sortMoves(moves []Move) {
	size := func(m Move) float64 { return math.Abs(m.Now-m.Was) / m.Was }
	slices.SortStableFunc(moves, func(a, b Move) int { return cmp.Compare(size(b), size(a)) })
}

// joinHistories gives a run the commits, steps and creep of all its shards.
func (r *Run) joinHistories(shards []*Run) {
	commits, steps := map[string]*Commit{}, map[string]*Step{}
	for _, s := range shards {
		for _, c := range s.Commits {
			if known := commits[c.Hash]; known != nil {
				c.Cases, c.Changed = slices.Concat(known.Cases, c.Cases), union(known.Changed, c.Changed)
				c.Gap = cmp.Or(known.Gap, c.Gap)
			}
			commits[c.Hash] = &c
		}
		for _, step := range s.Steps {
			if known := steps[step.Commit]; known != nil {
				step.Moves, step.Comparisons = slices.Concat(known.Moves, step.Moves), slices.Concat(known.Comparisons, step.Comparisons)
				sortMoves(step.Moves)
			}
			steps[step.Commit] = &step
		}
		r.Metrics, r.Creep = union(r.Metrics, s.Metrics), append(r.Creep, s.Creep...)
	}
	for _, c := range commits {
		if slices.ContainsFunc(c.Cases, func(c Case) bool { return c.Error == "" }) {
			c.Gap = ""
		}
		r.Commits = append(r.Commits, *c)
	}
	slices.SortFunc(r.Commits, func(a, b Commit) int { return a.Position - b.Position })
	for _, c := range r.Commits {
		if step := steps[c.Hash]; step != nil {
			r.Steps = append(r.Steps, *step)
		}
	}
}

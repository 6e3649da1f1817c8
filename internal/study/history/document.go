package history

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/store"
)

// document returns what a survey has found as a run.
func (s *survey) document() *store.Run {
	run := &store.Run{Saved: time.Now().UTC().Truncate(time.Second), Header: map[string]any{}, Steps: s.steps, Creep: s.creep, Incomplete: s.incomplete}
	metrics := map[string]bool{}
	var latest []*reading
	for _, at := range s.positions() {
		run.Commits = append(run.Commits, s.commit(at))
		if measured := s.measuredAt(at); len(measured) > 0 {
			latest = measured
		}
		for _, r := range latest {
			for _, name := range s.metrics(&r.Case) {
				metrics[name] = true
			}
		}
	}
	run.Metrics = metric.Names(metrics)
	for _, r := range latest {
		run.Machine, run.Engine = r.run.Machine, r.run.Engine
		run.Cases, run.Backends = append(run.Cases, r.Case), appendNew(run.Backends, r.Backend)
		run.Warnings = appendNew(run.Warnings, r.run.Warnings...)
		if r.run.Header[ownHarnessKey] == nil {
			run.Notes = appendNew(run.Notes, r.run.Notes...)
		}
	}
	if len(latest) > 0 {
		maps.Copy(run.Header, latest[0].run.Header)
	}
	for _, key := range []string{questionsKey, ownHarnessKey, replacedKey} {
		delete(run.Header, key)
	}
	run.Header["commit"] = s.line.commits[len(s.line.commits)-1].Hash
	run.Notes = slices.Concat(s.notes, s.harnessNotes(), run.Notes, rememberedNotes(run.Commits))
	run.Warnings = slices.Concat(s.warnings, s.noiseWarnings(), run.Warnings)
	return run
}

func (s *survey) measuredAt(at int) (measured []*reading) {
	for _, name := range s.names {
		if r := s.points[at][name]; r != nil && r.Error == "" {
			measured = append(measured, r)
		}
	}
	return measured
}

// commit returns one point of the history, with only the figures of its cases.
func (s *survey) commit(at int) store.Commit {
	c := s.line.commits[at]
	commit := store.Commit{Hash: c.Hash, Subject: c.Subject, Author: c.Author, Date: c.Date, Tags: s.line.tags[c.Hash], Position: at, Changed: s.changed[at]}
	for _, name := range s.names {
		if r := s.points[at][name]; r != nil && r.Error != pipeline.NoCase {
			figures := r.Case
			figures.Notes = nil
			commit.Cases = append(commit.Cases, figures)
		}
	}
	switch {
	case len(s.names) == 0 || len(s.measuredAt(at)) > 0:
	case len(commit.Cases) == 0:
		commit.Gap = "has none of the cases"
	case slices.Contains([]string{pipeline.NoBuild, pipeline.NoStart, notHere}, commit.Cases[0].Error):
		commit.Gap, commit.Cases = commit.Cases[0].Error, nil
	default:
		commit.Gap = "fails every case"
	}
	return commit
}

// harnessNotes says what today's harness hides, and where it could not be used.
func (s *survey) harnessNotes() (notes []string) {
	var own []string
	replaced := ""
	for _, at := range s.positions() {
		for _, r := range s.measuredAt(at) {
			if r.run.Header[ownHarnessKey] != nil {
				own = append(own, s.line.commits[at].Short())
			} else if replaced == "" {
				replaced, _ = r.run.Header[replacedKey].(string)
			}
		}
	}
	if replaced != "" {
		notes = append(notes, "The commits use today's harness and data, so what changed in these files is not measured: "+replaced+".")
	}
	if own = slices.Compact(own); len(own) > 0 {
		notes = append(notes, fmt.Sprintf("Today's benchmarks do not compile at %s, up to %s. Those ran their own, so there an edit of a benchmark shows as a move.",
			format.Plural(len(own), "commit"), own[len(own)-1]))
	}
	return notes
}

func rememberedNotes(commits []store.Commit) []string {
	counted, remembered := 0, 0
	for _, commit := range commits {
		for _, c := range commit.Cases {
			if c.Error == "" {
				counted++
			}
			if c.Remembered {
				remembered++
			}
		}
	}
	if remembered == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Remembered counts: %d of %d. --fresh takes them again.", remembered, counted)}
}

// noiseWarnings names the figures that vary too much for their limit, lest they be taken for flat.
func (s *survey) noiseWarnings() []string {
	var noisy []string
	for _, name := range s.names {
		for _, path := range s.paths(name) {
			wide := func(e edge) bool {
				was, now := e.points()
				return past(s.limits.on(e.metric, e.now.ID), was.Value, max(was.Spread, now.Spread))
			}
			if slices.ContainsFunc(path, wide) {
				noisy = append(noisy, fmt.Sprintf("%s (%s)", name.Key, metric.Of(path[0].metric).Label))
			}
		}
	}
	if len(noisy) == 0 {
		return nil
	}
	return []string{"these vary by more than their limits, so a step may hide in their spread: " + format.Some(noisy, 10)}
}

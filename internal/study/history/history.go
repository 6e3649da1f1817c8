package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/internal/pipeline"
	"github.com/attrib/attrib/internal/suite/shard"
	"github.com/attrib/attrib/store"
)

// A Plan says which commits and figures a history follows.
type Plan struct {
	Range   string // FIRST..LAST
	Stride  Stride
	Metrics []string // empty for instructions and memory
	Store   string   // a folder that keeps the results, or ""
}

// Run follows the spec's cases along a range. With an error it may return a
// run too, which holds what was measured, and says that it is incomplete if it is.
func Run(ctx context.Context, spec pipeline.Spec, plan Plan, log backend.Log) (*store.Run, error) {
	counting := *spec.Count
	// A figure that is kept must not depend on which other cases were selected.
	counting.Options.Isolate = true
	spec.Count = &counting
	m := &meter{spec: spec, log: &commitLog{Log: log}, rehearsed: map[*backend.Backend]bool{}}
	p, err := pipeline.Open(ctx, spec.Source, m.log)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	m.project = p
	commits, err := m.prepare(ctx, plan)
	if err != nil {
		return nil, err
	}
	selected, err := m.selectCases(ctx, commits.commits)
	if err != nil {
		return nil, err
	}

	var names []backend.Name
	for _, t := range selected.Targets {
		names = append(names, t.Name())
	}
	s := newSurvey(commits, m, m.limits, names)
	s.only, s.warnings = plan.Metrics, p.Suite.Unmatched(selected.Known)
	err = s.find(ctx, commits.chosen(plan.Stride))
	if len(s.points) == 0 {
		return nil, err
	}
	run := s.document()
	run.Warnings = slices.Concat(m.warnings, run.Warnings)
	if err == nil {
		err = errors.Join(errors.Join(selected.Failures...), s.unfollowed(m.named(plan)))
	}
	err = errors.Join(m.failure, err)
	run.Incomplete = run.Incomplete || err != nil
	if part := spec.Choice.Shard.String(); part != "" {
		whole := []string{commits.commits[0].Hash + " by " + plan.Stride.String()}
		for _, t := range selected.All {
			whole = append(whole, t.Key())
		}
		run.Shard, run.Selection = part, shard.Selection(whole)
	}
	return run, errors.Join(err, m.folder.failure())
}

// prepare finds the mistakes in a plan before anything is built, and returns its commits.
func (m *meter) prepare(ctx context.Context, plan Plan) (line, error) {
	p := m.project
	if m.spec.Source.Worker != "" || p.Builder.Repo == nil && p.Builder.NoRepo == nil {
		return line{}, errors.New("history builds commits of the project.\nRun it in a git repository, with an attrib.toml, --go, --cargo or --pytest")
	}
	commits, err := findLine(ctx, p, plan.Range)
	if err != nil {
		return line{}, err
	}
	if _, err := p.Prepare(ctx, m.spec); err != nil {
		return line{}, err
	}
	if err := m.checkMetrics(plan); err != nil {
		return line{}, err
	}
	if m.limits.gate, err = p.Gate(m.spec); err != nil {
		return line{}, err
	}
	if plan.Store != "" {
		m.folder, err = openFolder(plan.Store, m.log)
	}
	return commits, err
}

// named returns the metrics that the user has named, in a limit or to be followed.
func (m *meter) named(plan Plan) []string {
	return slices.Concat(plan.Metrics, slices.Sorted(maps.Keys(m.spec.Gate.Metrics)))
}

// checkMetrics refuses figures that no commit could have.
func (m *meter) checkMetrics(plan Plan) error {
	if engine := m.spec.Count.Engine; engine != nil {
		if !engine.CountsWork() && len(plan.Metrics) == 0 {
			return fmt.Errorf("history follows instructions, and %s does not count them here.\nUse --engine callgrind, or choose a figure with --metric", engine.Name())
		}
		return nil
	}
	for _, word := range m.named(plan) {
		if _, known := metric.Find(word); !known {
			return fmt.Errorf("there is no figure %q.\nChoose instructions, allocs, bytes or peak, or an event of --cache-sim", word)
		}
	}
	return nil
}

// unfollowed returns an error for a case that no commit has a figure of, or none of a metric
// that the user named. Such a course has no step, but has not been shown to be flat.
func (s *survey) unfollowed(words []string) error {
	for _, name := range s.names {
		course := s.course(name)
		if len(course) == 0 {
			reason := "the worker has no code for it"
			if r := s.points[len(s.line.commits)-1][name]; r != nil {
				reason = r.Error
			}
			return fmt.Errorf("%s could not be measured at any commit: %s", name.Key, reason)
		}
		last := &course[len(course)-1].Case
		for _, word := range words {
			has := func(r *reading) bool {
				_, err := pipeline.FigureOf(&r.Case, word)
				return err == nil
			}
			if _, err := pipeline.FigureOf(last, word); !slices.ContainsFunc(course, has) {
				return err
			}
		}
	}
	return nil
}

package history

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// findSteps compares the two ends of each questionable edge, and keeps the moves that this confirms.
func (s *survey) findSteps(ctx context.Context) error {
	return s.compare(ctx, s.questionable(), func(edges []edge) {
		for _, e := range edges {
			s.changed[e.now.at] = appendNew(s.changed[e.now.at], s.changes(e)...)
			if move, confirmed := s.confirm(e); confirmed {
				s.addStep(e, move)
			}
		}
	})
}

// figure returns an edge's figure in the comparison of its two ends, and the part of its change that is the code's.
func (s *survey) figure(e edge) (figure store.CountChange, own float64, compared bool) {
	c := s.compared[e.span()][e.name()]
	if c == nil || c.Error != "" {
		return figure, 0, false
	}
	figure, isCount := c.Counts[e.metric]
	compared = isCount
	if !isCount {
		figure, compared = c.Amounts()[e.metric]
	}
	switch {
	case !figure.Moved || isCount && c.LayoutOnly:
	case metric.Of(e.metric).Work:
		own = figure.Now - figure.Was - c.Layout
	default:
		own = figure.Now - figure.Was
	}
	return figure, own, compared
}

// confirm returns an edge as a move, if the comparison of its ends blames the code for passing the limit.
// Otherwise it says why figures that seem to have moved are no finding.
func (s *survey) confirm(e edge) (store.Move, bool) {
	was, now := s.line.commits[e.was.at], s.line.commits[e.now.at]
	figure, own, _ := s.figure(e)
	limit := s.limits.on(e.metric, e.now.ID)
	if past(limit, figure.Was, own) {
		return store.Move{
			Key: e.now.Key(), Backend: e.now.Backend, Metric: e.metric,
			From: was.Hash, To: now.Hash, Was: figure.Was, Now: figure.Now, Limit: limit.String(),
		}, true
	}
	subject := fmt.Sprintf("%s moved by %s in %s from %s to %s", e.now.Key(), format.CountChange(figure), metric.Of(e.metric).Label, was.Short(), now.Short())
	switch c := s.compared[e.span()][e.name()]; {
	case c == nil:
	case c.Error != "":
		s.incomplete = true
		s.warnings = appendNew(s.warnings, fmt.Sprintf("%s may have moved from %s to %s, but failed when those were compared: %s", e.now.Key(), was.Short(), now.Short(), c.Error))
	case !past(limit, figure.Was, figure.Now-figure.Was):
	case figure.Moved:
		s.notes = appendNew(s.notes, subject+", but passed its limit only through data layout.")
	default:
		s.notes = appendNew(s.notes, subject+", but varies too much to tell.")
	}
	return store.Move{}, false
}

// changes describes what differs between an edge's two readings, besides the commit.
func (s *survey) changes(e edge) []string {
	if differences := changed(e.was, e.now); len(differences) > 0 {
		return differences
	}
	// Stored figures may be from before an upgrade of a library, which no header records.
	figure, _, compared := s.figure(e)
	was, now := e.points()
	unexplained := (now.Value - was.Value) - (figure.Now - figure.Was)
	noise := was.Spread + now.Spread + 2*figure.Spread
	if compared && math.Abs(unexplained) > noise && past(s.limits.on(e.metric, e.now.ID), was.Value, unexplained) {
		return []string{"figures that did not repeat when the two commits were compared, as after an upgrade of a library"}
	}
	return nil
}

func (s *survey) addStep(e edge, move store.Move) {
	for _, suspect := range s.line.commits[e.was.at+1 : e.now.at] {
		move.Suspects = append(move.Suspects, suspect.Hash)
	}
	if len(s.steps) == 0 || s.steps[len(s.steps)-1].Commit != move.To {
		s.steps = append(s.steps, store.Step{Commit: move.To, Subject: s.line.commits[e.now.at].Subject})
	}
	step := &s.steps[len(s.steps)-1]
	step.Moves = append(step.Moves, move)
	slices.SortStableFunc(step.Moves, func(a, b store.Move) int { return cmp.Compare(size(b), size(a)) })
	if !slices.ContainsFunc(step.Comparisons, func(c store.Comparison) bool { return c.Key == move.Key && c.Backend == move.Backend }) {
		step.Comparisons = append(step.Comparisons, *s.compared[e.span()][e.name()])
	}
}

// size is a move's relative change. A rise from zero is the largest.
func size(m store.Move) float64 { return math.Abs(m.Now-m.Was) / m.Was }

// appendNew appends the texts that the list does not have yet.
func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

package history

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// A source gives the figures of commits. The meter is one, and the tests have another.
type source interface {
	figures(ctx context.Context, commit checkout.Commit) (answers, error)
	compare(ctx context.Context, was, now checkout.Commit, names []backend.Name) (answers, error)
}

// A survey is one history, while it is being found.
type survey struct {
	line   line
	source source
	limits limits
	names  []backend.Name // the cases, in the order of the suite
	only   []string       // the metrics that the user chose, if any

	points   map[int]map[backend.Name]*reading // by position
	joined   map[backend.Name][][]edge         // memo of paths, until there are more points
	compared map[span]map[backend.Name]*store.Comparison
	changed  map[int][]string // by position, as in store.Commit

	steps           []store.Step
	creep           []store.Move
	notes, warnings []string
	incomplete      bool
}

func newSurvey(commits line, from source, limits limits, names []backend.Name) *survey {
	return &survey{
		line: commits, source: from, limits: limits, names: names,
		points: map[int]map[backend.Name]*reading{}, joined: map[backend.Name][][]edge{},
		compared: map[span]map[backend.Name]*store.Comparison{}, changed: map[int][]string{},
	}
}

// A span is two positions, the earlier first.
type span struct{ from, to int }

// find measures the chosen commits and any between them that it needs, and then judges the courses.
// After an error, the survey holds what was found until then.
func (s *survey) find(ctx context.Context, chosen []int) error {
	for next := chosen; len(next) > 0; next = s.halves() {
		for _, at := range next {
			found, err := s.source.figures(ctx, s.line.commits[at])
			if err != nil {
				return err
			}
			s.points[at] = found.readings(at)
			clear(s.joined)
		}
	}
	if err := s.findSteps(ctx); err != nil {
		return err
	}
	return s.findCreep(ctx)
}

func (s *survey) positions() []int { return slices.Sorted(maps.Keys(s.points)) }

// course returns a case's readings that have figures, the oldest first.
func (s *survey) course(name backend.Name) (course []*reading) {
	for _, at := range s.positions() {
		if r := s.points[at][name]; r != nil && r.Error == "" {
			course = append(course, r)
		}
	}
	return course
}

// metrics names the figures of a case that the history follows: those that the
// user chose, or else its instructions, its amounts and any other count that has a limit.
func (s *survey) metrics(c *store.Case) []string {
	return slices.DeleteFunc(slices.Concat(c.Events(), metric.Names(c.Amounts())), func(name string) bool {
		m := metric.Of(name)
		if len(s.only) > 0 {
			return !slices.ContainsFunc(s.only, func(word string) bool { return means(word, m) })
		}
		_, isCount := c.Counts[name]
		_, limited := s.limits.gate.LimitOn(name, c.ID)
		return isCount && !m.Work && !limited
	})
}

// means reports whether a user's word stands for a metric.
func means(word string, m metric.Metric) bool {
	wanted, _ := metric.Find(word)
	return wanted.Name == m.Name || wanted.Work && m.Work
}

// An edge joins two readings of one figure, between which the case has none.
type edge struct {
	was, now *reading
	metric   string
}

func (e edge) span() span         { return span{e.was.at, e.now.at} }
func (e edge) name() backend.Name { return nameOf(&e.now.Case) }

func (e edge) points() (was, now format.Point) {
	return format.PointOf(&e.was.Case, e.metric), format.PointOf(&e.now.Case, e.metric)
}

// paths returns a case's edges, in order, for each of its metrics.
func (s *survey) paths(name backend.Name) (paths [][]edge) {
	if known, found := s.joined[name]; found {
		return known
	}
	last, edges := map[string]*reading{}, map[string][]edge{}
	for _, r := range s.course(name) {
		for _, m := range s.metrics(&r.Case) {
			if last[m] != nil {
				edges[m] = append(edges[m], edge{last[m], r, m})
			}
			last[m] = r
		}
	}
	for _, m := range metric.Names(edges) {
		paths = append(paths, edges[m])
	}
	s.joined[name] = paths
	return paths
}

// moved reports whether an edge's figures differ by more than their limit, and than their repeats do.
func (s *survey) moved(e edge) bool {
	was, now := e.points()
	change := now.Value - was.Value
	return past(s.limits.on(e.metric, e.now.ID), was.Value, change) && math.Abs(change) > max(was.Spread, now.Spread)
}

// questionable returns the edges on which a step may lie.
func (s *survey) questionable() (edges []edge) {
	for _, name := range s.names {
		for _, e := range slices.Concat(s.paths(name)...) {
			if s.moved(e) || len(changed(e.was, e.now)) > 0 {
				edges = append(edges, e)
			}
		}
	}
	return edges
}

// halves returns the commits to measure next: one within each questionable edge that has any left.
func (s *survey) halves() []int {
	next := map[int]bool{}
	for _, e := range s.questionable() {
		if at, found := s.middle(e.span()); found {
			next[at] = true
		}
	}
	return slices.Sorted(maps.Keys(next))
}

// middle returns the middle of the longest run of untried commits in a span. Those that were tried are gaps.
func (s *survey) middle(within span) (middle int, found bool) {
	longest, start := 0, within.from
	for at := within.from + 1; at <= within.to; at++ {
		if s.points[at] == nil {
			continue
		}
		if length := at - start - 1; length > longest {
			longest, middle = length, (start+at)/2
		}
		start = at
	}
	return middle, longest > 0
}

// compare has the two ends of each edge compared, with all the cases of a span at once.
// It calls judge with each span's edges as soon as they are, the oldest span first.
func (s *survey) compare(ctx context.Context, edges []edge, judge func([]edge)) error {
	bySpan := map[span][]edge{}
	for _, e := range edges {
		bySpan[e.span()] = append(bySpan[e.span()], e)
	}
	for _, at := range slices.SortedFunc(maps.Keys(bySpan), compareSpans) {
		if s.compared[at] == nil {
			s.compared[at] = map[backend.Name]*store.Comparison{}
		}
		var names []backend.Name
		for _, e := range bySpan[at] {
			if s.compared[at][e.name()] == nil {
				names = append(names, e.name())
			}
		}
		found, err := s.source.compare(ctx, s.line.commits[at.from], s.line.commits[at.to], slices.Compact(names))
		if err != nil {
			return err
		}
		maps.Copy(s.compared[at], found.comparisons())
		judge(bySpan[at])
	}
	return nil
}

func compareSpans(a, b span) int {
	if a.to != b.to {
		return a.to - b.to
	}
	return a.from - b.from
}

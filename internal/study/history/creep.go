package history

import (
	"context"
	"math"

	"github.com/attrib/attrib/internal/judge/gate"
)

// findCreep looks along each course for a move past the limit that no single edge made.
func (s *survey) findCreep(ctx context.Context) error {
	var candidates []edge
	for _, name := range s.names {
		for _, path := range s.paths(name) {
			candidates = append(candidates, s.creepAlong(path)...)
		}
	}
	return s.compare(ctx, candidates, func(edges []edge) {
		for _, e := range edges {
			if move, confirmed := s.confirm(e); confirmed {
				s.creep = append(s.creep, move)
			}
		}
	})
}

// creepAlong returns the stretches of a path that may be creep, each as one long edge. None holds a step.
func (s *survey) creepAlong(path []edge) (stretches []edge) {
	limit := s.limits.on(path[0].metric, path[0].now.ID)
	for len(path) > 0 {
		levels, noise := s.levels(path, limit)
		for _, leg := range legs(levels, func(was, change float64) bool { return past(limit, was, change) && math.Abs(change) > noise }) {
			if leg.to-leg.from > 1 {
				stretches = append(stretches, edge{path[leg.from].was, path[leg.to-1].now, path[0].metric})
			}
		}
		path = path[min(len(levels), len(path)):]
	}
	return stretches
}

// levels returns a path's figures up to its first step, without the jumps that layout or
// another compiler made. It also returns the widest spread among them.
func (s *survey) levels(path []edge, limit gate.Limit) (levels []float64, noise float64) {
	first, _ := path[0].points()
	levels, noise = []float64{first.Value}, first.Spread
	jumps := 0.0
	for _, e := range path {
		was, now := e.points()
		if _, questioned := s.compared[e.span()][e.name()]; questioned || len(changed(e.was, e.now)) > 0 {
			figure, own, compared := s.figure(e)
			if !compared || past(limit, figure.Was, own) {
				break
			}
			jumps += now.Value - was.Value - own
		}
		levels = append(levels, now.Value-jumps)
		noise = max(noise, now.Spread)
	}
	return levels, noise
}

// legs returns the rises and falls of some levels that are large, each from one turning point to the next.
// A turn that is not large itself does not end a leg.
func legs(levels []float64, large func(was, change float64) bool) (found []span) {
	low, high := 0, 0 // the last of the lowest and of the highest levels, before the first leg
	for at, level := range levels {
		if len(found) > 0 {
			leg := &found[len(found)-1]
			direction, change := levels[leg.to]-levels[leg.from], level-levels[leg.to]
			if direction*change > 0 {
				leg.to = at
			} else if large(levels[leg.to], change) {
				found = append(found, span{lastAt(levels[:at], levels[leg.to]), at})
			}
			continue
		}
		if level <= levels[low] {
			low = at
		}
		if level >= levels[high] {
			high = at
		}
		if from := min(low, high); large(levels[from], level-levels[from]) {
			found = append(found, span{from, at})
		}
	}
	return found
}

// lastAt returns the last index at which the levels have a value.
func lastAt(levels []float64, value float64) int {
	at := len(levels) - 1
	for levels[at] != value {
		at--
	}
	return at
}

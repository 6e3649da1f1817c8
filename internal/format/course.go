package format

import "github.com/attrib/attrib/store"

// A Course is one figure of one case, along a history.
type Course struct {
	Key, Backend, Metric string
	Points               []Point // one for each of the run's commits
}

// A Point is a course at one commit. The zero Point is a gap.
type Point struct {
	Measured bool
	Value    float64
	Spread   float64 // the range of its repeats
}

// Courses returns the figures that a history follows, case by case. It leaves
// out a figure that no commit has.
func Courses(run *store.Run) []Course {
	type name struct{ key, backend string }
	var order []name
	points := map[name]map[string][]Point{}
	for at, commit := range run.Commits {
		for i := range commit.Cases {
			c := &commit.Cases[i]
			n := name{c.Key(), c.Backend}
			if points[n] == nil {
				order = append(order, n)
				points[n] = map[string][]Point{}
			}
			for _, metric := range run.Metrics {
				point := PointOf(c, metric)
				if !point.Measured {
					continue
				}
				if points[n][metric] == nil {
					points[n][metric] = make([]Point, len(run.Commits))
				}
				points[n][metric][at] = point
			}
		}
	}
	var courses []Course
	for _, n := range order {
		for _, metric := range run.Metrics {
			if list := points[n][metric]; list != nil {
				courses = append(courses, Course{Key: n.key, Backend: n.backend, Metric: metric, Points: list})
			}
		}
	}
	return courses
}

// PointOf returns a case's count or amount of the given name.
func PointOf(c *store.Case, metric string) Point {
	if value, counted := c.Counts[metric]; counted {
		return Point{Measured: true, Value: value, Spread: c.Spreads[metric]}
	}
	value, measured := c.Amounts()[metric]
	return Point{Measured: measured, Value: value, Spread: c.AmountSpreads[metric]}
}

// Has reports whether a move is of this course.
func (c Course) Has(m store.Move) bool {
	return m.Key == c.Key && m.Backend == c.Backend && m.Metric == c.Metric
}

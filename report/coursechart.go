package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
)

// A courseChart draws one figure of one case along a history. Places are
// percentages of the plot, from its left and from its top. It is not drawn with
// gonum, since its steps are links and its text must not scale.
type courseChart struct {
	Case, Label     string
	Figures, Change string
	High, Low       string // the ends of the vertical axis
	First, Last     string // the commits at the ends of the horizontal one
	Line            string // as an SVG path
	Values          string // each commit's figure, parted by semicolons; a gap has none
	Bands           []band
	Steps           []stepMark
}

// A band shades the commits of a gap or a creep, or marks a change of tools.
type band struct {
	Kind, Hint  string
	Left, Width float64
}

type stepMark struct {
	X, Y             float64
	Link, Hint, Tone string
}

// extent returns the least and the greatest figure of a course.
func extent(points []format.Point) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, p := range points {
		if p.Measured {
			low, high = min(low, p.Value), max(high, p.Value)
		}
	}
	return low, high
}

func (h *historyView) charts(title string, courses []format.Course, folded bool) *section {
	s := &section{Title: title, Folded: folded}
	for _, c := range courses {
		s.Courses = append(s.Courses, h.chart(c))
	}
	return s
}

// A scale places a course in its plot. Each commit has an equal share of the width.
type scale struct {
	low, high float64
	commits   int
}

func hundredths(v float64) float64 { return math.Round(v*100) / 100 }

func (s scale) x(commit float64) float64 { return hundredths(100 * commit / float64(s.commits)) }

func (s scale) y(value float64) float64 { return hundredths(100 * (s.high - value) / (s.high - s.low)) }

func (s scale) band(kind, hint string, from, to float64) band {
	return band{kind, hint, s.x(from), s.x(to - from)}
}

func newScale(c format.Course, quiet bool) scale {
	// Without a finding, a difference this small must not fill the plot.
	const leastQuietRange = 0.04
	low, high := extent(c.Points)
	if room := leastQuietRange*high - (high - low); (quiet || low == high) && room > 0 {
		low, high = max(0, math.Floor(low-room/2)), math.Ceil(high+room/2)
	}
	if high <= low {
		high = low + 1
	}
	return scale{low, high, len(c.Points)}
}

func (h *historyView) chart(c format.Course) *courseChart {
	commits, findings := h.run.Commits, h.findings(c)
	s := newScale(c, len(findings) == 0)
	chart := &courseChart{
		Case: h.Name(c.Key, c.Backend), Label: format.EventName(c.Metric), High: format.Count(s.high), Low: format.Count(s.low),
		First: h.Place(commits[0].Hash), Last: h.Place(commits[len(commits)-1].Hash), Line: h.line(c, s), Bands: h.bands(c, s),
	}
	chart.Figures, chart.Change = endToEnd(c)
	values := make([]string, len(c.Points))
	for i, p := range c.Points {
		if p.Measured {
			values[i] = format.PointText(p)
		}
	}
	chart.Values = strings.Join(values, ";")
	for _, f := range findings {
		from, to := float64(h.index[f.move.From]), float64(h.index[f.move.To])
		change := h.moveCells(f.move)[2]
		if f.step == nil {
			// A gap is drawn over a creep.
			chart.Bands = slices.Insert(chart.Bands, 0, s.band("creep", "creep of "+change.Text, from+0.5, to+0.5))
			continue
		}
		hint := "step of " + change.Text + " at " + h.Title(f.step.Commit)
		chart.Steps = append(chart.Steps, stepMark{s.x(to + 0.5), s.y(f.move.Now), stepID(f.step, c.Key, c.Backend), hint, change.Tone})
	}
	return chart
}

// line draws each figure as a level across its commit. It breaks at a gap, and where the tools changed.
func (h *historyView) line(c format.Course, s scale) string {
	var path strings.Builder
	joined := func(i int) bool {
		return i > 0 && i < len(c.Points) && c.Points[i-1].Measured && c.Points[i].Measured && len(h.run.Commits[i].Changed) == 0
	}
	for i, p := range c.Points {
		switch {
		case !p.Measured:
			continue
		case !joined(i):
			fmt.Fprintf(&path, "M%g %g", s.x(float64(i)), s.y(p.Value))
		case p.Value != c.Points[i-1].Value:
			fmt.Fprintf(&path, "V%g", s.y(p.Value))
		}
		if !joined(i+1) || c.Points[i+1].Value != p.Value {
			fmt.Fprintf(&path, "H%g", s.x(float64(i+1)))
		}
	}
	return path.String()
}

// bands marks each run of commits without a figure, and each change of tools.
func (h *historyView) bands(c format.Course, s scale) (bands []band) {
	start := 0
	for i, p := range c.Points {
		if changed := h.run.Commits[i].Changed; len(changed) > 0 {
			bands = append(bands, s.band("changed", strings.Join(changed, "; "), float64(i), float64(i)))
		}
		if p.Measured {
			start = i + 1
		} else if i+1 == len(c.Points) || c.Points[i+1].Measured {
			bands = append(bands, s.band("gap", "not measured", float64(start), float64(i+1)))
		}
	}
	return bands
}

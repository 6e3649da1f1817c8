package report

import (
	"encoding/json"
	"math"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// A flameGraph is the call tree of one metric on both sides. The page's script draws it.
type flameGraph struct {
	Label  string // of the metric
	Root   string // the whole case's change, in words
	Remark string
	Folded bool
	frames []store.Frame
}

// flameGraphs folds all but the most telling graph.
func flameGraphs(c *store.Comparison) (graphs []*flameGraph) {
	for _, name := range metric.Names(c.Stacks) {
		frames := c.Stacks[name]
		if !isTree(frames) {
			continue
		}
		root := store.CountChange{Was: frames[0].Was, Now: frames[0].Now}
		g := &flameGraph{Label: format.EventName(name), frames: frames, Folded: len(graphs) > 0}
		g.Root = format.Signed(root.Now - root.Was)
		if root.Was != 0 {
			g.Root += " (" + format.CountChange(root) + ")"
		}
		compared, counted := c.Counts[name]
		if !counted {
			compared = c.Amounts()[name]
		}
		if math.Abs(compared.Was-root.Was)+math.Abs(compared.Now-root.Now) > 0.01 {
			g.Remark = "Its totals differ from the figures above, since it shows one profile of each side."
		}
		graphs = append(graphs, g)
	}
	return graphs
}

// isTree checks frames that came from a file: one root, and each other frame under an earlier one.
func isTree(frames []store.Frame) bool {
	for i := 1; i < len(frames); i++ {
		if frames[i].Depth < 1 || frames[i].Depth > frames[i-1].Depth+1 {
			return false
		}
	}
	return len(frames) > 0 && frames[0].Depth == 0
}

// Frames lists each frame for the script, as [depth, was, now, label], and then its whole name if that is longer.
func (g *flameGraph) Frames() (string, error) {
	short := format.NamesOf(g.frames, format.WideName, func(f store.Frame) string { return f.Name })
	list := make([][]any, len(g.frames))
	for i, f := range g.frames {
		list[i] = []any{f.Depth, f.Was, f.Now}
		switch {
		case i == 0:
			list[i] = append(list[i], "whole case")
		case f.Joined > 0:
			list[i] = append(list[i], "("+format.Plural(f.Joined, "small function")+")")
		case short[f.Name] == f.Name:
			list[i] = append(list[i], f.Name)
		default:
			list[i] = append(list[i], short[f.Name], f.Name)
		}
	}
	text, err := json.Marshal(list)
	return string(text), err
}

// Package flame reduces a differential profile to a call tree that is small
// enough to keep in a run document, and to draw as a flame graph.
package flame

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
	"github.com/mattn/go-runewidth"

	"github.com/attrib/attrib/store"
)

const (
	// mostFrames bounds the named frames of a tree, so that a run with many moves stays small.
	mostFrames = 300
	// leastShare is the part of the cost, or of the change, that gives a frame a name. A smaller one is a pixel wide.
	leastShare = 0.002
	// longestName cuts the names of templates, which can run to pages.
	longestName = 300
)

// A node is one function on one stack. Its figures include its callees'.
type node struct {
	callees  map[string]*node
	was, now int64
	// cost sums the larger side of each self cost, and change the size of each
	// difference. Unlike a net change, neither is ever less than a callee's.
	cost, change int64
}

// Frames returns the call tree of one sample type of a profile that profile.Diff
// made, with its costs divided by calls. It is nil if that type has no cost.
func Frames(difference *profile.Profile, sampleType string, calls int) []store.Frame {
	index := slices.IndexFunc(difference.SampleType, func(t *profile.ValueType) bool { return t.Type == sampleType })
	if index < 0 {
		return nil
	}
	root := &node{}
	for _, sample := range difference.Sample {
		root.add(sample, sample.Value[index])
	}
	root.sum()
	if root.cost == 0 {
		return nil
	}
	t := tree{root: root, calls: float64(max(calls, 1))}
	t.least = t.threshold()
	t.list(root, "", 0)
	return t.frames
}

// add enters a sample as the self cost of its innermost frame.
func (n *node) add(sample *profile.Sample, value int64) {
	if value == 0 {
		return
	}
	for _, location := range slices.Backward(sample.Location) {
		for _, line := range slices.Backward(location.Line) {
			n = n.callee(line.Function.Name)
		}
	}
	if sample.DiffBaseSample() {
		n.was -= value
	} else {
		n.now += value
	}
}

func (n *node) callee(name string) *node {
	if n.callees == nil {
		n.callees = map[string]*node{}
	}
	if n.callees[name] == nil {
		n.callees[name] = &node{}
	}
	return n.callees[name]
}

// sum turns self costs into inclusive ones.
func (n *node) sum() {
	n.cost, n.change = max(n.was, n.now), max(n.now-n.was, n.was-n.now)
	for _, callee := range n.callees {
		callee.sum()
		n.include(callee)
	}
}

func (n *node) include(other *node) {
	n.was += other.was
	n.now += other.now
	n.cost += other.cost
	n.change += other.change
}

// A tree lists the nodes that matter.
type tree struct {
	root   *node
	calls  float64
	least  float64 // a node is named if its share is above this
	frames []store.Frame
}

// share is a node's part of the cost or of the change, whichever is larger.
func (t *tree) share(n *node) float64 {
	return max(float64(n.cost)/float64(t.root.cost), float64(n.change)/float64(max(t.root.change, 1)))
}

// threshold returns the share that no more than mostFrames nodes exceed.
func (t *tree) threshold() float64 {
	var shares []float64
	var visit func(*node)
	visit = func(n *node) {
		for _, callee := range n.callees {
			if share := t.share(callee); share > leastShare {
				shares = append(shares, share)
				visit(callee)
			}
		}
	}
	visit(t.root)
	if len(shares) <= mostFrames {
		return leastShare
	}
	slices.Sort(shares)
	return shares[len(shares)-mostFrames-1]
}

func (t *tree) frame(n *node, depth int) store.Frame {
	return store.Frame{Depth: depth, Was: float64(n.was) / t.calls, Now: float64(n.now) / t.calls}
}

// list appends a node, its larger callees, and one frame for all its others.
func (t *tree) list(n *node, name string, depth int) {
	own := t.frame(n, depth)
	own.Name = runewidth.Truncate(name, longestName, "…")
	t.frames = append(t.frames, own)
	names := slices.SortedFunc(maps.Keys(n.callees), func(a, b string) int {
		return cmp.Or(cmp.Compare(n.callees[b].cost, n.callees[a].cost), strings.Compare(a, b))
	})
	small, joined := &node{}, 0
	for _, name := range names {
		callee := n.callees[name]
		if t.share(callee) > t.least {
			t.list(callee, cmp.Or(name, "(unknown)"), depth+1)
			continue
		}
		small.include(callee)
		joined++
	}
	if joined > 0 {
		rest := t.frame(small, depth+1)
		rest.Joined = joined
		t.frames = append(t.frames, rest)
	}
}

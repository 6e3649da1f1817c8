package checkout

import (
	"cmp"
	"regexp"
	"sort"
	"strings"
	"sync"
)

// A LineMap says where the lines of one version are in a later one. It is safe
// for concurrent use.
type LineMap struct {
	files map[string]*change // by the earlier name
	later map[string]*change
}

// A change is one file's part of a diff. A name is empty where there is no file.
type change struct {
	from, to string
	hunks    []*hunk
}

// A hunk replaces some lines with others. Either list can be empty.
type hunk struct {
	oldStart, newStart int
	removed, added     []string

	became  map[int]place // by index in removed
	taken   map[int]bool  // by index in added
	pairing sync.Once
}

type place struct {
	file string
	line int
}

func newLineMap(changes []*change) *LineMap {
	m := &LineMap{files: map[string]*change{}, later: map[string]*change{}}
	for _, c := range changes {
		if c.from != "" {
			m.files[c.from] = c
		}
		m.later[c.to] = c
		for _, h := range c.hunks {
			h.became, h.taken = map[int]place{}, map[int]bool{}
		}
	}
	followMoves(changes)
	return m
}

// Map returns where a line is now, also if it was edited or moved, or its file
// renamed. For a line that was deleted, ok is false, and the place is that of
// the line which follows the gap, or line 0 if the file has gone. Line 0 stands
// for the file itself.
func (m *LineMap) Map(file string, line int) (newFile string, newLine int, ok bool) {
	c := m.files[file]
	if c == nil {
		return file, line, true
	}
	h := c.hunkAt(line)
	if h == nil {
		return cmp.Or(c.to, file), line, c.to != ""
	}
	i := line - h.oldStart
	if i >= len(h.removed) {
		return cmp.Or(c.to, file), h.newStart + len(h.added) + i - len(h.removed), c.to != ""
	}
	h.pairing.Do(func() { h.pairEdits(c.to) })
	if to, ok := h.became[i]; ok {
		return to.file, to.line, true
	}
	if c.to == "" {
		return file, 0, false
	}
	return c.to, h.newStart, false
}

// Removed returns the old text of a line that was edited, moved or deleted,
// and "" for any other.
func (m *LineMap) Removed(file string, line int) string {
	if c := m.files[file]; c != nil {
		if h := c.hunkAt(line); h != nil && line-h.oldStart < len(h.removed) {
			return h.removed[line-h.oldStart]
		}
	}
	return ""
}

// Edited reports whether a line of the later version is new or changed. One
// that was only moved or indented is not.
func (m *LineMap) Edited(file string, line int) bool {
	c := m.later[file]
	if c == nil {
		return false
	}
	i := sort.Search(len(c.hunks), func(i int) bool { return c.hunks[i].newStart+len(c.hunks[i].added) > line })
	return i < len(c.hunks) && c.hunks[i].newStart <= line && !c.hunks[i].taken[line-c.hunks[i].newStart]
}

// hunkAt returns the last hunk that starts at or before an old line.
func (c *change) hunkAt(line int) *hunk {
	i := sort.Search(len(c.hunks), func(i int) bool { return c.hunks[i].oldStart > line })
	if i == 0 {
		return nil
	}
	return c.hunks[i-1]
}

func squeeze(line string) string { return strings.Join(strings.Fields(line), "") }

// followMoves finds blocks that were cut and pasted. A line that was removed
// once and added once anchors a block, which extends over equal neighbours.
func followMoves(changes []*change) {
	// Shorter lines, such as "break;", recur by chance.
	const shortestAnchor = 12
	type spot struct {
		file string
		hunk *hunk
		i    int
	}
	removed, added := map[string]int{}, map[string][]spot{}
	for _, c := range changes {
		for _, h := range c.hunks {
			for _, line := range h.removed {
				removed[squeeze(line)]++
			}
		}
	}
	for _, c := range changes {
		for _, h := range c.hunks {
			for i, line := range h.added {
				if text := squeeze(line); len(text) >= shortestAnchor && removed[text] == 1 {
					added[text] = append(added[text], spot{c.to, h, i})
				}
			}
		}
	}
	for _, c := range changes {
		for _, h := range c.hunks {
			for i, line := range h.removed {
				spots := added[squeeze(line)]
				if len(spots) != 1 {
					continue
				}
				to := spots[0]
				join := func(d int) bool {
					a, b := i+d, to.i+d
					if _, done := h.became[a]; done || to.hunk.taken[b] || min(a, b) < 0 || a >= len(h.removed) ||
						b >= len(to.hunk.added) || squeeze(h.removed[a]) != squeeze(to.hunk.added[b]) {
						return false
					}
					h.became[a], to.hunk.taken[b] = place{to.file, to.hunk.newStart + b}, true
					return true
				}
				for d := 0; join(d); d++ {
				}
				for d := -1; join(d); d-- {
				}
			}
		}
	}
}

// pairEdits decides which of the hunk's new lines are edits of its old ones.
// Pairing by position would hand a line's cost to a comment put above it, so
// this takes the pairing, in order, whose lines are most alike.
func (h *hunk) pairEdits(file string) {
	const (
		leastAlike = 0.4     // below this, lines share little more than punctuation
		mostPairs  = 1 << 20 // a larger hunk is a rewrite
	)
	var before, after []int
	for i := range h.removed {
		if _, moved := h.became[i]; !moved {
			before = append(before, i)
		}
	}
	for j := range h.added {
		if !h.taken[j] {
			after = append(after, j)
		}
	}
	if len(before)*len(after) > mostPairs {
		return
	}
	afterTokens := make([]map[string]int, len(after))
	for j := range after {
		afterTokens[j] = tokens(h.added[after[j]])
	}
	// best[i][j] is the greatest likeness of before[i:] and after[j:].
	best := make([][]float64, len(before)+1)
	best[len(before)] = make([]float64, len(after)+1)
	for i := len(before) - 1; i >= 0; i-- {
		best[i] = make([]float64, len(after)+1)
		old := tokens(h.removed[before[i]])
		for j := len(after) - 1; j >= 0; j-- {
			best[i][j] = max(best[i+1][j], best[i][j+1])
			// One line in place of one line is an edit, however great.
			if alike := likeness(old, afterTokens[j]); alike >= leastAlike || len(before) == 1 && len(after) == 1 {
				best[i][j] = max(best[i][j], best[i+1][j+1]+max(alike, leastAlike))
			}
		}
	}
	for i, j := 0, 0; i < len(before) && j < len(after); {
		switch best[i][j] {
		case best[i][j+1]:
			j++
		case best[i+1][j]:
			i++
		default:
			h.became[before[i]] = place{file, h.newStart + after[j]}
			i, j = i+1, j+1
		}
	}
}

var token = regexp.MustCompile(`(\w+)|\S`)

// tokens weighs a word above punctuation, which any two calls have in common.
func tokens(line string) map[string]int {
	const word = 4
	counts := map[string]int{}
	for _, t := range token.FindAllStringSubmatch(line, -1) {
		if t[1] != "" {
			counts[t[0]] += word
		} else {
			counts[t[0]]++
		}
	}
	return counts
}

// likeness runs from 0 to 1. It is the mean of the shares that the common
// tokens have of each line, so that a line is still like itself after much was
// added to it.
func likeness(a, b map[string]int) float64 {
	var common, inA, inB int
	for t, n := range a {
		common += min(n, b[t])
		inA += n
	}
	for _, n := range b {
		inB += n
	}
	if common == 0 {
		return 0
	}
	return (float64(common)/float64(inA) + float64(common)/float64(inB)) / 2
}

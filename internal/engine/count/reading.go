package count

import (
	"fmt"
	"slices"
	"time"

	"github.com/attrib/attrib/internal/judge/stats"
	"github.com/attrib/attrib/internal/trace/calltree"
)

// A Reading is one process's count of one case.
type Reading struct {
	WarmUp   int // calls before the counted ones
	Calls    int
	Tree     *calltree.Tree // totals over the calls
	First    *float64       // the first call's instructions, if they can be seen
	SetAside int64          // instructions that vary by chance, and are not in Tree
	// Doubtful says that two equal readings could be luck, so five are taken.
	Doubtful bool
	// Inexact says that the count is not exact, even if all readings agree.
	Inexact bool
	// Family says that Tree holds the work of child processes too.
	Family   bool
	Notes    []string
	Warnings []string

	totals     []int64 // of Tree, by event
	isolated   bool
	coarse     bool
	partial    bool // Some of the calls' work is not in Tree.
	resets     bool // A reset came before each call.
	took       time.Duration
	inspection *inspection // nil unless it was made straight after the reading
}

// Note adds a note, unless the reading has it.
func (r *Reading) Note(text string) {
	if !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// Warn adds a warning, unless the reading has it.
func (r *Reading) Warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

// equals reports whether two readings are of the same calls, and have the same totals.
func (r *Reading) equals(other *Reading) bool {
	return r.WarmUp == other.WarmUp && r.Calls == other.Calls && slices.Equal(r.totals, other.totals)
}

// agree reports whether all readings have the same instructions.
func agree(readings []*Reading) bool {
	return !slices.ContainsFunc(readings, func(r *Reading) bool { return r.Inexact || r.totals[0] != readings[0].totals[0] })
}

func summarize(readings []*Reading) Count {
	slices.SortStableFunc(readings, func(a, b *Reading) int { return slices.Compare(a.totals, b.totals) })
	median := readings[len(readings)/2]
	count := Count{
		Window: Window{WarmUp: median.WarmUp, Calls: median.Calls}, Events: map[string]float64{}, Repeats: len(readings), Exact: len(readings) > 1 && agree(readings),
		Isolated: true, Coarse: median.coarse, First: median.First, Tree: median.Tree, Notes: median.Notes,
		PageHeap: float64(max(0, median.SetAside)) / float64(median.Calls),
	}
	for event, name := range median.Tree.Events {
		var values []float64
		for _, r := range readings {
			values = append(values, float64(r.totals[event])/float64(r.Calls))
		}
		count.Events[name] = values[len(readings)/2]
		if event == 0 && len(readings) >= ManyRepeats && !count.Exact {
			count.Interval = medianInterval(values)
		}
		if spread := stats.Range(values); spread > 0 || event == 0 && !count.Exact && len(readings) > 1 {
			if count.Spreads == nil {
				count.Spreads = map[string]float64{}
			}
			count.Spreads[name] = spread
		}
	}
	for _, r := range readings {
		count.Isolated = count.Isolated && r.isolated
		count.Partial = count.Partial || r.partial
		for _, warning := range r.Warnings {
			if !slices.Contains(count.Warnings, warning) {
				count.Warnings = append(count.Warnings, warning)
			}
		}
	}
	return count
}

// medianInterval bounds the true median of ManyRepeats sorted values, with 99% confidence.
func medianInterval(sorted []float64) *[2]float64 {
	// The chance that at most two of fifteen fall on one side of it is 121 in 32,768.
	const outside = 2
	return &[2]float64{sorted[outside], sorted[len(sorted)-1-outside]}
}

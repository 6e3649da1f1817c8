package layout

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
)

// Note words a verdict that rests on so many variations, for a count that was
// this before. It is empty if the move simply stands.
func (v Verdict) Note(variations int, was float64) string {
	percent := func(instructions float64) string { return format.Change(instructions / was) }
	bounds := ""
	if v.Lo != v.Hi {
		bounds = fmt.Sprintf(" [%s, %s]", percent(v.Lo), percent(v.Hi))
	}
	switch {
	case v.Open:
		return fmt.Sprintf("the count depends on addresses or hash seeds: over %d layouts the change is within%s, which leaves it open", variations, bounds)
	case v.Only() && bounds != "":
		return fmt.Sprintf("only layout, from %s: over %d other layouts the sides do not differ%s", v.causes(), variations, bounds)
	case v.Only():
		return fmt.Sprintf("only layout, from %s: in %d other layouts both sides do the same work", v.causes(), variations)
	case v.Layout == 0:
		return ""
	}
	about := ""
	if v.Estimated {
		about = "about "
	}
	return fmt.Sprintf("the change is %s%s, or %s%s, which survives %d other layouts; the other %s is layout, from %s",
		about, format.Signed(v.Change), percent(v.Change), bounds, variations, format.Signed(v.Layout), v.causes())
}

// causes names those that account for a good share of the layout's part, the largest first.
func (v Verdict) causes() string {
	const leastShare = 0.1
	causes := slices.SortedFunc(maps.Keys(v.Causes), func(a, b Cause) int {
		return cmp.Or(cmp.Compare(math.Abs(v.Causes[b]), math.Abs(v.Causes[a])), cmp.Compare(a, b))
	})
	var names []string
	for _, cause := range causes {
		if math.Abs(v.Causes[cause]) >= leastShare*math.Abs(v.Layout) {
			names = append(names, cause.String())
		}
	}
	return strings.Join(names, ", and ")
}

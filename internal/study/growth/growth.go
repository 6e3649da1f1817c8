// Package growth fits counts against sizes: cost ≈ c × size^exponent.
package growth

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"

	"github.com/attrib/attrib/store"
)

// Notable is the least change of an exponent that is flagged. It means a
// quarter more cost for each tenfold size.
const Notable = 0.1

// A Series is one operation on one backend, across its sizes.
type Series struct {
	Name    string  `json:"name"` // the operation, and the labels that are not its size
	Backend string  `json:"backend,omitempty"`
	By      string  `json:"by"` // "bits", or the label that holds the size
	Event   string  `json:"event"`
	Points  []Point `json:"points"` // smallest first

	// Exponent is the slope of the least-squares line through the logarithms.
	Exponent float64 `json:"exponent"`
	// Misfit is the most by which a count and that line differ, as a fraction
	// of the smaller.
	Misfit float64 `json:"misfit"`

	// Net is the exponent through the three largest sizes once a fixed cost is
	// taken off. It is nil unless there is such a cost, and it matters.
	Net *float64 `json:"net_exponent,omitempty"`

	Was *Series `json:"was,omitempty"` // the baseline's, over the same sizes
	// Changed says that the exponent differs notably from the baseline's,
	// over all sizes or between the two largest.
	Changed bool `json:"changed,omitempty"`
}

// A Point is one size's count.
type Point struct {
	ID    string  `json:"id"`
	Size  float64 `json:"size"`
	Count float64 `json:"count"`
	Exact *bool   `json:"exact,omitempty"`
	// Exponent is that from the size before; the first has none.
	Exponent *float64 `json:"exponent,omitempty"`

	// Function has the largest self cost, which is Share of the count.
	Function  string  `json:"function,omitempty"`
	Share     float64 `json:"share,omitempty"`
	TakesOver bool    `json:"takes_over,omitempty"` // another function led at the size before
	// Enters lists the functions of some weight that no smaller size ran, the
	// least called first. They mark a change of algorithm.
	Enters []string `json:"enters,omitempty"`
}

// Last returns the exponent between the two largest sizes, where fixed costs
// matter least.
func (s *Series) Last() float64 { return *s.Points[len(s.Points)-1].Exponent }

// A sized is a counted case and its size.
type sized struct {
	size float64
	*store.Case
}

// fit needs two cases or more, of distinct sizes. Sizes and counts are above 0.
func fit(s Series, cases []sized) *Series {
	const weighty = 0.003 // a function that only steers a recursion has little self cost
	cases = slices.SortedFunc(slices.Values(cases), func(a, b sized) int { return cmp.Compare(a.size, b.size) })
	s.Event = cases[0].Event()
	var xs, ys []float64
	seen := map[string]bool{}
	for i, c := range cases {
		p := Point{ID: c.ID, Size: c.size, Count: c.Counts[s.Event], Exact: c.Exact}
		xs, ys = append(xs, math.Log(p.Size)), append(ys, math.Log(p.Count))
		functions := slices.SortedStableFunc(slices.Values(c.Functions), func(a, b store.Function) int { return cmp.Compare(b.Self, a.Self) })
		if len(functions) > 0 {
			p.Function, p.Share = functions[0].Name, functions[0].Self/p.Count
		}
		if i > 0 {
			before := s.Points[i-1]
			p.Exponent = new((ys[i] - ys[i-1]) / (xs[i] - xs[i-1]))
			p.TakesOver = p.Function != "" && before.Function != "" && p.Function != before.Function
		}
		known := len(seen) > 0
		// The function that steers an algorithm is called less often than its helpers.
		slices.SortStableFunc(functions, func(a, b store.Function) int {
			return cmp.Compare(cmp.Or(a.Calls, math.Inf(1)), cmp.Or(b.Calls, math.Inf(1)))
		})
		for _, f := range functions {
			if known && !seen[f.Name] && f.Self >= weighty*p.Count {
				p.Enters = append(p.Enters, f.Name)
			}
			seen[f.Name] = true
		}
		s.Points = append(s.Points, p)
	}
	intercept, slope := stat.LinearRegression(xs, ys, nil, false)
	s.Exponent = slope
	for i := range xs {
		s.Misfit = max(s.Misfit, math.Expm1(math.Abs(ys[i]-intercept-slope*xs[i])))
	}
	if n := len(s.Points); n >= 3 {
		if k := netExponent([3]Point(s.Points[n-3:])); k-s.Last() >= Notable {
			s.Net = &k
		}
	}
	return &s
}

// netExponent solves count = a + b × size^k for k. It is 0 if no k up to 8 fits,
// or if the counts rise too little to tell.
func netExponent(p [3]Point) float64 {
	const leastRise = 1.02
	if p[1].Count < leastRise*p[0].Count || p[2].Count < leastRise*p[1].Count || p[2].Enters != nil {
		return 0
	}
	// The ratio of the two rises has no a or b in it, and grows with k.
	tooSteep := func(k float64) bool {
		x, z := math.Pow(p[0].Size/p[1].Size, k), math.Pow(p[2].Size/p[1].Size, k)
		return (z-1)/(1-x) > (p[2].Count-p[1].Count)/(p[1].Count-p[0].Count)
	}
	const steps, step = 8000, 0.001
	i := sort.Search(steps, func(i int) bool { return tooSteep((float64(i) + 0.5) * step) })
	return float64(i%steps) * step
}

func (s *Series) setAgainst(was *Series) {
	s.Was = was
	s.Changed = math.Abs(s.Exponent-was.Exponent) >= Notable || math.Abs(s.Last()-was.Last()) >= Notable
}

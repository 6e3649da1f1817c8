// Package gate decides whether a run passes.
package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gobwas/glob"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// A Gate holds the limits of a run. The zero Gate has none.
type Gate struct {
	rules      map[string][]rule // by metric, the longest pattern first
	override   bool              // The caller has set the limit on instructions.
	limited    bool              // The caller has set some limit.
	failSlower bool
	strict     bool
}

type rule struct {
	pattern string
	match   func(string) bool
	limit   Limit
}

// Rules are what a caller asks of a run, beyond a suite's limits.
type Rules struct {
	// Each limit takes the place of the suite's limits on the same metric.
	Limit      string            // on instructions
	Metrics    map[string]string // on other figures, by name
	FailSlower bool
	// Strict refuses to pass a case that is inconclusive, or an edit that was not measured.
	Strict bool
}

// New makes a gate from further rules, and from limits by glob over ids and then by metric.
func New(limits map[string]map[string]string, rules Rules) (*Gate, error) {
	g := &Gate{rules: map[string][]rule{}, override: rules.Limit != "", limited: rules.Limited(), failSlower: rules.FailSlower, strict: rules.Strict}
	for pattern, table := range limits {
		for word, text := range table {
			r, err := newRule(pattern, text, fmt.Sprintf("[limits] %q", pattern))
			if err != nil {
				return nil, err
			}
			g.rules[keyOf(word)] = append(g.rules[keyOf(word)], r)
		}
	}
	given := map[string]string{}
	maps.Copy(given, rules.Metrics)
	if g.override {
		given[work] = rules.Limit
	}
	for name, text := range given {
		r, err := newRule("*", text, "--limit")
		if err != nil {
			return nil, err
		}
		g.rules[name] = []rule{r}
	}
	for _, list := range g.rules {
		slices.SortFunc(list, func(a, b rule) int {
			return cmp.Or(len(b.pattern)-len(a.pattern), cmp.Compare(a.pattern, b.pattern))
		})
	}
	return g, nil
}

func newRule(pattern, text, where string) (rule, error) {
	limit, err := ParseLimit(text)
	if err != nil {
		return rule{}, fmt.Errorf("%s: %w", where, err)
	}
	compiled, err := glob.Compile(pattern)
	if err != nil {
		return rule{}, fmt.Errorf("%s is not a glob: %w", where, err)
	}
	return rule{pattern, compiled.Match, limit}, nil
}

// Limit returns the limit on a case's instructions, if it has one.
func (g *Gate) Limit(id string) (Limit, bool) { return g.LimitOn(work, id) }

// LimitOn returns the limit on one of a case's metrics, if it has one.
func (g *Gate) LimitOn(name, id string) (Limit, bool) {
	for _, r := range g.rules[keyOf(name)] {
		if r.pattern == id || r.match(id) {
			return r.limit, true
		}
	}
	return Limit{}, false
}

// An Outcome says how a run stands to the gate.
type Outcome int

// The outcomes, each outranking those before it. Their values are the exit statuses.
const (
	Pass    Outcome = iota
	Finding         // a limit is passed, a case is slower, or backends disagree
	NotDone         // the run cannot answer the question
)

// A Result is an outcome, and a sentence for each cause of it.
type Result struct {
	Outcome Outcome
	Reasons []string
}

func (r *Result) add(outcome Outcome, reason string) {
	r.Outcome, r.Reasons = max(r.Outcome, outcome), append(r.Reasons, reason)
}

func (r *Result) addCases(outcome Outcome, keys []string, what string) {
	keys = slices.Compact(keys)
	if len(keys) == 1 {
		r.add(outcome, fmt.Sprintf("%s %s", keys[0], what))
	} else if len(keys) > 1 {
		r.add(outcome, fmt.Sprintf("%s and %s %s", keys[0], format.Plural(len(keys)-1, "other case"), what))
	}
}

// Apply judges a run, and returns a copy whose comparisons are marked with
// their limits. Marks that the gate has no rule for stay, and count.
func (g *Gate) Apply(judged *store.Run) (*store.Run, Result) {
	run := new(*judged)
	run.Comparisons = slices.Clone(judged.Comparisons)
	var over, open, slower, uncounted, untimed, failed, disagreeing []string
	left := unjudged{missing: map[string][]store.Comparison{}, open: map[string][]string{}}
	for i := range run.Comparisons {
		c := &run.Comparisons[i]
		c.OverLimit = workOver(*c)
		if limit, ok := g.Limit(c.ID); ok && c.Error == "" {
			if metric.Of(c.Event()).Work {
				*c = g.mark(*c, limit, run.OtherMachine)
			} else {
				uncounted = append(uncounted, c.Key)
			}
		}
		*c = g.markMetrics(*c, left)
		switch {
		case !g.failSlower || c.Error != "" || c.Time == nil && (!c.Moved() || c.LayoutOnly):
		case c.Time == nil || c.Time.Verdict == store.Inconclusive || run.OtherMachine:
			untimed = append(untimed, c.Key)
		default:
			c.FailSlower = c.Time.Verdict == store.Slower
		}
		if c.OverLimit {
			over = append(over, c.Key)
		}
		if c.Inconclusive {
			open = append(open, c.Key)
		}
		if c.FailSlower {
			slower = append(slower, c.Key)
		}
		if c.Error != "" {
			failed = append(failed, c.Key)
		}
	}
	for i := range run.Cases {
		c := &run.Cases[i]
		if c.Error != "" {
			failed = append(failed, c.Key())
		}
		if c.Check != nil && c.Check.Status == store.Disagrees {
			disagreeing = append(disagreeing, c.Key())
		}
	}
	slices.Sort(failed)
	slices.Sort(disagreeing)

	var r Result
	r.addCases(Finding, over, "rose past the limit")
	r.addCases(Finding, slower, "became slower")
	r.addCases(Finding, disagreeing, "gave different results on different backends")
	r.addCases(NotDone, failed, "could not be measured")
	r.addCases(NotDone, untimed, "got no usable verdict from the clock, which --fail-slower needs")
	g.addUnjudged(&r, run, left)
	g.addDoubts(&r, open, run.Unmeasured)
	if g.override {
		r.addCases(NotDone, uncounted, "had no count of instructions on both sides, which --limit needs")
	} else {
		r.addCases(Pass, uncounted, "had no count of instructions on both sides, so [limits] were not applied")
	}
	if run.Incomplete {
		r.add(NotDone, "the run is incomplete")
	}
	if run.OtherIncomplete && (len(g.rules) > 0 || g.failSlower) {
		r.add(NotDone, "the saved run is incomplete, so some cases may have had nothing to be held against")
	}
	switch {
	case run.Shard != "" && (run.Compared() || len(run.Cases) == 0):
		// A shard may rightly hold only new cases. The merged run is judged again.
	case run.Incomplete && run.Compared() && len(run.Comparisons) == 0:
		// The run ended before it could compare a case, which has been said.
	case run.Compared() && len(run.Comparisons) == 0:
		r.add(NotDone, "no case could be compared: the two sides have none in common that both measured alike")
	case g.failSlower && run.Compared() && !slices.ContainsFunc(run.Comparisons, gateable):
		r.add(NotDone, "no case has a time or a count on both sides, and no gate rests on a benchmark's own units")
	case !run.Compared() && (g.limited || g.failSlower):
		r.add(NotDone, "--limit and --fail-slower need another side: give --baseline, --baseline-worker or --compare")
	}
	return run, r
}

func gateable(c store.Comparison) bool {
	return c.Time != nil || len(c.Counts) > 0 || len(c.Units) == 0
}

package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/internal/metric"
	"github.com/attrib/attrib/store"
)

// work is the key under which a gate keeps the limits on instructions, whichever engine counts them.
const work = ""

// keyOf returns the key of the metric that a user means by a word.
func keyOf(word string) string {
	m, _ := metric.Find(strings.TrimSpace(word))
	if m.Work {
		return work
	}
	return m.Name
}

// WithLimit returns the rules with one more limit, written AMOUNT for instructions or METRIC=AMOUNT.
func (r Rules) WithLimit(text string) (Rules, error) {
	word, amount, named := strings.Cut(text, "=")
	if !named {
		word, amount = "", text
	} else if strings.TrimSpace(word) == "" {
		return r, fmt.Errorf("%q names no metric.\nWrite it as in allocs=0 or bytes=5%%", text)
	}
	if _, err := ParseLimit(amount); err != nil {
		return r, err
	}
	if keyOf(word) == work {
		r.Limit = amount
		return r, nil
	}
	metrics := map[string]string{}
	maps.Copy(metrics, r.Metrics)
	metrics[keyOf(word)] = amount
	r.Metrics = metrics
	return r, nil
}

// Limited reports whether the rules hold a limit of any kind.
func (r Rules) Limited() bool { return r.Limit != "" || len(r.Metrics) > 0 }

// change returns a comparison's change in a count or an amount.
func change(c store.Comparison, name string) (store.CountChange, bool) {
	if count, counted := c.Counts[name]; counted {
		// Where data lies decides what a cache misses, too.
		count.Moved = count.Moved && !c.LayoutOnly
		return count, true
	}
	amount, measured := c.Amounts()[name]
	return amount, measured
}

// unjudged lists, by metric, the cases on which a limit could not be settled.
type unjudged struct {
	missing map[string][]store.Comparison // A side has no figure.
	open    map[string][]string           // The figure varies by more than the limit.
}

// markMetrics returns a comparison with what its limits on other figures than
// instructions say. Its OverLimit must so far be for instructions alone.
func (g *Gate) markMetrics(c store.Comparison, left unjudged) store.Comparison {
	marks := map[string]store.MetricLimit{}
	maps.Copy(marks, c.Limits)
	for name := range g.rules {
		limit, limited := g.LimitOn(name, c.ID)
		if name == work || !limited || c.Error != "" {
			continue
		}
		figure, measured := change(c, name)
		if !measured {
			left.missing[name] = append(left.missing[name], c)
			continue
		}
		over := figure.Moved && limit.Passed(figure.Was, figure.Now)
		marks[name] = store.MetricLimit{Limit: limit.String(), Over: over}
		if !over && limit.Passed(figure.Was, figure.Was+figure.Spread) && limit.Passed(figure.Was, figure.Now+figure.Spread) {
			left.open[name] = append(left.open[name], c.Key)
		}
	}
	if len(marks) == 0 {
		return c
	}
	if c.Limit != "" {
		marks[c.Event()] = store.MetricLimit{Limit: c.Limit, Over: c.OverLimit}
	}
	c.Limits = marks
	c.OverLimit = slices.ContainsFunc(slices.Collect(maps.Values(marks)), func(l store.MetricLimit) bool { return l.Over })
	return c
}

// workOver reports whether an earlier gate found a comparison's instructions past their limit.
func workOver(c store.Comparison) bool {
	if len(c.Limits) > 0 {
		return c.Limits[c.Event()].Over
	}
	return c.OverLimit
}

// addUnjudged refuses a limit on what was not measured, and warns of one that is narrower than the noise.
func (g *Gate) addUnjudged(r *Result, run *store.Run, left unjudged) {
	for _, name := range metric.Names(left.missing) {
		var keys []string
		for _, c := range left.missing[name] {
			keys = append(keys, c.Key)
		}
		r.addCases(NotDone, keys, "had no figure for "+name+" on both sides, which its limit needs: "+whyMissing(run, left.missing[name][0], name))
	}
	for _, name := range metric.Names(left.open) {
		cause := "varied in " + name + " by more than the limit, so the gate cannot tell"
		if g.strict {
			r.addCases(NotDone, left.open[name], cause)
		} else {
			r.add(Pass, "warning: "+format.Some(left.open[name], 3)+" "+cause+", and --strict makes this exit 2")
		}
	}
}

func whyMissing(run *store.Run, of store.Comparison, name string) string {
	for i := range run.Cases {
		if c := &run.Cases[i]; c.Missing[name] != "" && c.Backend == of.Backend && c.Key() == of.Key {
			return c.Missing[name]
		}
	}
	compared := slices.Concat(of.Events(), metric.Names(of.Amounts()))
	if len(compared) == 0 {
		return "no count or amount was compared"
	}
	return "the figures that were compared are " + strings.Join(compared, ", ")
}

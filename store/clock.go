package store

import (
	"cmp"
	"math"
	"slices"

	"github.com/attrib/attrib/internal/judge/stats"
)

// compareTimes leaves P and Verdict to judge, which sees the whole run.
func compareTimes(was, now *Case, paired bool) *TimeChange {
	if (was.Empty == nil) != (now.Empty == nil) {
		was, now = withEmptyCall(was), withEmptyCall(now)
	}
	a, b := was.Times(), now.Times()
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	// A case may have other samples than the pairs that its verdict rests on.
	if n := len(was.Pairs); paired && n > 1 && n == len(now.Pairs) {
		if x, y := slices.Concat(was.Pairs...), slices.Concat(now.Pairs...); len(x) > 0 && len(y) > 0 {
			a, b = x, y
		}
	}
	t := &TimeChange{PRaw: 1, WasSummary: stats.Summary(a), NowSummary: stats.Summary(b)}
	t.Was, t.Now = t.WasSummary[2], t.NowSummary[2]
	t.Identical = paired && now.Identical
	var logs []float64
	switch n := len(was.Pairs); {
	case !paired || n != len(now.Pairs):
	case n == 1:
		t.Design, logs = OnePair, logRatios(was.Pairs[0], now.Pairs[0])
	case n > 1:
		t.Design, logs = Pairs, logRatios(medians(was.Pairs), medians(now.Pairs))
	}
	t.NWas, t.NNow = len(logs), len(logs)
	var change stats.Estimate // of the log ratio
	switch {
	case t.Design == "" || t.Design == OnePair && logs == nil:
		t.Design, t.NWas, t.NNow = Unpaired, len(a), len(b)
		if t.Was <= 0 || t.Now <= 0 {
			return t
		}
		ratio := stats.MedianRatio(a, b)
		change = stats.Estimate{Value: math.Log(ratio.Value), Lo: math.Log(ratio.Lo), Hi: math.Log(ratio.Hi)}
		t.PRaw = stats.MannWhitney(a, b)
	case logs == nil:
		return t
	case t.Design == OnePair:
		change, t.PRaw = stats.MedianOf(logs), stats.Wilcoxon(logs)
	default:
		units, layouts := byLayout(logs, was, now)
		change, t.PRaw = stats.MeanTest(units)
		t.Spread = new(stats.StdDev(logs))
		if layouts > 0 {
			t.Layouts, t.LayoutSpread = layouts, new(stats.StdDev(units))
		}
	}
	t.Change = fraction(change.Value)
	if t.Design == Unpaired && t.Change != nil {
		*t.Change = t.Now/t.Was - 1
	}
	// Samples too few for a p below 0.05 cannot support a 95% interval either.
	if lo, hi := fraction(change.Lo), fraction(change.Hi); lo != nil && hi != nil && t.floor() <= 0.05 {
		t.Lo, t.Hi = lo, hi
	}
	return t
}

// withEmptyCall returns a case with the times as they were taken. Only some
// commands subtract the empty call, and times must be compared like with like.
func withEmptyCall(c *Case) *Case {
	if c.Empty == nil {
		return c
	}
	restore := func(times []float64) (whole []float64) {
		for _, t := range times {
			whole = append(whole, t+*c.Empty)
		}
		return whole
	}
	raw := &Case{Samples: restore(c.Samples), Layouts: c.Layouts, Identical: c.Identical}
	for _, times := range c.Pairs {
		raw.Pairs = append(raw.Pairs, restore(times))
	}
	return raw
}

func medians(pairs [][]float64) []float64 {
	middles := make([]float64, len(pairs))
	for i, samples := range pairs {
		middles[i] = stats.Median(samples)
	}
	return middles
}

// logRatios returns nil unless the sides are equally long, and all positive.
func logRatios(was, now []float64) []float64 {
	if len(was) == 0 || len(was) != len(now) || min(slices.Min(was), slices.Min(now)) <= 0 {
		return nil
	}
	logs := make([]float64, len(was))
	for i := range logs {
		logs[i] = math.Log(now[i]) - math.Log(was[i])
	}
	return logs
}

// fraction turns a log ratio into a change, or nil if there is none to give.
func fraction(log float64) *float64 {
	if !(math.Abs(log) < 700) {
		return nil
	}
	return new(math.Expm1(log))
}

// floor is the smallest raw p that the samples could have given.
func (t *TimeChange) floor() float64 {
	spread := cmp.Or(t.LayoutSpread, t.Spread)
	switch {
	case t.Design == Unpaired:
		return stats.MannWhitneyFloor(t.NWas, t.NNow)
	case t.Design == OnePair:
		return stats.WilcoxonFloor(t.NNow)
	case spread != nil && *spread < 1e-12 && t.PRaw < 1:
		// Without any spread, the t-test gave way to the signs.
		return t.PRaw
	}
	return 0
}

// judge corrects the p values over the run, and gives the verdicts and findings.
func (r *Run) judge() {
	var times []*TimeChange
	var raw []float64
	for i := range r.Comparisons {
		if t := r.Comparisons[i].Time; t != nil {
			times, raw = append(times, t), append(raw, t.PRaw)
		}
	}
	// Holm's factor for the next test to be passed is the number that are left.
	left := len(times)
	for i, p := range stats.Holm(raw) {
		times[i].P = p
		if p < r.Alpha {
			left--
		}
	}
	needed := map[Design]int{
		Unpaired: stats.SamplesNeeded(len(times), r.Alpha),
		OnePair:  stats.RoundsNeeded(len(times), r.Alpha),
		Pairs:    stats.RoundsNeeded(len(times), r.Alpha),
	}
	for _, t := range times {
		t.Needed = 0
		switch {
		case t.Change == nil:
			t.Verdict = Inconclusive
		case t.Identical:
			t.Verdict = NoChange
		case t.P >= r.Alpha && t.floor()*float64(left) >= r.Alpha:
			t.Verdict, t.Needed = Inconclusive, needed[t.Design]
		case t.P >= r.Alpha:
			t.Verdict = NoChange
		// On the log scale, swapping the sides swaps Faster and Slower.
		case math.Abs(math.Log1p(*t.Change)) <= math.Log1p(r.Threshold)+1e-12:
			t.Verdict = SmallChange
		case *t.Change > 0:
			t.Verdict = Slower
		default:
			t.Verdict = Faster
		}
	}
	for i := range r.Comparisons {
		c := &r.Comparisons[i]
		c.Finding = c.finding(r.OtherMachine)
		c.FailSlower = c.FailSlower && c.Time != nil && c.Time.Verdict == Slower
	}
	r.judgeUnits()
	r.warnOfClock(times)
}

func (c *Comparison) finding(otherMachine bool) Finding {
	count, counted := c.Counts[c.Event()]
	verdict := Inconclusive
	if c.Time != nil && !otherMachine {
		verdict = c.Time.Verdict
	}
	countMoved := count.Moved && !c.LayoutOnly
	clockMoved := verdict == Faster || verdict == Slower
	switch {
	case !counted:
		return ""
	case c.Inconclusive:
		return Undecided
	case !countMoved && clockMoved:
		return ClockOnly
	case !countMoved && len(c.MovedAmounts()) > 0:
		return AmountOnly
	case !countMoved:
		return Unchanged
	case verdict == Inconclusive:
		return CountOnly
	case !clockMoved:
		return Unconfirmed
	case (c.Change() > 0) == (verdict == Slower):
		return Confirmed
	}
	return Contradicted
}

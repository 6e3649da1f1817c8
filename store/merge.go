package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Merge joins all the shards of one run, in any order, and judges the clock
// anew with Holm's correction over the whole. It refuses a shard that is
// missing, repeated or from another run; its errors count the arguments from 1.
func Merge(shards ...*Run) (*Run, error) {
	shards, err := orderShards(shards)
	if err != nil {
		return nil, err
	}
	// A shard without cases built nothing, so its header says little.
	first := shards[max(0, slices.IndexFunc(shards, func(s *Run) bool { return len(s.Cases) > 0 }))]
	r := &Run{
		Machine: first.Machine, Header: first.Header, Engine: first.Engine, Baseline: first.Baseline, BaselineName: first.BaselineName,
		Selection: first.Selection, Alpha: first.Alpha, Threshold: first.Threshold, Sampling: first.Sampling,
	}
	r.Unmeasured = unmeasuredByAll(shards)
	holder := map[caseKey]*Run{}
	for _, s := range shards {
		if err := sameRun(first, s); err != nil {
			return nil, err
		}
		for i := range s.Cases {
			key := caseKey{s.Cases[i].Key(), s.Cases[i].Backend}
			if other := holder[key]; other != nil && other != s {
				return nil, fmt.Errorf("shards %s and %s both hold %s.\nEvery shard must come from the same command", other.Shard, s.Shard, key.key)
			}
			holder[key] = s
		}
		r.add(s)
		// An earlier shard's saved file is enough to make a tree dirty, so this is no proof of other code.
		if len(s.Cases) > 0 && fmt.Sprint(s.Header["dirty"]) != fmt.Sprint(first.Header["dirty"]) {
			r.warn("only some shards had uncommitted changes")
		}
		for _, difference := range differingFacts(first.Header, s.Header) {
			r.warn("the shards differ in %s", difference)
		}
	}
	// Against a saved run, each shard may have missed the cases of the others.
	held := map[string]bool{}
	for _, c := range r.Now() {
		key := caseKey{c.Key(), c.Backend}
		held[key.name(false)], held[key.name(true)] = true, true
	}
	r.OnlySaved = orNil(slices.DeleteFunc(r.OnlySaved, func(name string) bool { return held[name] }))
	slices.SortStableFunc(r.Cases, func(a, b Case) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(r.Comparisons, func(a, b Comparison) int { return cmp.Compare(a.ID, b.ID) })
	r.joinHistories(shards)
	if r.Compared() {
		r.Alpha = cmp.Or(r.Alpha, DefaultOptions().Alpha)
		r.judge()
	}
	return r, nil
}

func (r *Run) add(s *Run) {
	if s.Saved.After(r.Saved) {
		r.Saved = s.Saved
	}
	if s.Machine != r.Machine && len(s.Cases) > 0 {
		r.Machine = "several"
	}
	if s.Drift != nil && (r.Drift == nil || s.Drift.Spread > r.Drift.Spread) {
		r.Drift = s.Drift
	}
	r.Incomplete = r.Incomplete || s.Incomplete
	r.OtherIncomplete = r.OtherIncomplete || s.OtherIncomplete
	r.OtherMachine = r.OtherMachine || s.OtherMachine
	r.Cases = append(r.Cases, s.Cases...)
	r.Groups = append(r.Groups, s.Groups...)
	for _, c := range s.Comparisons {
		if c.Time != nil {
			c.Time = new(*c.Time)
		}
		r.Comparisons = append(r.Comparisons, c)
	}
	r.Backends, r.Notes, r.Warnings = union(r.Backends, s.Backends), union(r.Notes, s.Notes), union(r.Warnings, s.Warnings)
	r.OnlyNow, r.OnlySaved = union(r.OnlyNow, s.OnlyNow), union(r.OnlySaved, s.OnlySaved)
}

func union(a, b []string) []string {
	seen := map[string]bool{}
	return orNil(slices.DeleteFunc(slices.Concat(a, b), func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	}))
}

func orderShards(shards []*Run) ([]*Run, error) {
	if len(shards) == 0 {
		return nil, errors.New("no shards to merge")
	}
	byIndex, total := map[int]*Run{}, 0
	for at, s := range shards {
		index, of, _ := strings.Cut(s.Shard, "/")
		i, _ := strconv.Atoi(index)
		n, _ := strconv.Atoi(of)
		switch {
		case i < 1 || i > n:
			return nil, fmt.Errorf("run %d of those given is not a shard.\nSave each with --shard I/N", at+1)
		case at > 0 && n != total:
			return nil, fmt.Errorf("shards %s and %s are of different splits.\nGive every shard the same N in --shard I/N", shards[0].Shard, s.Shard)
		case byIndex[i] != nil:
			return nil, fmt.Errorf("shard %s is given twice", s.Shard)
		}
		byIndex[i], total = s, n
	}
	var ordered []*Run
	for i := 1; i <= total; i++ {
		if byIndex[i] == nil {
			return nil, fmt.Errorf("shard %d/%d is missing: %d of the %d were given", i, total, len(shards), total)
		}
		ordered = append(ordered, byIndex[i])
	}
	return ordered, nil
}

func sameRun(a, b *Run) error {
	factsA, factsB := flatFacts(a.Header), flatFacts(b.Header)
	facts := [][3]string{{"selection of cases", a.Selection, b.Selection}}
	if len(b.Cases) > 0 {
		facts = append(facts, [][3]string{
			{"engine", a.Engine, b.Engine},
			{"baseline", a.Baseline, b.Baseline},
			{"commit", factsA["commit"], factsB["commit"]},
			{"architecture", factsA["arch"], factsB["arch"]},
			{"having another side", fmt.Sprint(a.Compared()), fmt.Sprint(b.Compared())},
			{"alpha", fmt.Sprint(a.Alpha), fmt.Sprint(b.Alpha)},
			{"threshold", fmt.Sprint(a.Threshold), fmt.Sprint(b.Threshold)},
		}...)
	}
	for _, fact := range facts {
		if fact[1] != fact[2] {
			return fmt.Errorf("shards %s and %s differ in %s: %s against %s.\nEvery shard must come from the same command on the same commit",
				a.Shard, b.Shard, fact[0], cmp.Or(fact[1], "none"), cmp.Or(fact[2], "none"))
		}
	}
	return nil
}

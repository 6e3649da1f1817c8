// Package stalls finds the functions that take more of the time than their
// instructions explain.
package stalls

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/attrib/attrib/internal/engine/perf/sampling"
	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
	"github.com/attrib/attrib/store"
)

const (
	// alpha is the chance that any of a table's intervals misses its share.
	alpha = 0.01
	// A function is named if its instructions take this many times as long as the others'…
	slowness = 2
	// …and its share of time is ahead by this much, both at the low end of its interval.
	lead = 0.03
	// Functions with less than this of both time and instructions are not listed.
	listed = 0.01
)

// Find sets a recording's self times against a tree's self instructions, by
// function, the most time first. Inlined functions count as their own.
func Find(r *sampling.Recording, tree *calltree.Tree, cache *symbols.Cache) []store.Stall {
	// Both sides are named by one symbol table, since Valgrind prefers other aliases.
	object := cache.Opener()
	name := func(path string, address uint64) string {
		if frames := object(path).Resolve(address); len(frames) > 0 && frames[0].Function != "" {
			return frames[0].Function
		}
		return sampling.Unnamed(path)
	}
	times, instructions := map[string]float64{}, map[string]float64{}
	for _, s := range r.Stacks {
		function := sampling.Unknown
		if len(s.Frames) > 0 {
			leaf := s.Frames[0]
			address, _ := object(leaf.Object).Address(leaf.Offset)
			function = name(leaf.Object, address)
		}
		times[function] += float64(s.Weight)
	}
	for _, c := range tree.Contexts {
		for _, cost := range c.Self {
			instructions[name(c.Object, cost.Address)] += float64(cost.Values[0])
		}
	}
	return compare(times, instructions, float64(r.Samples()))
}

func compare(times, instructions map[string]float64, samples float64) (rows []store.Stall) {
	times, instructions = shares(times), shares(instructions)
	for name, share := range instructions {
		if _, sampled := times[name]; !sampled && share >= listed {
			times[name] = 0
		}
	}
	for name, share := range times {
		row := store.Stall{Function: name, Time: share}
		if counted, ran := instructions[name]; ran {
			row.Instructions = &counted
		}
		if max(share, instructions[name]) >= listed {
			rows = append(rows, row)
		}
	}
	z := distuv.UnitNormal.Quantile(1 - alpha/2/float64(max(1, len(rows))))
	for i := range rows {
		row := &rows[i]
		row.Lo, row.Hi = wilson(row.Time, samples, z)
		// Code that Callgrind never ran, such as libc's for AVX-512, has nothing to be set against.
		if counted := row.Instructions; counted != nil {
			row.Stalls = row.Lo-*counted >= lead && row.Lo*(1-*counted) >= slowness**counted*(1-row.Lo)
		}
	}
	slices.SortFunc(rows, func(a, b store.Stall) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Function, b.Function))
	})
	return rows
}

// shares leaves out what is not above zero, as the remains of a subtraction may be.
func shares(costs map[string]float64) map[string]float64 {
	total, result := 0.0, map[string]float64{}
	for _, cost := range costs {
		total += max(0, cost)
	}
	for name, cost := range costs {
		if cost > 0 {
			result[name] = cost / total
		}
	}
	return result
}

// wilson returns the score interval of a share among n samples.
func wilson(share, n, z float64) (lo, hi float64) {
	centre := share + z*z/(2*n)
	half := z * math.Sqrt(max(0, share*(1-share))/n+z*z/(4*n*n))
	return max(0, (centre-half)/(1+z*z/n)), min(1, (centre+half)/(1+z*z/n))
}

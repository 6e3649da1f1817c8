package layout

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var heap = site{family: Heap}

// built is a count with the real allocator, and blind one in which it only reports so many requests.
func built(own, allocator float64) Parts {
	return Parts{own: own, spent: map[site]float64{heap: allocator}}
}

func blind(own, requests float64) Parts {
	return Parts{own: own, asked: map[site]work{heap: {weight: 40 * requests, detail: requests, calls: requests}}}
}

func always(pair Pair) []Pair { return slices.Repeat([]Pair{pair}, FewestVariations) }

func TestAMoveIsDivided(t *testing.T) {
	for _, test := range []struct {
		name           string
		now, blindNow  Parts
		change, layout float64
	}{
		{"the same requests cost more", built(1000, 900), blind(1000, 10), 0, 400},
		{"more work beside that", built(1030, 900), blind(1030, 10), 30, 400},
		{"more work that layout hides", built(1030, 300), blind(1030, 10), 30, -200},
		{"one more request", built(1000, 550), blind(1000, 11), 50, 0},
		{"less work", built(900, 500), blind(900, 10), -100, 0},
	} {
		v := Judge(Evidence{Built: Pair{built(1000, 500), test.now}, Blind: always(Pair{blind(1000, 10), test.blindNow}), Allowed: 15})
		if v.Change != test.change || v.Layout != test.layout || v.Causes[Heap] != test.layout || v.Estimated || v.Open {
			t.Errorf("%s: got %+v, want a change of %v and %v of layout", test.name, v, test.change, test.layout)
		}
		if only := strings.HasPrefix(v.Note(4, 1500), "only layout, from the allocator"); only != (test.change == 0) {
			t.Errorf("%s: the note is %q", test.name, v.Note(4, 1500))
		}
	}
}

func TestARequestOfUnlikelyCostIsPricedInOtherHeaps(t *testing.T) {
	e := Evidence{Built: Pair{built(1000, 500), built(1000, 1500)}, Blind: always(Pair{blind(1000, 10), blind(1000, 11)}), Allowed: 15}
	if !Judge(e).WantsHeaps {
		t.Fatal("1,000 instructions for one request were believed")
	}
	for _, more := range []float64{45, 1000, 60} {
		e.Heaps = append(e.Heaps, Pair{built(1000, 500), built(1000, 500+more)})
	}
	if v := Judge(e); v.Change != 60 || v.Layout != 940 || !v.Estimated {
		t.Errorf("got %+v, want the median of 60 as an estimate", v)
	}
}

func TestALuckyHeapHidesNoRise(t *testing.T) {
	e := Evidence{Built: Pair{built(1000, 500), built(1030, 1500)}, Blind: always(Pair{blind(1000, 10), blind(1030, 11)}), Allowed: 15}
	e.Heaps = []Pair{{built(1000, 500), built(1030, 400)}}
	if v := Judge(e); v.Change != 30 {
		t.Errorf("got %+v, want the 30 of the program's own code", v)
	}
}

func TestMoreWorkAtAnUnmatchedSiteIsNoLayout(t *testing.T) {
	copying := func(weight float64) Parts {
		return Parts{own: 100, asked: map[site]work{{Strings, ""}: {weight: weight, calls: 1}}}
	}
	real := func(cost float64) Parts { return Parts{own: 100, spent: map[site]float64{{Strings, "f"}: cost}} }
	v := Judge(Evidence{Built: Pair{real(50), real(500)}, Blind: always(Pair{copying(40), copying(400)}), Allowed: 2})
	if v.Change < 360 {
		t.Errorf("got %+v, want at least the 360 that were asked for", v)
	}
}

// seeded judges a case whose two sides each vary by 1% with the seeds, and counts as many variations as are asked for.
func seeded(random *rand.Rand, change float64) Verdict {
	draw := func() Pair {
		return Pair{Parts{own: 1000 + 10*random.NormFloat64()}, Parts{own: 1000 + change + 10*random.NormFloat64()}}
	}
	e := Evidence{Built: draw(), Allowed: 10}
	v := Verdict{Variations: FewestVariations}
	for len(e.Blind) < v.Variations {
		for len(e.Blind) < v.Variations {
			e.Blind = append(e.Blind, draw())
		}
		v = Judge(e)
	}
	return v
}

func TestTheLuckOfSeedsIsToldFromAChange(t *testing.T) {
	const trials = 500
	random := rand.New(rand.NewPCG(1, 2))
	failed := map[float64]int{}
	for range trials {
		for _, change := range []float64{0, 30} {
			if v := seeded(random, change); v.Change > 10 && !v.Open {
				failed[change]++
			}
		}
	}
	// Five looks, each at a confidence of 99.9%, allow about one false alarm in 400.
	if failed[0] > 3 || failed[30] < trials*98/100 {
		t.Errorf("of %d, %d unchanged cases failed, and %d that are 3%% worse", trials, failed[0], failed[30])
	}
}

func TestFamilies(t *testing.T) {
	for name, want := range map[string]Cause{
		"_int_malloc": Heap, "__memmove_avx_unaligned_erms": Strings, "strlen": Strings, "_Unwind_Find_FDE": Tables,
		"my_malloc": Data, "strip": Data,
	} {
		if got, _ := Family(name); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

package maps

import (
	"math/rand"
	"os"
	"sort"
	"strconv"
	"testing"
)

var (
	unrelated = table(len(os.Getenv("UNRELATED")))
	words     = table(1)[0]
	input     = rand.Perm(100)
	sink      int
)

func table(n int) (maps []map[string]int) {
	for range n {
		m := map[string]int{}
		for i := range 110 {
			m[strconv.Itoa(i)] = i
		}
		maps = append(maps, m)
	}
	return maps
}

// These maps are made in init, in the set-up and in the calls.
func BenchmarkMaps(b *testing.B) {
	table(len(unrelated))
	own := table(1)[0]
	for b.Loop() {
		for key := range table(1)[0] {
			sink += words[key+"?"] + own[key+"!"]
		}
	}
}

func BenchmarkRandomInput(b *testing.B) {
	for b.Loop() {
		sort.Ints(append(rand.Perm(100), input...))
	}
}

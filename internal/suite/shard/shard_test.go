package shard

import (
	"fmt"
	"testing"
)

func TestEveryCaseIsInOneShard(t *testing.T) {
	var sizes [4]int
	for n := range 1000 {
		holders := 0
		for i := range sizes {
			if (Shard{i + 1, 4}).Has(fmt.Sprint("integer.add.", n)) {
				sizes[i]++
				holders++
			}
		}
		if holders != 1 || !(Shard{}).Has(fmt.Sprint(n)) {
			t.Fatalf("case %d is in %d shards, or not in the whole", n, holders)
		}
	}
	if min(sizes[0], sizes[1], sizes[2], sizes[3]) < 200 {
		t.Errorf("uneven shards: %v", sizes)
	}
}

func TestSplitIsStable(t *testing.T) {
	// SHA-256 of "abc" starts ba7816bf8f01cfea.
	if !(Shard{0xea + 1, 256}).Has("abc") {
		t.Error("the split has changed")
	}
	if Selection([]string{"a", "b"}) != Selection([]string{"b", "a"}) || Selection([]string{"a", "b"}) == Selection([]string{"ab"}) {
		t.Error("a selection must depend on its ids, and not on their order")
	}
}

func TestSet(t *testing.T) {
	for text, ok := range map[string]bool{"2/4": true, "1/1": true, "0/4": false, "5/4": false, "2": false, "a/b": false, "1/2/3": false} {
		var s Shard
		if err := s.Set(text); (err == nil) != ok || ok && s.String() != text {
			t.Errorf("%q: got %v, %v", text, s, err)
		}
	}
}

package format

import (
	"testing"

	"github.com/attrib/attrib/store"
)

func TestTimesAgreeWithTheChange(t *testing.T) {
	// 357.20 is 6.3% less than 381.22.
	for design, want := range map[store.Design]string{
		store.Pairs: "381.22 → 357.20 µs", store.OnePair: "381.22 → 357.20 µs", store.Unpaired: "361.70 → 357.20 µs",
	} {
		if got := Times(&store.TimeChange{Was: 361_700, Now: 357_200, Change: new(-0.063), Design: design}); got != want {
			t.Errorf("%s: %s", design, got)
		}
	}
	if got := Times(&store.TimeChange{Was: 5, Design: store.Pairs}); got != "5.00 → 0.00 ns" {
		t.Errorf("without a change: %s", got)
	}
}

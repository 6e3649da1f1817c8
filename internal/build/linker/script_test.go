package linker

import (
	"fmt"
	"testing"
)

func TestGapsTakeEachQuarterInTurn(t *testing.T) {
	const functions = 400
	together := 0
	for f := range functions {
		name := fmt.Sprint("f", f)
		for first := 1; first <= 9; first += 4 {
			starts := map[int]bool{}
			for layout := first; layout < first+4; layout++ {
				starts[(gap(name, layout)+15)/16*16%64] = true
			}
			if len(starts) != 4 {
				t.Fatalf("%s starts only at %v in layouts %d to %d", name, starts, first, first+3)
			}
		}
		if (gap(name, 1)-1)/16 == (gap("other", 1)-1)/16 {
			together++
		}
	}
	// Independent functions share a quarter 100 times in 400, with a standard deviation of 8.7.
	if together < 70 || together > 130 {
		t.Errorf("%d of %d functions lie as another does", together, functions)
	}
}

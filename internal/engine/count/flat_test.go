package count

import (
	"slices"
	"testing"

	"github.com/attrib/attrib/internal/backend"
)

func TestAFlatCountTakesStacksOnlyForThreads(t *testing.T) {
	forEachKind(t, func(t *testing.T, can backend.Capabilities) {
		for function, flat := range map[string]bool{"memcpy": true, "pthread_create@@GLIBC_2.34": false} {
			counts, w := model{can: can, cost: dearer(nil), frames: []string{function}}.count(t, Request{}, Options{Flat: true})
			last := w.Started()[len(w.Started())-1].Config.Args
			if c := counts[0]; c.Coarse != flat || slices.Contains(last, "--separate-callers=1") != flat || c.Instructions() != 100+loopCost {
				t.Errorf("with %s, %q gave %+v", function, last, c)
			}
		}
	})
}

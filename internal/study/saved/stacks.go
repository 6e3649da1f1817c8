package saved

import (
	"math"

	"github.com/attrib/attrib/internal/trace/flame"
	"github.com/attrib/attrib/internal/trace/profiles"
	"github.com/attrib/attrib/store"
)

// addStacks gives a comparison of the first release, which has no stacks, those
// of its differential profile, if that file is still there and has its counts.
func addStacks(c *store.Comparison) {
	if c.Stacks != nil || c.Profile == "" || !profiles.Sniff(c.Profile) {
		return
	}
	p, err := profiles.Load(c.Profile)
	if err != nil {
		return
	}
	frames, count := flame.Frames(p, c.Event(), profiles.OriginOf(p).Calls), c.Counts[c.Event()]
	if frames != nil && math.Abs(frames[0].Was-count.Was)+math.Abs(frames[0].Now-count.Now) <= 2*count.Spread+0.5 {
		c.Stacks = map[string][]store.Frame{c.Event(): frames}
	}
}

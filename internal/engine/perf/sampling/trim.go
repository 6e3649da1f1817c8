package sampling

import (
	"slices"

	"github.com/attrib/attrib/internal/trace/calltree"
)

// DropPreparation takes out the work that does not grow with the calls. short
// is a recording of so many runs of the same command with few calls, and the calls
// must make most of r. Whole call sites go, so no count is ever a difference of two noisy ones.
func (r *Recording) DropPreparation(names *Symbolizer, short *Recording, runs int) {
	type site struct {
		caller int
		Frame
	}
	ids := map[site]int{}
	var samples [][2]int64 // in r and in short, at a site or below it
	path := func(s Stack) (sites []int) {
		id := -1
		for _, frame := range slices.Backward(s.Frames) {
			// A function stands above its instructions, of which each may have too few samples to tell.
			function, _ := names.Function(frame)
			for _, step := range []Frame{Mark(function), frame} {
				at := site{id, step}
				var seen bool
				if id, seen = ids[at]; !seen {
					id, ids[at] = len(samples), len(samples)
					samples = append(samples, [2]int64{})
				}
				sites = append(sites, id)
			}
		}
		return sites
	}
	for which, recording := range []*Recording{r, short} {
		for _, s := range recording.Stacks {
			for _, id := range path(s) {
				samples[id][which] += s.Samples
			}
		}
	}
	r.Stacks = slices.DeleteFunc(r.Stacks, func(s Stack) bool {
		return slices.ContainsFunc(path(s), func(id int) bool {
			// A site of the calls with a few samples may have one in the short run by chance.
			long, short := samples[id][0], samples[id][1]
			return short > 1 && long*int64(runs) <= PreparationGrowth*short
		})
	})
}

// PreparationGrowth is how many times more samples a call site may have in the
// long run than in a short one, and still count as preparation.
const PreparationGrowth = 3

// Root cuts off the callers of a function. If only is set, samples that lie
// outside it in the same callers go too.
func (r *Recording) Root(names *Symbolizer, root string, only bool) {
	function := func(f Frame) string {
		name, _ := names.Function(f)
		return name
	}
	// By frame pointers, a leaf that root calls may seem to be called from root's own call site.
	entries, threads, outer := map[Frame]bool{}, map[int]bool{}, map[string]bool{}
	rootAt := func(s Stack) int {
		for i, frame := range slices.Backward(s.Frames) {
			if function(frame) == root {
				return i
			}
		}
		return -1
	}
	for _, s := range r.Stacks {
		if i := rootAt(s); i >= 0 {
			threads[s.Thread] = true
			if callers := s.Frames[i+1:]; len(callers) > 0 {
				entries[callers[0]] = true
				// The outermost frame is that of every goroutine.
				for _, caller := range callers[:max(1, len(callers)-1)] {
					outer[function(caller)] = true
				}
			}
		}
	}
	if len(threads) == 0 {
		return
	}
	kept := r.Stacks[:0]
	for _, s := range r.Stacks {
		entry := slices.IndexFunc(s.Frames, func(f Frame) bool { return entries[f] })
		switch i := rootAt(s); {
		case i >= 0:
			s.Frames = s.Frames[:i+1]
		case entry > 0:
			s.Frames = s.Frames[:entry]
		case only && threads[s.Thread] && slices.ContainsFunc(s.Frames, func(f Frame) bool { return outer[function(f)] }):
			continue
		case len(s.Frames) > 0 && !threads[s.Thread]:
			s.Frames = append(slices.Clip(s.Frames), Mark(calltree.OtherThreads))
		}
		kept = append(kept, s)
	}
	r.Stacks = kept
}

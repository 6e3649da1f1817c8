package memory

import (
	"slices"

	"github.com/attrib/attrib/internal/backend"
)

// A Stretch is some calls, as the segments that they took.
type Stretch struct {
	Segments []Segment
	Calls    int
}

// A Cut finds the calls among the segments of a command for n calls. It returns
// one stretch for them all, or one for each call. One stretch for them all may
// hold other work too, if that is the same for every n. With none, the case has
// no figures.
type Cut func(segments []Segment, n int, answer backend.Answer) []Stretch

// Loop returns the cut of a worker that reads the clock just before and just
// after its loop, as docs/protocol.md asks.
func Loop(b *backend.Backend) Cut {
	return func(segments []Segment, n int, answer backend.Answer) []Stretch {
		segments, readings := ofServer(segments, ClockMark)
		switch {
		case b.Can.Cut != "":
			return betweenCuts(segments, n, answer.Regions)
		case len(readings) < 2 && b.Can.Kit:
			return nil
		case len(readings) < 2:
			return []Stretch{{segments, n}}
		case answer.Regions > 0 && b.Can.Marks != "":
			return afterReset(segments, readings, n)
		case answer.Regions > 0:
			return lastPairs(segments, readings, n)
		}
		return []Stretch{{segments[readings[0]:readings[len(readings)-1]], n}}
	}
}

// Whole is the cut of a harness that starts programs for each call, and gives the hook to nothing else.
func Whole(segments []Segment, n int, _ backend.Answer) []Stretch { return []Stretch{{segments, n}} }

// Marked is the cut of a harness whose own code, in the program, calls
// attrib_timed(1) where a timed stretch begins and attrib_timed(0) where it ends.
func Marked(segments []Segment, n int, _ backend.Answer) []Stretch {
	var stretches []Stretch
	open := map[uint32]int{}       // by process: how many of its threads are in a stretch
	threads := map[uint32]uint32{} // by process: the thread that last began a stretch
	threaded := false
	all := Stretch{Calls: n}
	for _, s := range segments {
		switch {
		case s.Mark == BeginMark:
			last, began := threads[s.Process]
			threaded = threaded || began && last != s.Thread
			threads[s.Process] = s.Thread
			open[s.Process]++
			stretches = append(stretches, Stretch{Calls: 1})
		case s.Mark == EndMark && open[s.Process] > 0:
			open[s.Process]--
		}
		if open[s.Process] > 0 {
			last := &stretches[len(stretches)-1]
			last.Segments, all.Segments = append(last.Segments, s), append(all.Segments, s)
		}
	}
	// Each of n threads has a stretch too, which is no call.
	if len(stretches) == 0 || len(stretches) == n && !threaded {
		return stretches
	}
	return []Stretch{all}
}

// ofServer returns the segments of the process that serves, and the places
// among them of its serving thread's marks of one kind.
func ofServer(segments []Segment, mark Mark) (own []Segment, marks []int) {
	// A child of the measured code may outlive a call, but cannot begin before the command.
	if len(segments) == 0 {
		return nil, nil
	}
	process, thread := segments[0].Process, uint32(0)
	own = slices.DeleteFunc(slices.Clone(segments), func(s Segment) bool { return s.Process != process })
	for _, s := range own {
		// The main thread serves, unless it makes no marks.
		if s.Mark == mark && thread != process {
			thread = s.Thread
		}
	}
	for i, s := range own {
		if s.Mark == mark && s.Thread == thread {
			marks = append(marks, i)
		}
	}
	return own, marks
}

// afterReset finds each call of a kit with marks. The reset and the call may read
// the clock too, but the call does so from deeper in the stack than the kit.
func afterReset(segments []Segment, readings []int, n int) (stretches []Stretch) {
	each := len(readings) / n
	if len(readings)%n != 0 {
		return nil
	}
	sameDepth := func(a, b int) bool { return segments[a].Depth == segments[b].Depth }
	for own := range slices.Chunk(readings, each) {
		end := own[each-1]
		start := each - 2
		for start >= 0 && segments[own[start]].Depth > segments[end].Depth {
			start--
		}
		if start < 0 || !slices.EqualFunc(own, readings[:each], sameDepth) {
			return nil
		}
		stretches = append(stretches, Stretch{segments[own[start]:end], 1})
	}
	return stretches
}

// lastPairs takes each of n calls from between two marks of its own. Any earlier marks are the set-up's.
func lastPairs(segments []Segment, marks []int, n int) (stretches []Stretch) {
	// With one more for each call, the reset or the call itself is making them.
	if extra := len(marks) - 2*n; extra < 0 || extra >= n && n > 1 {
		return nil
	}
	for pair := range slices.Chunk(marks[len(marks)-2*n:], 2) {
		stretches = append(stretches, Stretch{segments[pair[0]:pair[1]], 1})
	}
	return stretches
}

// betweenCuts is for a kit that calls getppid outside its readings of the clock.
func betweenCuts(segments []Segment, n, regions int) []Stretch {
	segments, cuts := ofServer(segments, CutMark)
	var stretches []Stretch
	if regions > 0 {
		stretches = lastPairs(segments, cuts, n)
	} else if len(cuts) >= 2 {
		stretches = []Stretch{{segments[cuts[0]:cuts[len(cuts)-1]], n}}
	}
	for i, s := range stretches {
		inner, readings := ofServer(s.Segments, ClockMark)
		if len(readings) < 2 {
			return nil
		}
		stretches[i].Segments = inner[readings[0]:readings[len(readings)-1]]
	}
	return stretches
}

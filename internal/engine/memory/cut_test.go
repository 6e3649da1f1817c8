package memory

import (
	"slices"
	"testing"

	"github.com/attrib/attrib/internal/backend"
)

// segmentsOf reads a letter for each mark. Segment i allocates 2^i bytes, so that a sum tells which were taken.
func segmentsOf(marks string) (segments []Segment) {
	for i, letter := range marks {
		s := Segment{Process: 1, Thread: 1, Mark: ClockMark, Depth: 5, tally: call(1 << i)}
		switch letter {
		case 'd': // a reading from deeper in the stack
			s.Depth = 8
		case 't': // one by another thread
			s.Thread = 2
		case 'p': // one by a child process
			s.Process, s.Thread = 3, 3
		case '|':
			s.Mark = CutMark
		case '(':
			s.Mark = BeginMark
		case '[': // the start of another thread's stretch
			s.Mark, s.Thread = BeginMark, 2
		case ')':
			s.Mark = EndMark
		}
		segments = append(segments, s)
	}
	return segments
}

func TestCuts(t *testing.T) {
	loop := func(can backend.Capabilities) Cut { return Loop(&backend.Backend{Can: can}) }
	marks := loop(backend.Capabilities{Kit: true, Marks: "loop"})
	for _, test := range []struct {
		name       string
		cut        Cut
		marks      string
		n, regions int
		want       []int64
	}{
		{"a loop", marks, "tcdptct", 2, 0, []int64{2 + 4 + 16}},
		{"a reset that reads the clock", marks, "dccdcdccdc", 2, 2, []int64{4 + 8, 128 + 256}},
		{"calls that read it unevenly", marks, "ccddcccc", 2, 2, nil},
		{"a set-up that reads it", loop(backend.Capabilities{Kit: true}), "ccccc", 2, 2, []int64{2, 8}},
		{"cuts around the readings", loop(backend.Capabilities{Kit: true, Cut: "getppid"}), "c|cdc|", 1, 1, []int64{4 + 8}},
		{"a stretch for each call", Marked, "c(c)c()", 2, 0, []int64{2 + 4, 32}},
		{"as many threads as calls", Marked, "([))", 2, 0, []int64{1 + 2 + 4}},
		{"a pause", Marked, "()()()", 2, 0, []int64{1 + 4 + 16}},
	} {
		var got []int64
		for _, s := range test.cut(segmentsOf(test.marks), test.n, backend.Answer{Regions: test.regions}) {
			got = append(got, sum(s.Segments).bytes)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

func FuzzSites(f *testing.F) {
	f.Add(make([]byte, 2*siteSize))
	f.Add(append([]byte{1, 0, 0, 0, 0, 0, 0, 0, 2}, make([]byte, siteSize+7)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		read := 0
		for _, s := range parseSites(data) {
			read += siteSize + len(s.stack)
		}
		if read > len(data) {
			t.Errorf("%d bytes of sites in %d", read, len(data))
		}
	})
}

package flame

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/attrib/attrib/profile"
	"github.com/attrib/attrib/store"
)

// difference takes each side's costs by stack, as in "main;parse".
func difference(t *testing.T, was, now map[string]int64) *pprof.Profile {
	var sides []*pprof.Profile
	for _, costs := range []map[string]int64{was, now} {
		p := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "Ir", Unit: "count"}}}
		for stack, cost := range costs {
			s := &pprof.Sample{Value: []int64{cost}}
			for name := range strings.SplitSeq(stack, ";") {
				id := uint64(len(p.Function) + 1)
				f := &pprof.Function{ID: id, Name: name}
				l := &pprof.Location{ID: id, Line: []pprof.Line{{Function: f}}}
				p.Function, p.Location = append(p.Function, f), append(p.Location, l)
				s.Location = append([]*pprof.Location{l}, s.Location...)
			}
			p.Sample = append(p.Sample, s)
		}
		sides = append(sides, p)
	}
	d, err := profile.Diff(sides[0], sides[1])
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestFramesKeepASmallChangeAndJoinTheRest(t *testing.T) {
	d := difference(t,
		map[string]int64{"main;big": 200000, "main;tiny": 20, "main;a": 10, "main;b": 10, "main;gone": 2},
		map[string]int64{"main;big": 200000, "main;tiny": 50, "main;a": 10, "main;b": 10})
	want := []store.Frame{
		{Was: 20004.2, Now: 20007}, {Depth: 1, Name: "main", Was: 20004.2, Now: 20007},
		{Depth: 2, Name: "big", Was: 20000, Now: 20000}, {Depth: 2, Name: "tiny", Was: 2, Now: 5},
		{Depth: 2, Name: "gone", Was: 0.2}, {Depth: 2, Was: 2, Now: 2, Joined: 2},
	}
	if got := Frames(d, "Ir", 10); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if Frames(d, "Dr", 10) != nil {
		t.Error("frames of an event that the profile lacks")
	}
}

func TestFramesAreBoundedAndAddUp(t *testing.T) {
	now, total := map[string]int64{}, int64(0)
	for i := range int64(400) {
		now[fmt.Sprintf("f%d;g;h", i)] = 1000 + i
		total += 1000 + i
	}
	frames := Frames(difference(t, nil, now), "Ir", 1)
	named, outermost := 0, 0.0
	for _, f := range frames {
		if f.Name != "" {
			named++
		}
		if f.Depth == 1 {
			outermost += f.Now
		}
	}
	if named != mostFrames || outermost != float64(total) || frames[0].Now != outermost {
		t.Errorf("%d named frames, whose outermost cost %v of %d", named, outermost, total)
	}
}

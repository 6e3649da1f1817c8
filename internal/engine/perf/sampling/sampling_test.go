package sampling

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/trace/calltree"
	"github.com/attrib/attrib/internal/trace/symbols"
)

const mapped = `  700/700   PERF_RECORD_MMAP2 700/700: [0x401000(0x1000) @ 0x1000 fe:00 99 10]: r-xp /my work (old)/w
  700/700   PERF_RECORD_MMAP2 700/700: [0x7f00000000(0x2000) @ 0 00:00 0 0]: r-xp [vdso]
`

const script = mapped + `  700/701       250000 cpu-clock:u: 
	            11a5 (/my work (old)/w)
	            1088 ([vdso])

  700/701       250001 cpu-clock:u: 
	            11a5 (/my work (old)/w)
	            1088 ([vdso])

  700/701   PERF_RECORD_LOST lost 41
  800/800            7 cpu-clock:u: 

`

func TestParse(t *testing.T) {
	got, err := parse(strings.NewReader(script), Options{Event: "cycles", FramePointers: true}, offsetFirst)
	want := &Recording{Event: "cpu-clock", Lost: 41, Processes: 2, Stacks: []Stack{
		{Frames: []Frame{{"/my work (old)/w", 0x11a5}, {"[vdso]", 0x1087}}, Thread: 701, Samples: 2, Weight: 500001},
		{Thread: 800, Samples: 1, Weight: 7},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	warnings := strings.Join(got.Warnings(), "\n")
	for _, text := range []string{"41 of 44 samples were lost", "only 3 samples", "could not unwind 1 of 3"} {
		if !strings.Contains(warnings, text) {
			t.Errorf("no %q in %q", text, warnings)
		}
	}
	if got, err := parse(strings.NewReader("1/1 900 cpu_atom/cycles/u: \n"), Options{Event: "cycles"}, offsetFirst); err != nil || got.Event != "cycles" || got.Weight() != 900 {
		t.Errorf("a hybrid processor's cycles: %+v, %v", got, err)
	}
	if _, err := parse(strings.NewReader("worker 1 2.5: 900 cycles:\n"), Options{}, offsetFirst); err == nil {
		t.Error("a sample of another form was passed over")
	}
}

const newScript = mapped + `  700/701       250000 cpu-clock:u: 
	      7f00001088 (/tmp/perf-vdso.so-ciVD7T+0x1088)
	          4011a5 (/my work (old)/w+0x11a5)
	      7e00000010 (/tmp/perf-700.map)
	              2a ([unknown])
`

func TestOffsetsFollowTheirObjects(t *testing.T) {
	got, err := parse(strings.NewReader(newScript), Options{}, offsetAfterObject)
	want := []Frame{{"[vdso]", 0x1088}, {"/my work (old)/w", 0x11a5}, {"/tmp/perf-700.map", 0x7e00000010}, {Unknown, 0x2a}}
	if err != nil || !slices.Equal(got.Stacks[0].Frames, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFrameOutsideItsMappingIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"an address":      strings.ReplaceAll(script, "  11a5", "4011a5"),
		"before its part": strings.ReplaceAll(script, "11a5", " fff"),
		"after its part":  strings.ReplaceAll(script, "11a5", "2000"),
		"no mappings":     strings.TrimPrefix(script, mapped),
	} {
		if got, err := parse(strings.NewReader(text), Options{}, offsetFirst); !errors.Is(err, errMisread) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(script, uint8(offsetFirst))
	f.Add(newScript, uint8(offsetAfterObject))
	f.Fuzz(func(t *testing.T, text string, form uint8) {
		r, err := parse(strings.NewReader(text), Options{Event: "cycles"}, frameForm(form%2))
		if err != nil {
			return
		}
		if err := r.Profile(calltree.Options{}, 2).CheckValid(); err != nil {
			t.Error(err)
		}
	})
}

// stack makes frames from words such as "f1": the function [f], at its site 1.
func stack(thread int, samples int64, words string) Stack {
	s := Stack{Thread: thread, Samples: samples, Weight: samples}
	for word := range strings.FieldsSeq(words) {
		s.Frames = append(s.Frames, Frame{word[:len(word)-1], uint64(word[len(word)-1] - '0')})
	}
	return s
}

func functions(r *Recording) (stacks []string) {
	for _, s := range r.Stacks {
		var names []string
		for _, f := range s.Frames {
			names = append(names, f.Object)
		}
		stacks = append(stacks, strings.Join(names, " "))
	}
	return stacks
}

func TestDropPreparation(t *testing.T) {
	short := &Recording{Stacks: []Stack{stack(1, 50, "malloc1 prepare1 main1"), stack(1, 8, "work1 main2"), stack(1, 1, "rare1 main2")}}
	long := &Recording{Stacks: []Stack{
		stack(1, 90, "malloc1 prepare1 main1"), stack(1, 1, "unseen1 prepare2 main1"),
		stack(1, 1, "prepare3 main1"), stack(1, 800, "work1 main2"), stack(1, 2, "rare1 main2"), stack(1, 30, "malloc1 work2 main2"),
	}}
	long.DropPreparation(NewSymbolizer(&symbols.Cache{}), short, 1)
	if got, want := functions(long), []string{"work main", "rare main", "malloc work main"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestRoot(t *testing.T) {
	r := &Recording{Stacks: []Stack{
		stack(1, 1, "call1 loop1 serve2 main1 start1"), stack(1, 1, "reset1 serve1 main1 start1"), stack(1, 1, "read1 main2 start1"),
		stack(1, 1, "frameless1 serve2 main1"), stack(1, 1, "deep1 deep2"), stack(2, 1, "helper1 clone1"),
	}}
	r.Root(NewSymbolizer(&symbols.Cache{}), "[loop]", true)
	if got, want := functions(r), []string{"call loop", "frameless", "deep deep", "helper clone [other threads]"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

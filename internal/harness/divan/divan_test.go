package divan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/harness/takeover"
)

func TestParse(t *testing.T) {
	var got []string
	for _, b := range parse([]string{"chatter", "m::sort::100: benchmark", "m::a b: benchmark", "m::a b: benchmark"}) {
		got = append(got, fmt.Sprint(b.ID, " ", b.Labels, " ", b.LeftOut != ""))
	}
	want := []string{"m::sort::100 map[parameter:100] false", "m::a b map[] false", "m::a b #2 map[] true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a::1: benchmark\na::1: benchmark\n╰─ a  1 ns │ 1 │ 3")
	f.Fuzz(func(t *testing.T, text string) {
		obeysSize(text)
		ids := map[string]bool{}
		for _, b := range parse(strings.Split(text, "\n")) {
			if ids[b.ID] {
				t.Errorf("%q comes twice", b.ID)
			}
			ids[b.ID] = true
		}
	})
}

func TestSamplesAddUpToTheIterations(t *testing.T) {
	for n, samples := range map[int]int64{1: 1, 4096: 1, 10_000: 4, 10_007: 1, 1 << 20: 256} {
		b := sized(takeover.Benchmark{}, n)
		if want := fmt.Sprintf("--sample-size=%010d", int64(n)/samples); b.Options[0] != samples || b.Args[0] != want {
			t.Errorf("%d: got %d samples with %q, want %d with %s", n, b.Options[0], b.Args, samples, want)
		}
	}
}

func TestASampleSizeInMainIsNoticed(t *testing.T) {
	for table, want := range map[string]bool{"╰─ f  2 ns │ 2 ns │ 1       │ 3\n": true, "╰─ f  2 ns │ 2 ns │ 1       │ 10\n": false, "": true} {
		if got := obeysSize(table); got != want {
			t.Errorf("%q: got %v", table, got)
		}
	}
}

func TestReaderOf(t *testing.T) {
	const now = "std::time::Instant::now "
	const stamp, recorder = now + "divan::time::timestamp::UntaggedTimestamp::start ", "divan::benchmark::BenchContext::sample_recorder::{{closure}}"
	for stack, want := range map[string]int{
		stamp + recorder: sampler,
		stamp + "divan::time::timer::Timer::measure_precision": calibration,
		now + "mine::work " + recorder:                         other,
	} {
		if got := readerOf(strings.Fields(stack)); got != want {
			t.Errorf("%s: got %d, want %d", stack, got, want)
		}
	}
}

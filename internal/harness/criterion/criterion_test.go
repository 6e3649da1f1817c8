package criterion

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	long := strings.Repeat("x", 100)
	var got []string
	for _, b := range parse([]string{"chatter", "a+b/f/10: bench", "same: benchmark", "same #2: benchmark", "other #2: bench", long + "...: bench", long + "... #2: bench"}) {
		got = append(got, fmt.Sprint(b.Plain[1], " ", b.Options[0], " ", b.Labels))
	}
	want := []string{`^a\+b/f/10$ 0 map[parameter:10]`, "^same$ 0 map[]", "^same$ 1 map[]", "^other #2$ 0 map[]", "^" + long + ". 0 map[]", "^" + long + ". 1 map[]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a(b)/1: bench\na(b)/1 #2: bench")
	f.Fuzz(func(t *testing.T, text string) {
		for _, b := range parse(strings.Split(strings.ToValidUTF8(text, ""), "\n")) {
			if _, err := regexp.Compile(b.Plain[1]); err != nil {
				t.Errorf("%q has the filter %q: %v", b.ID, b.Plain[1], err)
			}
		}
	})
}

func TestReaderOf(t *testing.T) {
	const (
		now     = "std::sys::pal::unix::time::Timespec::now std::time::Instant::now "
		elapsed = now + "std::time::Instant::elapsed "
		iter    = "criterion::bencher::Bencher<M>::iter"
	)
	for stack, want := range map[string]int{
		now + iter: start,
		elapsed + "criterion::measurement::WallTime>::end " + iter + "_batched": end,
		now + "mine::{{closure}} " + iter:                                       other,
		now + "mine::{{closure}} " + iter + "_custom":                           customStart,
		elapsed + "mine::{{closure}} " + iter + "_custom":                       customEnd,
		elapsed + "mine::work mine::{{closure}} " + iter + "_custom":            other,
		now: other,
	} {
		if got := readerOf(strings.Fields(stack)); got != want {
			t.Errorf("%s: got %d, want %d", stack, got, want)
		}
	}
}

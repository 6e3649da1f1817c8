package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/attrib/attrib/store"
)

func TestOneDissenterLosesOnlyItsOwnRatios(t *testing.T) {
	timed := func(id, backend string, ns float64, check store.Check) store.Case {
		return store.Case{ID: id, Backend: backend, Samples: []float64{ns}, Check: &check}
	}
	agrees, most, alone := store.Check{Status: store.Agrees}, store.Check{Status: store.Disagrees, Majority: true}, store.Check{Status: store.Disagrees}
	run := &store.Run{Sampling: &store.Sampling{Target: 2e6, Repeats: 1}, Cases: []store.Case{
		timed("n.x", "a", 60, most), timed("n.x", "b", 20, most), timed("n.x", "c", 10, alone),
		timed("n.y", "a", 30, agrees), timed("n.y", "b", 10, agrees), timed("n.y", "c", 15, agrees),
		timed("n.z", "a", 30, agrees), timed("n.z", "b", 10, agrees), {ID: "n.z", Backend: "c", Error: "died"},
	}}
	contains(t, text(t, Tables, run), "| 10.00 ns | 3.00× |  | **disagrees** |", "3.00× (3) | 2.00× (1)", "agree on 1 of 3 cases",
		"a target of 2 ms", "No empty call is subtracted from the times of a, b, c.")
}

func TestLargeChangesWithoutAVerdict(t *testing.T) {
	side := func(first float64) *store.Run {
		run := &store.Run{}
		for i := range 40 {
			run.Cases = append(run.Cases, store.Case{ID: fmt.Sprint("c", i), Samples: []float64{100, 101, 102, 103, 104}})
		}
		run.Cases[7].Samples = []float64{first, first + 1, first + 2, first + 3, first + 4}
		return run
	}
	got := text(t, Markdown, store.Compare(side(100), side(202), store.Options{}))
	contains(t, got, "40 without a verdict (1 with a large change)")
	_, large, _ := strings.Cut(got, "# Large changes")
	large, _, _ = strings.Cut(large, "#")
	if !strings.Contains(large, "| `c7` | +100.0% |") || strings.Count(large, "inconclusive") != 1 {
		t.Errorf("got\n%s", got)
	}
}

func TestBenchfmtNamesGoBenchmarksAsGoTestDoes(t *testing.T) {
	run := &store.Run{Header: map[string]any{"arch": "amd64", "cpu": "Example", "cores": 8}, Cases: []store.Case{{
		ID: "example.com/a.BenchmarkSort/n=1.5", Backend: "go", K: 3, Samples: []float64{10, 11},
		Units: map[string]store.Unit{"MB/s": {Samples: []float64{5, 4}}},
	}}}
	const want = "goos: linux\ngoarch: amd64\npkg: example.com/a\ncpu: Example\n\nBenchmarkSort/n=1.5-8 3 10 ns/op 5 MB/s\nBenchmarkSort/n=1.5-8 3 11 ns/op 4 MB/s\n"
	if got := text(t, Benchfmt, run); got != want {
		t.Errorf("got\n%s", got)
	}
	read, err := store.Read(strings.NewReader(want))
	if err != nil {
		t.Fatal(err)
	}
	if got := text(t, Benchfmt, read); got != want {
		t.Errorf("read and written again:\n%s", got)
	}
}

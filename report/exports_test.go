package report

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/store"
)

func smallRun() *store.Run {
	side := func(side string, count float64, samples ...float64) store.Case {
		return store.Case{
			ID: "sort.quick", Labels: store.Labels{"n": "10"}, Backend: "c", Side: side, Calls: 20, K: 5,
			Counts: map[string]float64{"Ir": count}, Exact: new(true), Bytes: new(0.0), Samples: samples,
		}
	}
	return store.CompareSides(&store.Run{Cases: []store.Case{side(store.Was, 1000, 10, 11, 12, 13, 14), side("", 1250, 22, 23, 24, 25, 26)}}, store.Options{})
}

func TestCSV(t *testing.T) {
	contains(t, text(t, CSV, smallRun()), "\nsort.quick,n=10,c,Ir,1000,1250,0.25,,,,,,true,,confirmed,,,\n", "\nsort.quick,n=10,c,ns,12,24,1,", ",bytes,0,0,,")
	records, err := csv.NewReader(strings.NewReader(text(t, CSV, hostileRun()))).ReadAll()
	if err != nil || len(records) != 5 {
		t.Fatalf("%d records, %v", len(records), err)
	}
	for _, field := range slices.Concat(records...) {
		if strings.HasPrefix(field, "=") {
			t.Errorf("a formula: %q", field)
		}
	}
}

func TestBMF(t *testing.T) {
	var got, want any
	_ = json.Unmarshal([]byte(`{"sort.quick n=10":{"instructions":{"value":1250},"bytes":{"value":0},"latency":{"value":24,"lower_value":23,"upper_value":25}}}`), &want)
	if err := json.Unmarshal([]byte(text(t, BMF, smallRun())), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBenchstatReadsBenchfmt(t *testing.T) {
	testenv.Need(t, "go")
	benchstat := func(run *store.Run) string {
		cmd := exec.Command("go", "tool", "benchstat", "-col", "side", "-")
		cmd.Stdin = strings.NewReader(text(t, Benchfmt, run))
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	// With one value a side, benchstat gives a change only for an exact unit.
	got := benchstat(smallRun())
	for _, want := range []string{`sort.quick/n=10 +1.000k ± 0% +1.250k ± 0% +\+25.00%`, `12.00n .* 24.00n .* \+100.00% \(p=0.008 n=5\)`} {
		if !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
	inexact := smallRun()
	inexact.Cases[0].Exact = new(false)
	if got := benchstat(inexact); strings.Contains(got, "+25.00%") {
		t.Errorf("an inexact count passes for exact:\n%s", got)
	}
	if read, err := store.Read(strings.NewReader(text(t, Benchfmt, hostileRun()))); err != nil || len(read.Cases) != 3 || len(read.Warnings) > 0 {
		t.Errorf("odd names read back as %+v, %v", read, err)
	}
}

func TestOddRuns(t *testing.T) {
	zeros := &store.Run{Drift: &store.Drift{Medians: []float64{0, 0}}, Cases: []store.Case{
		{ID: "a", Backend: "x", Samples: []float64{0, 0}}, {ID: "a", Backend: "y", Samples: []float64{-1, 1, 5}},
		{ID: "b", Backend: "x", Error: "died"}, {ID: "c", Backend: "x", Check: &store.Check{Status: store.Agrees}},
	}}
	counts := &store.Run{Cases: []store.Case{{ID: "a", Counts: map[string]float64{"page-faults": 0}}}}
	more := &store.Run{Cases: []store.Case{{ID: "a", Counts: map[string]float64{"page-faults": 2}}}}
	for _, run := range []*store.Run{{}, zeros, counts, store.Compare(zeros, zeros, store.Options{}), store.Compare(counts, more, store.Options{}), store.Compare(zeros, &store.Run{}, store.Options{})} {
		for _, format := range []func(io.Writer, *store.Run) error{Markdown, Tables, Summary, HTML, CSV, Benchfmt, BMF} {
			if got := text(t, format, run); regexp.MustCompile(`NaN|Inf\b|%!`).MatchString(got) {
				t.Errorf("got\n%s", got)
			}
		}
	}
}

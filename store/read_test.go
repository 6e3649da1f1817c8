package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/attrib/attrib/internal/testenv"
)

func mustRead(t *testing.T, text string) *Run {
	t.Helper()
	run, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func written(t *testing.T, run *Run) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, run); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// version1 uses every key of the first version. It must never be edited.
func version1(t testing.TB) string {
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1(t *testing.T) {
	if got, want := written(t, mustRead(t, version1(t))), version1(t); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// The file is as attrib count --baseline HEAD --limit 1% --save wrote it. Never
// write it anew: it stands for the files that users keep.
func TestRunSavedByCount(t *testing.T) {
	const path = "testdata/count-baseline.json"
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	run := mustRead(t, string(data))
	if got := written(t, run); got != string(data) {
		t.Errorf("%s is written back as\n%s", path, got)
	}
	again := CompareSides(run, Options{})
	if len(again.Comparisons) != 2 {
		t.Fatalf("%d comparisons", len(again.Comparisons))
	}
	for i, c := range again.Comparisons {
		if saved := run.Comparisons[i]; c.Finding != saved.Finding || c.Counts["Ir"] != saved.Counts["Ir"] {
			t.Errorf("compared anew: %+v, but saved: %+v", c, saved)
		}
	}
	if got, want := again.Comparisons[0].Time, run.Comparisons[0].Time; math.Abs(*got.Lo / *want.Lo - 1) > 1e-9 || got.Design != Pairs {
		t.Errorf("timed anew: %+v, but saved: %+v", got, want)
	}
}

func TestMisspeltValuesAreRefused(t *testing.T) {
	for document, want := range map[string]string{
		`{"version":1,"cases":[{"id":"a","side":"Was","samples":[1]}]}`:                          `case 1 (a): "side" is "Was"`,
		`{"version":1,"cases":[{"id":"a","samples":[1]},{"id":"a","side":"now","samples":[2]}]}`: "repeats case 1",
		`{"version":1,"saved":"2026-12-25 12:00","cases":[]}`:                                    `"saved" is "2026-12-25 12:00"`,
	} {
		if _, err := Read(strings.NewReader(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", document, err, want)
		}
	}
}

func TestWarningsOfTheSavedRunAreKept(t *testing.T) {
	saved := mustRead(t, "BenchmarkA 10 5 ns/op\nBenchmarkA 10 five ns/op\n")
	compared := Compare(saved, &Run{}, Options{})
	if len(compared.Warnings) != 1 || !strings.HasPrefix(compared.Warnings[0], "of the saved run: line 2") {
		t.Errorf("warnings %q", compared.Warnings)
	}
	if again := Compare(&Run{}, compared, Options{}); len(again.Warnings) > 0 {
		t.Errorf("against another run, still %q", again.Warnings)
	}
}

func TestWriteThenRead(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	maybe := func() *float64 { return []*float64{nil, new(0.0), new(random.NormFloat64())}[random.IntN(3)] }
	flag := func() *bool { return []*bool{nil, new(false), new(true)}[random.IntN(3)] }
	for range 100 {
		run := &Run{Header: map[string]any{"workers": map[string]any{"a": []any{1.5, "x"}}}}
		for i := range random.IntN(6) {
			c := Case{ID: fmt.Sprint("a\"<|\n\u2028é", i), Bytes: maybe(), First: maybe(), Exact: flag(), Isolated: flag(), Once: i%2 == 0}
			if random.IntN(2) == 0 {
				c.Labels = Labels{"n": "null"}
			}
			for range 1 + random.IntN(5) {
				c.Samples = append(c.Samples, math.Exp(30*random.NormFloat64()))
			}
			run.Cases = append(run.Cases, c)
		}
		text := written(t, run)
		if got := mustRead(t, text); !reflect.DeepEqual(got, run) {
			t.Fatalf("read %+v\nwrote %+v", got, run)
		}
		if lines := strings.Count(text, "\n"); lines != 6+len(run.Cases) {
			t.Fatalf("%d cases take %d lines", len(run.Cases), lines)
		}
	}
}

func TestFailedWriteKeepsTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.json")
	if err := WriteFile(path, &Run{Machine: "first"}); err != nil {
		t.Fatal(err)
	}
	if err := WriteFile(path, &Run{Cases: []Case{{ID: "x", Samples: []float64{math.NaN()}}}}); err == nil || !strings.Contains(err.Error(), `"x"`) {
		t.Errorf("writing NaN: %v", err)
	}
	if run, err := ReadFile(path); err != nil || run.Machine != "first" {
		t.Errorf("afterwards: %v, %v", run, err)
	}
}

const bjolangSample = `; saved by hand
(bench-run
  (version 1) (machine "m") (future (thing))
  (header (build "Release"))
  (case (name "a \"b\"") (labels ("n" "10")) (k 4) (once #t) (bytes 0.0) (samples [1.5 2e3])))
`

const goSample = `goos: linux
cpu: Example
pkg: example.com/a
BenchmarkSort/n=10-8   	     100	      12.5 ns/op	      48 B/op	       1 allocs/op
BenchmarkSort/n=10-8   	     100	      13.1 ns/op	      48 B/op	       1 allocs/op
BenchmarkParse-8   	     5	      7 ns/op	 3.5 MB/s
PASS
pkg: example.com/b
BenchmarkParse-8   	     5	      9 ns/op
`

func TestOtherTools(t *testing.T) {
	config := func(pkg string) map[string]string {
		return map[string]string{"goos": "linux", "cpu": "Example", "pkg": pkg, "/gomaxprocs": "8"}
	}
	a, b := config("example.com/a"), config("example.com/b")
	for text, want := range map[string][]Case{
		bjolangSample: {{ID: `a "b"`, Labels: Labels{"n": "10"}, K: 4, Once: true, Bytes: new(0.0), Samples: []float64{1.5, 2000}}},
		goSample: {
			{ID: "Sort/n=10", Config: a, K: 100, Bytes: new(48.0), Allocs: new(1.0), Samples: []float64{12.5, 13.1}},
			{ID: "Parse", Labels: Labels{"pkg": "example.com/a"}, Config: a, K: 5, Samples: []float64{7}, Units: map[string]Unit{"MB/s": {Samples: []float64{3.5}}}},
			{ID: "Parse", Labels: Labels{"pkg": "example.com/b"}, Config: b, K: 5, Samples: []float64{9}},
		},
	} {
		if got := mustRead(t, text); !reflect.DeepEqual(got.Cases, want) || got.Incomplete {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	}
	if !mustRead(t, goSample+"FAIL\texample.com/b\t1s\n").Incomplete {
		t.Error("a failed go test reads as a complete run")
	}
}

func TestSavedByOtherEditors(t *testing.T) {
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(version1(t)), "", "\t"); err != nil {
		t.Fatal(err)
	}
	for clean, other := range map[string]string{
		version1(t):   strings.Replace(indented.String(), `"calls"`, `"unknown": [1], "calls"`, 1),
		bjolangSample: strings.ReplaceAll(bjolangSample, ") (", ")\n\t("),
		goSample:      strings.TrimSpace(goSample),
	} {
		if got := mustRead(t, "\ufeff"+strings.ReplaceAll(other, "\n", "\r\n")); !reflect.DeepEqual(got, mustRead(t, clean)) {
			t.Errorf("reads differently:\n%s", other)
		}
	}
}

func TestReadErrors(t *testing.T) {
	if _, err := ReadFile("testdata/absent"); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "absent") {
		t.Errorf("no such file: %v", err)
	}
	withCase := func(c string) string { return `{"version":1,"cases":[{"id":"ok","samples":[1]},` + c + `]}` }
	for _, test := range []struct {
		text, says string
		kind       error // nil for a CaseError
	}{
		{" \n", "empty", ErrNotRun},
		{"hello", "neither", ErrNotRun},
		{`{"name":"x"}`, `no "version"`, ErrNotRun},
		{`{"version":1}`, `no "cases"`, ErrNotRun},
		{"{\"version\":1,\n\"cases\":[", "line 2", ErrNotRun},
		{`{"version":2,"cases":{}}`, "version 2", ErrNewer},
		{withCase(`{"samples":[1]}`), `case 2: "id" is missing`, nil},
		{withCase(`{"id":"b","labels":{"n":5}}`), `case 2 (b n=5): "samples"`, nil},
		{withCase(`{"id":"b","samples":["1"]}`), `case 2 (b): "samples" holds a JSON string`, nil},
		{withCase(`{"id":"b","samples":[1,null]}`), "null", nil},
		{withCase(`{"id":"ok","samples":[2]}`), "repeats case 1", nil},
		{"(bench-run (version 3))", "version 3", ErrNewer},
		{"(other)", "bench-run", ErrNotRun},
		{"(bench-run (version 1)\n(case]", "line 2", ErrNotRun},
		{"(bench-run (version 1)) ()", "more text", ErrNotRun},
		{strings.Repeat("(", 1<<20), "100 deep", ErrNotRun},
		{`(bench-run (version 1) (case (name "a") (k 1)))`, `case 1 (a): "samples"`, nil},
		{`(bench-run (version 1) (case (name "a") (samples [NaN])))`, "NaN", nil},
		{"BenchmarkA 1 NaN ns/op", "line 1", nil},
	} {
		_, err := Read(strings.NewReader(test.text))
		_, isCaseError := errors.AsType[*CaseError](err)
		if err == nil || !strings.Contains(err.Error(), test.says) || isCaseError != (test.kind == nil) || !isCaseError && !errors.Is(err, test.kind) {
			t.Errorf("%.60q: got %v, want %v with %q", test.text, err, test.kind, test.says)
		}
	}
}

func TestBjolangAgainstSciPy(t *testing.T) {
	text := func(name string) string {
		data, err := os.ReadFile(testenv.Shared(t, "runs", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	var want struct {
		Comparisons []struct {
			Key string
			TimeChange
		}
		OnlyNow   []string `json:"only_now"`
		OnlySaved []string `json:"only_saved"`
		Warning   string   `json:"warning_about"`
	}
	if err := json.Unmarshal([]byte(text("expected.json")), &want); err != nil {
		t.Fatal(err)
	}
	got := Compare(mustRead(t, text("old.bjodat")), mustRead(t, text("new.bjodat")), Options{})
	if len(got.Comparisons) != len(want.Comparisons) || !reflect.DeepEqual(got.OnlyNow, want.OnlyNow) || !reflect.DeepEqual(got.OnlySaved, want.OnlySaved) || !warns(got, want.Warning) {
		t.Fatalf("got %+v", got)
	}
	for i, w := range want.Comparisons {
		if c := got.Comparisons[i]; c.Key != w.Key || c.Time.Verdict != w.Verdict || !near(*c.Time.Change, *w.Change) || !near(c.Time.PRaw, w.PRaw) || !near(c.Time.P, w.P) {
			t.Errorf("%s: got %+v, want %+v", c.Key, c.Time, w)
		}
	}
}

// FuzzRead covers all the formats.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{bjolangSample, goSample, version1(f), goEventsSample, googleSample, pytestSample, hyperfineSample, hyperfine2Sample} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if run, err := Read(strings.NewReader(text)); err == nil {
			written(t, run)
			written(t, Compare(run, run, Options{}))
			written(t, CompareSides(run, Options{}))
		}
	})
}

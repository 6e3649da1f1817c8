package store

import (
	"reflect"
	"strings"
	"testing"
)

// The samples have the keys that go test 1.26, Google Benchmark 1.9, pytest-benchmark 5 and hyperfine write.
const (
	goEventsSample = `{"Action":"start","Package":"ex/a"}
{"Action":"output","Package":"ex/a","Output":"pkg: ex/a\n"}
{"Action":"output","Package":"ex/a","Test":"BenchmarkS","Output":"BenchmarkS\n"}
{"Action":"output","Package":"ex/a","Test":"BenchmarkS","Output":"BenchmarkS-2   \t"}
go: downloading example.com/x v1.0.0
{"Action":"output","Package":"ex/b","Output":"?   \tex/b\t[no test files]\n"}
{"Action":"output","Package":"ex/a","Test":"BenchmarkS","Output":"  100\t  12.5 ns/op\n"}
{"Action":"pass","Package":"ex/a","Elapsed":0.1}
`
	googleSample = `{"context":{"date":"2026-01-02T03:04:05+00:00","num_cpus":2,"caches":[{"level":1,"size":32768}]},"benchmarks":[
{"name":"S/8","run_name":"S/8","family_index":0,"run_type":"iteration","iterations":10,"real_time":1.5,"cpu_time":1.25,"time_unit":"us","bytes_per_second":8e6,"ratio":NaN,"label":"NaN"},
{"name":"E","run_name":"E","family_index":1,"run_type":"iteration","error_occurred":true,"error_message":"Infinity is far","real_time":0},
{"name":"S/8","run_name":"S/8","family_index":0,"run_type":"iteration","iterations":10,"real_time":2.5,"cpu_time":2.25,"time_unit":"us","bytes_per_second":4e6,"ratio":-Infinity},
{"name":"S/8_mean","run_name":"S/8","family_index":0,"run_type":"aggregate","aggregate_name":"mean","iterations":2,"real_time":2,"time_unit":"us"},
{"name":"S_BigO","run_name":"S","family_index":0,"run_type":"aggregate","aggregate_name":"BigO","real_coefficient":0.75},
{"name":"K","run_name":"K","family_index":2,"run_type":"iteration","skipped":true,"skip_message":"no GPU","real_time":0},
{"name":"A_stddev","run_name":"A","family_index":3,"run_type":"aggregate","aggregate_name":"stddev","real_time":1,"time_unit":"ms"},
{"name":"A_median","run_name":"A","family_index":3,"run_type":"aggregate","aggregate_name":"median","real_time":3,"time_unit":"ms"},
{"name":"A","run_name":"A","family_index":4,"run_type":"iteration","iterations":1,"real_time":7,"time_unit":"ns"}]}`
	pytestSample = `{"machine_info":{"cpu":{"brand_raw":"Example","count":2}},"benchmarks":[
{"name":"test_a[1]","fullname":"t.py::test_a[1]","params":{"n":Infinity},"stats":{"median":0.375,"data":[0.25,0.5],"iterations":5}},
{"name":"test_b","fullname":"t.py::test_b","stats":{"median":2,"iterations":1}}],"datetime":"2026-01-02T03:04:05.6+00:00","version":"5.3.0"}`
	hyperfineSample = `{"results":[{"command":"pack","times":[0.5,0.25],"memory_usage_byte":[4096,8192],"exit_codes":[0,0],"parameters":{"n":"1"}},
{"command":"x","times":[1],"exit_codes":[null],"parameters":{"n":"1"}},{"command":"x","times":[2],"parameters":{"n":"2"}}]}`
	hyperfine2Sample = `{"schema_version":2,"results":[{"command":"./old -9","name":"pack","measurements":[
{"time_wall_clock":{"value":0.5,"unit":"second"},"memory_peak_resident":{"value":4096.0,"unit":"byte"},"exit_code":0},
{"time_wall_clock":{"value":0.25,"unit":"second"},"memory_peak_resident":{"value":8192.0,"unit":"byte"},"exit_code":0}]}]}`
)

func TestOtherToolsJSON(t *testing.T) {
	pack := Case{ID: "pack", K: 1, Samples: []float64{5e8, 2.5e8}, Units: map[string]Unit{"peak-RSS-bytes": {[]float64{4096, 8192}, Lower}}}
	for _, test := range []struct {
		text     string
		want     []Case
		warnings []string
	}{
		{goEventsSample, []Case{{ID: "S", Config: map[string]string{"pkg": "ex/a", "/gomaxprocs": "2"}, K: 100, Samples: []float64{12.5}}}, nil},
		{googleSample, []Case{
			{ID: "S/8", K: 10, Samples: []float64{1500, 2500}, Units: map[string]Unit{"B/s": {[]float64{8e6, 4e6}, ""}, "cpu-ns/op": {[]float64{1250, 2250}, Lower}}},
			{ID: "E", Error: "Infinity is far"},
			{ID: "A", Samples: []float64{3e6}},
			{ID: "A", Labels: Labels{"repeat": "2"}, K: 1, Samples: []float64{7}},
		}, []string{"ratio is left out", "only aggregates"}},
		{pytestSample, []Case{
			{ID: "t.py::test_a[1]", K: 5, Samples: []float64{2.5e8, 5e8}},
			{ID: "t.py::test_b", K: 1, Samples: []float64{2e9}},
		}, []string{"--benchmark-save-data"}},
		{hyperfineSample, []Case{
			pack,
			{ID: "x", Labels: Labels{"n": "1"}, K: 1, Samples: []float64{1e9}},
			{ID: "x", Labels: Labels{"n": "2"}, K: 1, Samples: []float64{2e9}},
		}, []string{"x n=1 did not always exit with status 0"}},
		{hyperfine2Sample, []Case{pack}, nil},
	} {
		got := mustRead(t, test.text)
		if !reflect.DeepEqual(got.Cases, test.want) || got.Incomplete || len(got.Warnings) != len(test.warnings) {
			t.Errorf("got %+v\nwant %+v", got, test.want)
		}
		for _, warning := range test.warnings {
			if !warns(got, warning) {
				t.Errorf("no %q in %q", warning, got.Warnings)
			}
		}
		if again := mustRead(t, written(t, got)); !reflect.DeepEqual(again.Cases, got.Cases) {
			t.Errorf("saved and read again: %+v", again.Cases)
		}
	}
	if !mustRead(t, goEventsSample+`{"ImportPath":"ex/c","Action":"build-fail"}`).Incomplete {
		t.Error("a failed go test -json reads as a complete run")
	}
}

func TestOtherToolsErrors(t *testing.T) {
	for text, want := range map[string]string{
		`{"Action":"pass","Package":"ex"}`:                                       "no benchmark line",
		`{"results":[{"score":1}]}`:                                              `names no "command"`,
		`{"results":[{"command":"a","mean":1}]}`:                                 `"times" is missing`,
		`{"results":[{"command":"a","times":[1,null]}]}`:                         "not a finite number",
		strings.ReplaceAll(hyperfine2Sample, "second", "minute"):                 `"minute"`,
		strings.ReplaceAll(googleSample, `"us"`, `"weeks"`):                      `"weeks"`,
		`{"context":{},"benchmarks":[{"name":"a","real_time":NaN}]}`:             `case 1 (a): "real_time"`,
		`{"machine_info":{},"benchmarks":[{"name":"a"}]}`:                        `case 1 (a): "stats"`,
		`{"version":1,"cases":[{"id":"a","samples":[1],"bytes":NaN}]}`:           "NaN or Infinity",
		`{"version":1,"cases":[{"id":"a","units":{"MB/s":{"samples":[null]}}}]}`: `"units" holds null`,
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

func TestGoUnits(t *testing.T) {
	run := mustRead(t, `Unit steps/op assume=exact
Unit score assume=exact better=higher
`+strings.Repeat("x", 100_000)+`
BenchmarkA 1 0 ns/op 3 steps/op 9 score 0 MB/s +Inf rows/op
BenchmarkA 1 2e-6 sec/op 3 steps/op 9 score 5 MB/s 1 rows/op
BenchmarkB 1 4 hits/op
`)
	a, b := run.Cases[0], run.Cases[1]
	units := map[string]Unit{"score": {[]float64{9, 9}, Higher}, "MB/s": {[]float64{0, 5}, ""}}
	if !reflect.DeepEqual(a.Units, units) || a.Counts["steps"] != 3 || a.Samples[0] != 0 || !near(a.Samples[1], 2000) || !warns(run, "rows/op is left out") {
		t.Errorf("got %+v", run)
	}
	if b.Samples != nil || b.Units["hits/op"].Samples[0] != 4 {
		t.Errorf("without a time: %+v", b)
	}
}

func TestGoTextWithBareCarriageReturns(t *testing.T) {
	if got := mustRead(t, strings.ReplaceAll(goSample, "\n", "\r")); !reflect.DeepEqual(got, mustRead(t, goSample)) {
		t.Errorf("got %+v", got)
	}
}

package googlebench

import (
	"maps"
	"regexp"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for name, want := range map[string]struct {
		labels  map[string]string
		options [3]int64
	}{
		"BM_Sort":                   {nil, [3]int64{1}},
		"BM_Sort/1024":              {map[string]string{"arg0": "1024"}, [3]int64{1}},
		"Fix/Case/8/width:-2":       {map[string]string{"arg0": "8", "width": "-2"}, [3]int64{1}},
		"BM_Map<std::string, 3>/7x": {nil, [3]int64{1}},
		"BM/4/min_time:0.010/iterations:5/repeats:2/process_time/real_time/threads:8": {map[string]string{"arg0": "4", "threads": "8"}, [3]int64{8, 5, 1}},
	} {
		if got := parse(name); got.ID != name || !maps.Equal(got.Labels, want.labels) || got.Options != want.options {
			t.Errorf("%s: labels %v and options %v, want %v", name, got.Labels, got.Options, want)
		}
	}
}

// FuzzParse checks that a filter selects its own name, and not a longer one.
func FuzzParse(f *testing.F) {
	for _, name := range []string{"BM<char*, (1+2)>/a.b", `x[0]|{$}^\?`, "/threads:", "a//:1"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		b := parse(name)
		if strings.ToValidUTF8(name, "") != name || strings.Contains(name, "\n") {
			return
		}
		filter, err := regexp.CompilePOSIX(strings.TrimPrefix(b.Plain[0], "--benchmark_filter="))
		if err != nil || !filter.MatchString(name) || filter.MatchString(name+"0") {
			t.Errorf("%q has the filter %s (%v)", name, b.Plain[0], err)
		}
	})
}

func TestDefines(t *testing.T) {
	for text, want := range map[string]bool{
		"void BM(benchmark::State& s) {}\nBENCHMARK(BM)->Arg(1);":          true,
		"#include <benchmark/benchmark.h>\nint x = RegisterBenchmark(a);":  true,
		"void helper(benchmark::State& s) {}\n// BENCHMARK(helper) is off": false,
		"TEST_CASE(\"a\") {\n BENCHMARK(\"b\") {}; }":                      false,
	} {
		if defines([]byte(text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

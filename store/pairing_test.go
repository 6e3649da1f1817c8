package store

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// goText makes eight samples of each "Name value" in lines, and keeps the other lines.
func goText(lines string) string {
	var text strings.Builder
	for line := range strings.SplitSeq(lines, "; ") {
		name, value, _ := strings.Cut(line, " ")
		if strings.HasSuffix(name, ":") || name == "Unit" {
			text.WriteString(line + "\n")
			continue
		}
		value, units, _ := strings.Cut(value, " ")
		for i := range 8 {
			fmt.Fprintf(&text, "Benchmark%s 100 %s.%d ns/op %s\n", name, value, i, units)
		}
	}
	return text.String()
}

func TestGoBenchmarksPair(t *testing.T) {
	for _, test := range []struct{ was, now, want, warning string }{
		{"db: small; A 10; db: large; A 90", "db: large; A 90; db: small; A 20", "A db=large no-change, A db=small slower, [] []", ""},
		{"pkg: a; S 10", "pkg: a; S 20; pkg: b; S 90", "S pkg=a slower, [S pkg=b] []", ""},
		{"pkg: a; S 10; pkg: b; S 90", "pkg: b; S 90", "S pkg=b no-change, [] [S pkg=a]", ""},
		{"pkg: a; S 10; T 10", "pkg: a; T 10; pkg: b; S 90", "T no-change, [S pkg=b] [S pkg=a]", ""},
		{"A 10", "A 20; db: large; A 90", "A db= slower, [A db=large] []", ""},
		{"commit: 1; A 10", "commit: 2; A 20", "A slower, [] []", ""},
		{"pkg: a; A 10", "pkg: a/v2; A 20", "A slower, [] []", `differ in pkg: "a", then "a/v2"`},
		{"A-8 10", "A 80; A-8 10", "A-8 no-change, [A] []", ""},
		{"A/size-1024 10", "A/size-1024 20; A/size-2048 40", "A/size-1024 slower, [A/size-2048] []", ""},
		{"A-8 10", "A-16 10", "A no-change, [] []", "differ in cores"},
		{"pkg: ex/a; A-8 10", "_ex/a.BenchmarkA 20", "ex/a.BenchmarkA slower, [] []", ""},
	} {
		was, now := mustRead(t, goText(test.was)), mustRead(t, goText(test.now))
		run := Compare(was, now, Options{})
		got := ""
		for _, c := range run.Comparisons {
			got += fmt.Sprintf("%s %s, ", c.Key, c.Time.Verdict)
		}
		got += fmt.Sprint(run.OnlyNow, run.OnlySaved)
		if got != test.want || warns(run, "differ in") != (test.warning != "") || !warns(run, test.warning) {
			t.Errorf("%s against %s: got %s, warnings %q", test.was, test.now, got, run.Warnings)
		}
		if !reflect.DeepEqual(was, mustRead(t, goText(test.was))) || !reflect.DeepEqual(now, mustRead(t, goText(test.now))) {
			t.Errorf("%s against %s: comparing changed a run", test.was, test.now)
		}
	}
}

func TestUnitsAreCompared(t *testing.T) {
	was := mustRead(t, goText("A 10 0 misses/op 50 MB/s 7 same 100 slight"))
	now := mustRead(t, goText("Unit misses/op better=lower; A 10 3 misses/op 25 MB/s 7 same 101 slight 1 new"))
	c := Compare(was, now, Options{}).Comparisons[0]
	// Of the 12,870 ways to split 16 samples, two are as extreme.
	const p = 2.0 / 12870
	for name, want := range map[string]UnitChange{
		"misses/op": {0, 3, Lower, 8, 8, p, p, Higher},
		"MB/s":      {50, 25, Higher, 8, 8, p, p, Lower},
		"same":      {7, 7, "", 8, 8, 1, 1, NoChange},
		"slight":    {100, 101, "", 8, 8, p, p, SmallChange},
	} {
		if got := c.Units[name]; got != want || len(c.Units) != 4 {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
	once := Compare(mustRead(t, "BenchmarkA 1 5 hits/op"), mustRead(t, "BenchmarkA 1 9 hits/op"), Options{})
	if got := once.Comparisons[0].Units["hits/op"]; got.Verdict != Inconclusive {
		t.Errorf("one sample a side: %+v", got)
	}
}

func TestUnitsDoNotStandInForAMissingTime(t *testing.T) {
	run := Compare(mustRead(t, "BenchmarkA 1 5 ns/op 5 hits/op"), mustRead(t, "BenchmarkA 1 5 hits/op"), Options{})
	if len(run.Comparisons) > 0 || !warns(run, "no measurement in common") {
		t.Errorf("got %+v", run)
	}
}

func TestGoTextIsFromTheMachineWithItsProcessor(t *testing.T) {
	own := &Run{Machine: "0123", Header: map[string]any{"cpu": "Example"}}
	if Compare(mustRead(t, goSample), own, Options{}).OtherMachine || !Compare(own, mustRead(t, "cpu: Other\nBenchmarkA 1 5 ns/op"), Options{}).OtherMachine {
		t.Error("the processor's name does not decide")
	}
}

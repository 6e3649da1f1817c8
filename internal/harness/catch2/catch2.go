// Package catch2 is the harness of the benchmarks in a test program of Catch2, versions 2 and 3.
package catch2

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/attrib/attrib/internal/harness/takeover"
	"github.com/attrib/attrib/internal/host/proc"
)

//go:embed c/hook.c
var hook string

// Harness is the package's entry in the list of harnesses.
var Harness = takeover.Harness{Framework: &takeover.Framework{
	Name: "catch2", Title: "Catch2",
	Marks: []string{"5Catch9Benchmark6Detail17BenchmarkFunction5model"},
	Hook:  hook, Defines: defines, List: list, Explain: explain,
	Root: takeover.HookFrame, Own: takeover.BelowHook,
	// The hook's own stopwatch takes the place of the framework's.
	IsTimer: func(string, bool) bool { return false },
}}

var (
	testCase     = regexp.MustCompile(`(?m)^\s*(CATCH_)?(TEMPLATE_\w*)?(TEST_CASE|SCENARIO)\w*\s*\(`)
	benchmarkUse = regexp.MustCompile(`(?m)(^|[;{])\s*(CATCH_)?BENCHMARK(_ADVANCED)?\s*\(`)
)

func defines(text []byte) bool {
	return bytes.Contains(text, []byte("BENCHMARK")) && testCase.Match(text) && benchmarkUse.Match(text)
}

// quickly are the arguments with which Catch2 calls each benchmark twice, and does so alike in every process.
var quickly = []string{"--benchmark-samples", "1", "--benchmark-no-analysis", "--benchmark-warmup-time", "0", "--order", "decl", "--rng-seed", "1"}

// usualTests selects the visible test cases, and the hidden ones that are tagged as benchmarks.
const usualTests = "~[.]~[!benchmark],[!benchmark],[benchmark],[bench]"

// list has to run the test cases, since a benchmark is only a statement in one. Each benchmark makes one iteration.
func list(ctx context.Context, p *takeover.Program) ([]takeover.Benchmark, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	var selection []string
	if len(p.Args) == 0 {
		selection = []string{usualTests}
	}
	file := filepath.Join(dir, "report.xml")
	outcome, err := p.Run(ctx, [3]int64{-1}, slices.Concat(selection, quickly, []string{"--reporter", "xml", "--out", file})...)
	if err != nil {
		return nil, err
	}
	report, err := os.ReadFile(file)
	// A failed assertion gives an exit status too, and leaves the other benchmarks as they are.
	if err != nil || outcome.Signal != 0 {
		return nil, fmt.Errorf("%w\n"+narrowing, p.Failed(outcome, selection))
	}
	benchmarks, err := parse(report)
	if err != nil {
		return nil, fmt.Errorf("its report is cut short or garbled: %w\n"+narrowing, err)
	}
	if len(benchmarks) != outcome.Seen {
		return nil, fmt.Errorf("it ran %d benchmarks, and attrib could reach %d.\nLink it without -s, and do not strip it", len(benchmarks), outcome.Seen)
	}
	if len(benchmarks) == 0 {
		return nil, errors.New("none of the test cases that ran has a benchmark.\n" + narrowing)
	}
	return benchmarks, nil
}

const narrowing = `To choose the test cases, give the backend their names or tags, as in run = ["$ATTRIB_OUT", "[speed]"]`

func explain(context.Context, *takeover.Program, takeover.Benchmark, string) takeover.Fault {
	return takeover.Fault{Reason: "the benchmark measured nothing.\nBENCHMARK_ADVANCED must call its meter's measure"}
}

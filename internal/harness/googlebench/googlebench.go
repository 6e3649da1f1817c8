// Package googlebench is the harness of programs that use Google Benchmark, from 1.7.
package googlebench

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/harness/takeover"
)

//go:embed c/hook.c
var hook string

// Harness is the package's entry in the list of harnesses.
var Harness = takeover.Harness{Framework: &takeover.Framework{
	Name: "google-benchmark", Title: "Google Benchmark",
	Marks: []string{"_ZN9benchmark5State16StartKeepRunningEv", "benchmark_list_tests"},
	Hook:  hook, Defines: defines, List: list, Explain: explain,
	Chatter: regexp.MustCompile(`(?m)-- LOG\(0\): Value passed.*?seconds\.|^(\d{4}-\d\d-\d\dT\S+|Running /.*|Run on \(.*|CPU Caches:| +L\d \w+ \d+ KiB.*|Load Average: .*|\*\*\*WARNING\*\*\* .*)\n?`),
	Root:    takeover.HookFrame, Own: own, IsTimer: isTimer,
}}

var (
	registration = regexp.MustCompile(`(?m)^\s*BENCHMARK(_[A-Z0-9_]+)?\s*\(|\bRegisterBenchmark\s*\(`)
	stateUse     = regexp.MustCompile(`\bbenchmark::State\b|#\s*include\s*["<]benchmark/benchmark\.h`)
)

func defines(text []byte) bool {
	return bytes.Contains(text, []byte("benchmark")) && stateUse.Match(text) && registration.Match(text)
}

// unhooked are the options with which the framework runs its benchmarks by itself.
var unhooked [3]int64

func list(ctx context.Context, p *takeover.Program) ([]takeover.Benchmark, error) {
	names, err := p.Lines(ctx, unhooked, "--benchmark_list_tests=true")
	if err != nil {
		return nil, err
	}
	// What the program prints when nothing matches is its own, and no name.
	chatter, err := p.Run(ctx, unhooked, "--benchmark_list_tests=true", "--benchmark_filter=^$")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(chatter.Output) {
		if at := slices.Index(names, strings.TrimRight(line, "\r\n")); at >= 0 {
			names = slices.Delete(names, at, at+1)
		}
	}
	if len(names) > 0 && takeover.Stripped(p.Path) {
		return nil, errStripped
	}
	var benchmarks []takeover.Benchmark
	seen := map[string]bool{}
	for _, name := range names {
		b := parse(name)
		if seen[name] {
			b.LeftOut = "an earlier benchmark has the same name, so this one cannot be selected"
		}
		seen[name] = true
		benchmarks = append(benchmarks, b)
	}
	return takeover.Numbered(benchmarks), nil
}

var errStripped = errors.New("the program has no symbols, by which attrib finds them.\nLink it without -s, and do not strip it")

var message = regexp.MustCompile(`"(?:error|skip)_message": (".*")`)

func explain(ctx context.Context, p *takeover.Program, b takeover.Benchmark, fault string) takeover.Fault {
	switch fault {
	case "no loop":
		return takeover.Fault{Reason: "the benchmark did not run its loop to the end.\nIt must loop over its state, or call SkipWithError"}
	case "timer":
		return takeover.Fault{Reason: "attrib cannot follow the benchmark's timer, which stops more or less often than it starts.\nPair each PauseTiming with a ResumeTiming"}
	}
	// The message lies where only the framework can read it, so the benchmark is run once more without the hook.
	reason := "no reason given"
	outcome, _ := p.Run(ctx, unhooked, append(slices.Clone(b.Plain), "--benchmark_format=json", "--benchmark_min_time=0.01")...)
	if match := message.FindStringSubmatch(outcome.Output); match != nil && json.Unmarshal([]byte(match[1]), &reason) != nil {
		reason = match[1]
	}
	if fault == "skipped" {
		return takeover.Fault{Reason: reason, Skipped: true}
	}
	return takeover.Fault{Reason: "the benchmark failed: " + reason}
}

// own leaves out the framework's functions that only pass the call on.
func own(stack []string) []string {
	stack = takeover.BelowHook(stack)
	for len(stack) > 1 && slices.Contains(forwarders, stack[len(stack)-1]) {
		stack = stack[:len(stack)-1]
	}
	return stack
}

var forwarders = []string{"_ZN9benchmark8internal17FunctionBenchmark3RunERNS_5StateE", "_ZN9benchmark7Fixture3RunERNS_5StateE"}

var timerFunction = regexp.MustCompile(`^_ZN9benchmark5State(11PauseTiming|12ResumeTiming|16StartKeepRunning|17FinishKeepRunning)Ev`)

func isTimer(function string, _ bool) bool { return timerFunction.MatchString(function) }

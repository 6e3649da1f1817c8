// Package divan is the harness of Rust benchmarks that use divan.
package divan

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/harness/takeover"
)

//go:embed c/hook.c
var hook string

// Harness is the package's entry in the list of harnesses.
var Harness = takeover.Harness{Framework: &takeover.Framework{
	Name: "divan", Title: "divan", Hook: hook, Seeded: true,
	// This is among the texts of divan's command line.
	Marks: []string{"DIVAN_SAMPLE_SIZE"},
	// Only under this variable does divan list whole names.
	Env:  []string{"NEXTEST=1"},
	List: list, Identify: readerOf, Sized: sized,
	Chatter: regexp.MustCompile(`(?m)^(Timer precision: |.*fastest +│ slowest|[ │]*[├╰]─ ).*\n?`),
	Root:    "main", Own: own, IsTimer: isTimer,
}}

func list(ctx context.Context, p *takeover.Program) ([]takeover.Benchmark, error) {
	lines, err := p.Lines(ctx, [3]int64{}, "--list", "--format", "terse")
	if err != nil {
		return nil, fmt.Errorf("%w\nattrib needs divan 0.1.19 or later", err)
	}
	benchmarks := parse(lines)
	if len(benchmarks) == 0 {
		return nil, nil
	}
	// If the first benchmark fails here, its own case says so later.
	trial, err := p.Run(ctx, [3]int64{}, sized(benchmarks[0], trialSize).Args...)
	if err == nil && !obeysSize(trial.Output) {
		err = errors.New("main sets divan's sample size, which outranks the one that attrib asks for.\n" +
			"Set it before config_with_args, or in the benchmarks' attributes")
	}
	return benchmarks, err
}

const trialSize = 3

// rowEnd matches the last two columns of divan's table: the samples and the iterations.
var rowEnd = regexp.MustCompile(`(?m)│ (\d+) +│ (\d+) *$`)

// obeysSize reports whether the table of a trial shows no sample of another size than was asked for.
func obeysSize(table string) bool {
	row := rowEnd.FindStringSubmatch(table)
	if row == nil {
		return true
	}
	samples, _ := strconv.Atoi(row[1])
	return row[2] == strconv.Itoa(samples*trialSize)
}

var lastNumber = regexp.MustCompile(`::(\d+)$`)

// parse reads the list of benchmarks. Of several that have one name, only the first can be selected.
func parse(lines []string) (benchmarks []takeover.Benchmark) {
	listed := map[string]bool{}
	for _, line := range lines {
		id, isBenchmark := strings.CutSuffix(line, ": benchmark")
		if !isBenchmark {
			continue
		}
		b := takeover.Benchmark{ID: id, Plain: []string{"--bench", "--exact", id}}
		b.Args = append(slices.Clone(b.Plain), "--timer", "os", "--threads", "1", "--max-time", "1000000")
		if number := lastNumber.FindStringSubmatch(id); number != nil {
			b.Labels = map[string]string{"parameter": number[1]}
		}
		if listed[id] {
			b.LeftOut = "divan gives an earlier benchmark the same name"
		}
		listed[id] = true
		benchmarks = append(benchmarks, b)
	}
	return takeover.Numbered(benchmarks)
}

const (
	// largestSample bounds the inputs and results that divan keeps until a sample's end.
	largestSample = 4096
	// smallestSample keeps the readings of the clock a small part of a sample.
	smallestSample = 64
)

// sized divides n iterations into equal samples.
func sized(b takeover.Benchmark, n int) takeover.Benchmark {
	each := n
	for divisor := largestSample; n > largestSample && divisor >= smallestSample; divisor-- {
		if n%divisor == 0 {
			each = divisor
			break
		}
	}
	// With a fixed width, runs of all lengths leave the heap alike.
	b.Args = append(slices.Clone(b.Args), fmt.Sprintf("--sample-size=%010d", each), fmt.Sprintf("--sample-count=%010d", n/each))
	b.Options[0] = int64(n / each)
	return b
}

// Who reads the clock, as the hook's enum reader has it.
const (
	other = iota
	sampler
	calibration
)

// readerOf tells the hook whose reading of the clock has this stack.
func readerOf(functions []string) int {
	at := slices.IndexFunc(functions, func(function string) bool {
		return !takeover.IsRustClock(function) && !strings.HasPrefix(function, "divan::time::timestamp::")
	})
	switch {
	case at < 0 || !strings.HasPrefix(functions[at], "divan::"):
		return other
	case strings.Contains(functions[at], "::sample_recorder"):
		return sampler
	}
	return calibration
}

// loopSymbol matches the functions that a sample's loop may be inlined in, in both of Rust's manglings.
var loopSymbol = regexp.MustCompile(`5divan(9benchmark|5bench|11thread_pool|4util)`)

// own cuts a stack at the function that holds the loop.
func own(stack []string) []string {
	if at := slices.IndexFunc(stack, loopSymbol.MatchString); at >= 0 {
		return stack[:at+1]
	}
	if slices.Contains(stack, "start_thread") {
		return nil
	}
	return stack
}

func isTimer(function string, measuredClock bool) bool {
	return !measuredClock && takeover.IsRustClockSymbol(function)
}

// Package criterion is the harness of Rust benchmarks that use criterion. It
// also makes the suite of a Cargo package's or workspace's benchmarks.
package criterion

import (
	"context"
	_ "embed"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/harness/takeover"
)

//go:embed c/hook.c
var hook string

// marks are among the texts of criterion's command line.
var marks = []string{"CRITERION_HOME"}

type finder struct{ takeover.Harness }

// Harness is the package's entry in the list of harnesses.
var Harness = finder{takeover.Harness{Framework: &takeover.Framework{
	Name: name, Title: "criterion", Marks: marks, Hook: hook, Seeded: true,
	// Without this folder criterion runs Cargo to find one. It writes nothing there while it profiles.
	Env:  []string{"CRITERION_HOME=/dev/null/criterion", "CARGO_TARGET_DIR=/dev/null/target"},
	List: list, Explain: explain, Identify: identify,
	Chatter: regexp.MustCompile(`(?m)^(Gnuplot not found|.gnuplot --version|Benchmarking .*: Profiling|WARNING: HTML report|This feature is being moved).*\n?`),
	Root:    "main", Own: own, IsTimer: isTimer,
}}}

const name = "criterion"

// Open gives no cases to a bench target that Cargo built, but that does not use criterion.
func (f finder) Open(ctx context.Context, c *backend.Candidate) (*backend.Backend, error) {
	if _, byCargo := c.Entry.Tool.(tool); byCargo && !takeover.Holds(c.Program.Args[0], marks...) {
		return c.Backend(), nil
	}
	return f.Harness.Open(ctx, c)
}

func list(ctx context.Context, p *takeover.Program) ([]takeover.Benchmark, error) {
	if !p.Symbols().HasDWARF() {
		return nil, errors.New("the program has no line tables, by which attrib finds the timer.\nUse --cargo, or build it with CARGO_PROFILE_BENCH_DEBUG=limited")
	}
	lines, err := p.Lines(ctx, [3]int64{}, "--bench", "--list")
	if err != nil {
		return nil, err
	}
	benchmarks := parse(lines)
	if target, byCargo := p.Entry.Tool.(tool); byCargo {
		return target.distinct(benchmarks), nil
	}
	return benchmarks, nil
}

var (
	listed     = regexp.MustCompile(`^(.*): bench(?:mark)?$`)
	repeated   = regexp.MustCompile(`^(.*) #\d+$`)
	lastNumber = regexp.MustCompile(`/(\d+)$`)
)

// longestTitle is where criterion cuts a name that it prints, at the start of a character.
const longestTitle = 100

// parse reads the answer to --list. That gives titles, which are cut and numbered, while a filter sees whole names.
func parse(lines []string) (benchmarks []takeover.Benchmark) {
	matches := map[string]int64{}
	for _, line := range lines {
		match := listed.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		b, title := takeover.Benchmark{ID: match[1]}, match[1]
		if first := repeated.FindStringSubmatch(title); first != nil && matches[first[1]] > 0 {
			title = first[1]
		}
		filter := "^" + regexp.QuoteMeta(title) + "$"
		if start, cut := strings.CutSuffix(title, "..."); cut && len(start) > longestTitle-4 {
			filter = "^" + regexp.QuoteMeta(start) + "."
		}
		b.Plain = []string{"--bench", filter}
		// The time is the hook's PROFILE_TIME.
		b.Args = append(slices.Clone(b.Plain), "--profile-time", "10000000000", "--noplot")
		b.Options[0] = matches[title]
		matches[title]++
		if size := lastNumber.FindStringSubmatch(title); size != nil {
			b.Labels = map[string]string{"parameter": size[1]}
		}
		benchmarks = append(benchmarks, b)
	}
	return takeover.Numbered(benchmarks)
}

func explain(context.Context, *takeover.Program, takeover.Benchmark, string) takeover.Fault {
	return takeover.Fault{Reason: "attrib cannot follow the benchmark's timer, which is read in another way in a longer run.\n" +
		"In iter_custom, pair each Instant::now() with one elapsed()"}
}

// own cuts a stack at the method of Bencher that holds the loop.
func own(stack []string) []string {
	for at, function := range slices.Backward(stack) {
		if bencherSymbol.MatchString(function) {
			return stack[:at+1]
		}
	}
	return nil
}

// These match both of Rust's manglings.
var (
	bencherSymbol = regexp.MustCompile(`9criterion7bencher.*Bencher.*\d+iter`)
	clockSymbol   = regexp.MustCompile(`3std.*(7Instant(3now|7elapsed)|8Timespec3now)`)
	timerSymbol   = regexp.MustCompile(`criterion(\.\.|11)measurement.*WallTime.*Measurement.*(5start|3end|3add)`)
)

func isTimer(function string, measuredClock bool) bool {
	if !strings.Contains(function, "ime") {
		return false
	}
	return timerSymbol.MatchString(function) || !measuredClock && clockSymbol.MatchString(function)
}

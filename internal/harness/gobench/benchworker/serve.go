//go:build linux && go1.21

package benchworker

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Benchmark is a top-level benchmark function.
type Benchmark struct {
	Name  string
	F     func(*testing.B)
	Depth int // its sub-benchmarks nest no deeper than this

	After  []string // These earlier benchmarks may leave state for it.
	Shares bool     // Its sub-benchmarks may leave state for each other.
}

type server struct {
	pkg        string
	benchmarks []Benchmark
	cases      []string          // full names of the benchmarks that have no subs
	current    string            // what the last calls command ran
	prepared   string            // the last benchmark whose earlier ones were run
	single     map[string]report // of a run with b.N = 1, by case

	commands *bufio.Scanner
	unread   []string // a command that was read too early
	answers  *os.File
	capture  *os.File // takes what package testing prints
}

// Serve answers commands until the input ends.
func Serve(pkg string, benchmarks []Benchmark) error {
	// After this test, package testing would go on to run every benchmark.
	defer func() { _ = flag.Set("test.bench", "") }()
	if served {
		return nil
	}
	served = true
	s := &server{pkg: pkg, single: map[string]report{}}
	s.benchmarks = append(benchmarks, Benchmark{Name: "empty", F: empty})
	if err := s.open(); err != nil {
		return err
	}
	// TestMain or an init function may have printed half a line.
	s.answer("")
	for words := s.next(); words[0] != "quit"; words = s.next() {
		if err := s.do(words); err != nil {
			s.answer(`{"error":%s}`, quote(err.Error()))
		}
	}
	return s.commands.Err()
}

func empty(b *testing.B) {
	for i := 0; i < b.N; i++ {
		runtime.KeepAlive(i)
	}
}

// served is set because a TestMain may run the tests more than once.
var served bool

// casesFile names the cases, one a line, in the folder $ATTRIB_OUT_DIR. While they
// are being discovered, that variable is empty.
const casesFile = "cases.txt"

func (s *server) open() error {
	if outDir != "" {
		text, err := os.ReadFile(outDir + "/" + casesFile)
		if err != nil {
			return err
		}
		s.cases = strings.Fields(string(text))
	}
	commands, err := takeCommands()
	if err != nil {
		return err
	}
	s.commands = bufio.NewScanner(commands)
	if s.answers, err = takeAnswers(); err != nil {
		return err
	}
	if s.capture, err = os.CreateTemp("", "attrib"); err != nil {
		return err
	}
	return errors.Join(os.Remove(s.capture.Name()), prepareMarks())
}

func (s *server) next() []string {
	words := s.unread
	for s.unread = nil; len(words) == 0; words = strings.Fields(s.commands.Text()) {
		if !s.commands.Scan() {
			return []string{"quit"}
		}
	}
	return words
}

func (s *server) answer(format string, args ...interface{}) {
	fmt.Fprintf(s.answers, format+"\n", args...)
}

func (s *server) do(words []string) error {
	switch command := words[0]; {
	case command == "version":
		marks := ""
		if canMark {
			marks = `,"marks":"testing.RunBenchmarks"`
		}
		if canMark && hooked {
			marks = `,"marks":"testing.attribTakeOver.func1"`
		}
		s.answer(`{"attrib":1,"language":"go","go":%s,"more":true,"heap":true,"benchmarks":true%s}`, quote(runtime.Version()), marks)
	case command == "list":
		var list []string
		for _, name := range s.cases {
			list = append(list, `{"id":`+quote(s.pkg+"."+name)+`}`)
		}
		s.answer(`{"cases":[%s]}`, strings.Join(list, ","))
	case command == "instrument":
		instrument()
		s.answer("{}")
	case command == "heap" && len(words) == 2:
		if err := writeHeap(words[1]); err != nil {
			return err
		}
		s.answer(`{"heap":true}`)
	case command == "discover" && len(words) == 2:
		return s.discover(words[1])
	case command == "check" && len(words) == 2:
		if err := s.choose(words[1]); err != nil {
			return err
		}
		return s.measure(1, func(report) { s.answer(`{"result":null}`) })
	case command == "calls" && len(words) == 3:
		if err := s.choose(words[1]); err != nil {
			return err
		}
		return s.calls(words[2])
	case command == "more" && len(words) == 2 && s.current != "":
		return s.calls(words[1])
	default:
		return fmt.Errorf("unknown command %q", strings.Join(words, " "))
	}
	return nil
}

func (s *server) choose(index string) error {
	i, err := strconv.Atoi(index)
	switch {
	case index == "empty":
		s.current = index
	case err != nil || i < 0 || i >= len(s.cases):
		return fmt.Errorf("no case %s: the worker has %d", index, len(s.cases))
	default:
		s.current = s.cases[i]
	}
	top, err := s.top(s.current)
	if err != nil {
		return err
	}
	return s.runEarlier(top)
}

func (s *server) calls(number string) error {
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 {
		return fmt.Errorf("a benchmark cannot make %s calls", number)
	}
	if marking {
		return s.count(n)
	}
	return s.measure(n, func(r report) {
		// This comes second, so that it holds nothing that is done once in a process.
		if n > 1 && r["B/op"] > 0 && s.single[s.current] == nil {
			output, _ := s.runCurrent(1, false)
			s.single[s.current] = parseReport(output, s.current, 1)
		}
		total := func(unit string) float64 { return withoutSetUp(r[unit], s.single[s.current][unit], n) * float64(n) }
		s.answer(`{"elapsed":%.0f,"bytes":%.0f,"allocs":%.0f%s}`, r["ns/op"]*float64(n), total("B/op"), total("allocs/op"), ownUnits(r))
	})
}

// ownUnits returns the figures of SetBytes and ReportMetric as a key of an answer, if there are any.
func ownUnits(r report) string {
	var units []string
	for unit, value := range r {
		if unit != "ns/op" && unit != "B/op" && unit != "allocs/op" && !math.IsNaN(value) && !math.IsInf(value, 0) {
			units = append(units, quote(unit)+":"+strconv.FormatFloat(value, 'g', -1, 64))
		}
	}
	if units == nil {
		return ""
	}
	slices.Sort(units)
	return `,"units":{` + strings.Join(units, ",") + "}"
}

// withoutSetUp takes from a figure per call of n calls the share of any set-up
// that the timer took in, which a run of a single call holds in full. Package
// testing rounds that share down.
func withoutSetUp(perCall, single float64, n int) float64 {
	if n < 2 || single <= perCall {
		return perCall
	}
	return math.Max(0, perCall-math.Floor((single-perCall)/float64(n-1)))
}

// quote returns text as a JSON string. Importing encoding/json would have it
// compiled anew for the tests of every package that it imports.
func quote(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

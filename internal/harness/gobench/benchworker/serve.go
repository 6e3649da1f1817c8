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
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A Benchmark is a top-level benchmark function.
type Benchmark struct {
	Name  string
	F     func(*testing.B)
	Depth int // its sub-benchmarks nest no deeper than this
}

type server struct {
	pkg        string
	benchmarks []Benchmark
	cases      []string          // full names of the benchmarks that have no subs
	current    string            // what the last calls command ran
	single     map[string]report // of a run with b.N = 1, by case

	commands *bufio.Scanner
	unread   []string // a command that was read too early
	answers  *os.File
	capture  *os.File // takes what package testing prints
}

// Serve answers commands until the input ends. The binary's argument, if it
// has one, is a file that names the cases, one a line.
func Serve(pkg string, benchmarks []Benchmark) error {
	s := &server{pkg: pkg, single: map[string]report{}, commands: bufio.NewScanner(os.Stdin)}
	s.benchmarks = append(benchmarks, Benchmark{Name: "empty", F: empty})
	if flag.NArg() > 0 {
		text, err := os.ReadFile(flag.Arg(flag.NArg() - 1))
		if err != nil {
			return err
		}
		s.cases = strings.Fields(string(text))
	}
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

// open takes standard output for the answers, and sends what others write
// there to standard error.
func (s *server) open() error {
	fd, err := syscall.Dup(1)
	if err != nil {
		return err
	}
	syscall.CloseOnExec(fd)
	s.answers = os.NewFile(uintptr(fd), "answers")
	if s.capture, err = os.CreateTemp("", "attrib"); err != nil {
		return err
	}
	return errors.Join(os.Remove(s.capture.Name()), syscall.Dup3(2, 1, 0), prepareMarks())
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
		s.answer(`{"attrib":1,"language":"go","go":%s,"more":true,"benchmarks":true%s}`, quote(runtime.Version()), marks)
	case command == "list":
		var list []string
		for _, name := range s.cases {
			list = append(list, `{"id":`+quote(s.pkg+"."+name)+`}`)
		}
		s.answer(`{"cases":[%s]}`, strings.Join(list, ","))
	case command == "instrument":
		instrument()
		s.answer("{}")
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
	return nil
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
			s.single[s.current] = parseReport(output, 1)
		}
		total := func(unit string) float64 { return withoutSetUp(r[unit], s.single[s.current][unit], n) * float64(n) }
		s.answer(`{"elapsed":%.0f,"bytes":%.0f,"allocs":%.0f}`, r["ns/op"]*float64(n), total("B/op"), total("allocs/op"))
	})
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

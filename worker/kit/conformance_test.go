//go:build linux

package kit_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/attrib/attrib/internal/testenv"
	"github.com/attrib/attrib/worker"
)

// Each worker in testdata has these cases, in this order.
const (
	shortRow = iota
	unknownRow
	declinedRow
	longRow
	tally   // adds 1 to a number that the process keeps
	tallies // gives that number
	reset   // is tally, with a reset that takes 20 ms and adds 1000
	noisy   // prints what looks like an answer
	fails
	variantA
	variantB
	caseCount
)

const longOperand = 3 << 20

var catalog = "text.short.64\ttext\tlength\t64\tp\tabc\tx\n" +
	"text.other.64\ttext\tother\t64\tp\n" +
	"text.declined.8\ttext\tlength\t8\tp\tabc\tx\n" +
	"text.long.64\ttext\tlength\t64\tp\t" + strings.Repeat("7", longOperand) + "\tx\n"

const strict = " -O2 -Wall -Wextra -Wpedantic -Wshadow -Werror -Ic -o WORKER testdata/workers/worker."

var kits = []struct{ name, build, run, offers string }{
	{"gcc", "gcc -std=c99" + strict + "c", "WORKER", "more fork marks"},
	{"clang", "clang -std=c11" + strict + "c", "WORKER", "more fork marks"},
	{"g++", "g++ -std=c++14" + strict + "cpp", "WORKER", "more fork marks"},
	{"clang++", "clang++ -std=c++20" + strict + "cpp", "WORKER", "more fork marks"},
	{"arm64", "aarch64-linux-gnu-gcc -static" + strict + "c", "qemu-aarch64 WORKER", "more"},
	{"rust", "rustc --edition 2024 -Copt-level=1 -Dwarnings -o WORKER testdata/workers/worker.rs", "WORKER", "more fork marks"},
	{"go", "go build -o WORKER ./testdata/workers/go", "WORKER", "more"}, // its marks are steady only in the build that attrib makes
	{"python", "", "python3 -B -Werror testdata/workers/worker.py", "more fork interpreted"},
	{"lua5.1", "", "lua5.1 testdata/workers/worker.lua", "interpreted"},
	{"lua5.2", "", "lua5.2 testdata/workers/worker.lua", "interpreted"},
	{"lua5.3", "", "lua5.3 testdata/workers/worker.lua", "interpreted"},
	{"lua5.4", "", "lua5.4 testdata/workers/worker.lua", "interpreted"},
	{"luajit", "", "luajit testdata/workers/worker.lua", "interpreted"},
}

func TestConformance(t *testing.T) {
	for _, kit := range kits {
		t.Run(kit.name, func(t *testing.T) {
			dir := t.TempDir()
			command := func(line string) []string {
				args := strings.Fields(line)
				if i := slices.Index(args, "WORKER"); i >= 0 {
					args[i] = filepath.Join(dir, "worker")
				}
				testenv.Need(t, args[0])
				return args
			}
			if kit.build != "" {
				args := command(kit.build)
				if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", kit.build, err, out)
				}
			}
			args := append(command(kit.run), filepath.Join(dir, "cases.tsv"))
			if err := os.WriteFile(args[len(args)-1], []byte(catalog), 0o666); err != nil {
				t.Fatal(err)
			}
			s := start(t, args)
			version := s.ask("version")
			for _, key := range append(strings.Fields(kit.offers), "attrib") {
				if version[key] == nil || version[key] == false {
					t.Fatalf("version lacks %s: %v", key, version)
				}
			}
			s.list()
			s.results()
			s.failures()
			s.calls()
			if strings.Contains(kit.offers, "more") {
				s.more()
			}
			if strings.Contains(kit.offers, "fork") {
				s.fork()
			}
			if strings.Contains(kit.offers, "marks") {
				marks(t, args)
			}
		})
	}
}

type session struct {
	*testing.T
	w *worker.Worker
}

func start(t *testing.T, args []string, env ...string) session {
	env = append(env, "PYTHONPATH=python", "LUA_PATH=lua/?.lua")
	w, err := worker.Start(t.Context(), worker.Config{Args: args, Env: append(os.Environ(), env...), Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return session{t, w}
}

func (s session) ask(format string, args ...any) (answer map[string]any) {
	s.Helper()
	if err := s.w.Ask(fmt.Sprintf(format, args...), "", &answer); err != nil {
		s.Fatal(err)
	}
	return answer
}

func (s session) wantResult(i int, text string) {
	s.Helper()
	var want any
	if err := json.Unmarshal([]byte(text), &want); err != nil {
		s.Fatal(err)
	}
	if got, ok := s.ask("check %d", i)["result"]; !ok || !reflect.DeepEqual(got, want) {
		s.Errorf("check %d gave %v, want %s", i, got, text)
	}
}

func (s session) tallies() int {
	result, _ := s.ask("check %d", tallies)["result"].(map[string]any)
	n, err := strconv.Atoi(fmt.Sprint(result["integer"]))
	if err != nil {
		s.Fatal(err)
	}
	return n
}

// adds checks what a command adds to the tallies.
func (s session) adds(want int, commands ...string) {
	s.Helper()
	before := s.tallies()
	for _, command := range commands {
		s.ask("%s", command)
	}
	if got := s.tallies() - before; got != want {
		s.Errorf("%q added %d, want %d", commands, got, want)
	}
}

func calls(i any, n int) string { return fmt.Sprintf("calls %v %d", i, n) }

func (s session) list() {
	var answer struct {
		Cases []struct {
			ID, Group, Mode string
			Labels          map[string]string
			Calls, Samples  int
			Unsupported     bool
		}
	}
	if err := s.w.Ask("list", "cases", &answer); err != nil {
		s.Fatal(err)
	}
	want := `[{text.short.64   map[] 0 0 false} {text.other.64   map[] 0 0 true} {text.declined.8   map[] 0 0 false} ` +
		`{text.long.64   map[] 0 0 false} {tally   map[size:1] 0 0 false} {tallies   map[] 0 0 false} ` +
		`{reset   map[] 0 0 false} {noisy   map[] 0 0 false} {fails   map[] 0 0 false} ` +
		`{g.a g only map[] 7 9 false} {g.b "é" g only map[] 7 9 false}]`
	if got := fmt.Sprint(answer.Cases); got != want {
		s.Errorf("list gave\n%s, want\n%s", got, want)
	}
}

func (s session) results() {
	s.wantResult(longRow, fmt.Sprintf(`{"integer":"%d"}`, longOperand))
	s.wantResult(shortRow, `{"integer":"3"}`)
	s.wantResult(noisy, `null`)
	s.wantResult(variantA, `{"text":"é\t\"\\"}`)
	s.wantResult(variantB, `{"text":"é\t\"\\"}`)
}

func (s session) failures() {
	for _, i := range []int{unknownRow, declinedRow} {
		for _, command := range []string{calls(i, 1), fmt.Sprint("check ", i)} {
			if err := s.w.Ask(command, "", nil); !errors.Is(err, worker.ErrUnsupported) {
				s.Errorf("%s: %v, want it unsupported", command, err)
			}
		}
	}
	for _, command := range []string{calls(fails, 2), calls(caseCount, 1), calls("x", 1), calls(tally, -1), "calls", "dance"} {
		failure, ok := errors.AsType[*worker.Error](s.w.Ask(command, "", nil))
		if !ok || failure.Gone || errors.Is(failure, worker.ErrUnsupported) {
			s.Fatalf("%s: %v, want an error from a worker that lives on", command, failure)
		}
		if command == calls(fails, 2) && !strings.Contains(failure.Cause, `out of "luck"`) {
			s.Errorf("the cause is lost: %v", failure)
		}
	}
}

func (s session) calls() {
	for _, n := range []int{0, 1, 15, 16, 17, 32, 1003} {
		s.adds(n, calls(tally, n))
	}
	s.adds(0, calls("empty", 100))
	s.adds(2002, calls(reset, 2))
	s.adds(1001, fmt.Sprint("check ", reset))
	if elapsed, err := s.w.Calls(noisy, 2); err != nil || elapsed < 0 {
		s.Errorf("a print was taken for the answer: %v, %v", elapsed, err)
	}
	// Three resets take 60 ms at the least. The best of several tries is safe from a busy machine.
	for try := 0; ; try++ {
		answer := s.ask("%s", calls(reset, 3))
		if elapsed, _ := answer["elapsed"].(float64); elapsed < 20e6 && answer["regions"] == 3.0 {
			break
		} else if try == 5 {
			s.Fatalf("with a reset, calls gave %v", answer)
		}
	}
}

func (s session) more() {
	s.adds(12, calls(tally, 3), "more 4", "more 5")
	s.adds(3003, calls(reset, 1), "more 2")
}

func (s session) fork() {
	before := s.tallies()
	s.ask("fork")
	s.adds(5, calls(tally, 5))
	if answer := s.ask("quit"); answer["exited"] != 0.0 || s.tallies() != before {
		s.Errorf("the child's quit gave %v, and left %d of %d", answer, s.tallies(), before)
	}
	pid, _ := s.ask("fork")["forked"].(float64)
	if pid < 2 || int(pid) == s.w.Pid() {
		s.Fatalf("fork gave the pid %v", pid)
	}
	if err := syscall.Kill(int(pid), syscall.SIGKILL); err != nil {
		s.Fatal(err)
	}
	// An empty line is no command, so the next answer is the parent's news.
	var answer struct{ Signal syscall.Signal }
	err := s.w.Ask("", "exited", &answer)
	if failure, _ := errors.AsType[*worker.Error](err); answer.Signal != syscall.SIGKILL && (failure == nil || failure.Signal != "SIGKILL") {
		s.Errorf("a killed child gave %v, %v", answer, err)
	}
	s.adds(1, calls(tally, 1))
}

// marks checks that a marked region costs a fixed amount plus the same for each call.
func marks(t *testing.T, args []string) {
	testenv.Need(t, "valgrind")
	out := filepath.Join(t.TempDir(), "out")
	args = append([]string{"valgrind", "-q", "--tool=callgrind", "--instr-atstart=no", "--callgrind-out-file=" + out}, args...)
	s := start(t, args, "ATTRIB_MARK=1")
	dumps := 0
	count := func(i any, n int) int {
		s.ask("%s", calls(i, n))
		dumps++
		text, err := os.ReadFile(fmt.Sprintf("%s.%d", out, dumps))
		totals := regexp.MustCompile(`(?m)^totals: (\d+)`).FindSubmatch(text)
		if totals == nil {
			t.Fatalf("no totals in dump %d: %v", dumps, err)
		}
		total, _ := strconv.Atoi(string(totals[1]))
		return total
	}
	one, two := count("empty", 1), count("empty", 2)
	fixed := 2*one - two
	each := count(tally, 1) - fixed
	if fixed < 1 || fixed > 60 || each < 3 || each > 60 {
		t.Errorf("the marks cost %d and a call %d", fixed, each)
	}
	if got := count(tally, 1001); got != fixed+1001*each {
		t.Errorf("1001 calls cost %d, want %d + 1001 × %d", got, fixed, each)
	}
	if got := count(reset, 3); got != 3*(fixed+each) {
		t.Errorf("3 calls with resets cost %d, want 3 × (%d + %d)", got, fixed, each)
	}
}

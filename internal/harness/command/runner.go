package command

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/suite"
)

// runnerArg makes any program that links this package a runner.
const runnerArg = "--attrib-run-commands"

// The runner starts here, and not in main, so that test binaries have it too.
func init() {
	if len(os.Args) == 2 && os.Args[1] == runnerArg {
		serve(os.Stdin, os.Stdout)
		os.Exit(0)
	}
}

// A plan is the first thing that a runner is told.
type plan struct {
	Commands []suite.Command
	Path     string   // the user's PATH, on which programs are found
	Valgrind []string // the start of each measured program's command line; empty for none
	Ledger   string   // where the measured programs enter their allocations; empty for nowhere
}

func (p plan) command() string {
	text, _ := json.Marshal(p)
	return "plan " + string(text)
}

// An answer is the runner's side of the protocol. One that has Failed has the usual keys too.
type answer map[string]any

type runner struct {
	plan plan
	last suite.Command // what more goes on with
}

func serve(in io.Reader, out io.Writer) {
	var r runner
	commands, answers := bufio.NewReader(in), json.NewEncoder(out)
	for {
		line, err := commands.ReadString('\n')
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if err != nil || verb == "quit" {
			return
		}
		a, err := r.answer(verb, rest)
		if err != nil {
			a = answer{"error": err.Error()}
		}
		if answers.Encode(a) != nil {
			return
		}
	}
}

func (r *runner) answer(verb, rest string) (answer, error) {
	switch verb {
	case "plan":
		return answer{"planned": true}, json.Unmarshal([]byte(rest), &r.plan)
	case "version":
		return answer{"attrib": 1, "more": true}, nil
	case "more":
		return r.calls(rest)
	case "calls", "check":
		which, n, _ := strings.Cut(rest, " ")
		if err := r.choose(which); err != nil {
			return nil, err
		}
		if verb == "check" {
			return r.check(), nil
		}
		return r.calls(n)
	}
	return nil, fmt.Errorf("unknown command: %s", verb)
}

func (r *runner) choose(which string) error {
	if which == "empty" {
		r.last = suite.Command{}
		return nil
	}
	i, err := strconv.Atoi(which)
	if err != nil || i < 0 || i >= len(r.plan.Commands) {
		return fmt.Errorf("there is no case %s", which)
	}
	r.last = r.plan.Commands[i]
	return nil
}

func (r *runner) calls(word string) (answer, error) {
	n, err := strconv.Atoi(word)
	if err != nil {
		return nil, err
	}
	var elapsed time.Duration
	for range n {
		took, failure := r.once(io.Discard)
		if failure != nil {
			return answer{"elapsed": 0, "failed": failure}, nil
		}
		elapsed += took
	}
	a := answer{"elapsed": elapsed.Nanoseconds()}
	if r.last.Reset != "" {
		a["regions"] = n
	}
	return a, nil
}

func (r *runner) check() answer {
	output := newPrintout()
	if _, failure := r.once(output); failure != nil {
		return answer{"result": nil, "failed": failure}
	}
	return answer{"result": output.result()}
}

// once resets and runs the chosen command, and returns how long the run took.
func (r *runner) once(stdout io.Writer) (time.Duration, *Failure) {
	c := r.last
	if c.Reset != "" {
		reset := &shell{path: r.plan.Path}
		if _, failure := reset.run(c.Reset, 0, io.Discard); failure != nil {
			failure.Reset = true
			return 0, failure
		}
	}
	measured := &shell{path: r.plan.Path, valgrind: r.plan.Valgrind, ledger: r.plan.Ledger}
	return measured.run(c.Run, c.Status, stdout)
}

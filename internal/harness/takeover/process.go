package takeover

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/format"
	"github.com/attrib/attrib/worker"
)

// A process speaks the worker protocol on behalf of a program that has the library.
type process struct {
	ctx     context.Context
	program *Program
	server  *worker.Worker
	host    int // the process in which, or under which, the next run is made
}

// A run is the library's answer to a run of a benchmark, and what the protocol makes of it.
type run struct {
	Elapsed float64 `json:"elapsed"`
	Regions int     `json:"regions"`

	Host      int
	Stretches int      // how often the timer was started
	Readings  int      // how often the measured code read the clock
	Batch     int      // iterations in each call
	Whole     bool     // All was measured, since the timed stretches could not be told.
	Notes     []string // the benchmark's

	Fault string   // If this is set, there was no run.
	Stack []uint64 // If this is set, the run waits to be told whose it is.
}

func runCommand(index, n int, b Benchmark) string {
	command := fmt.Appendf(nil, "run %d %d %d %d %d", index, n, b.Options[0], b.Options[1], b.Options[2])
	for _, arg := range b.Args {
		command = fmt.Appendf(command, " %x", arg)
	}
	return string(command)
}

// Pid returns the process that perf must watch, whose children it then follows.
func (p *process) Pid() int { return p.host }

func (p *process) Close() { p.server.Close() }

func (p *process) Kill() { p.server.Kill() }

func (p *process) Probe(command, key string, answer any) error { return p.Ask(command, key, answer) }

func (p *process) Ask(command, key string, answer any) error {
	value, err := p.serve(command, key)
	shown := ""
	if strings.HasPrefix(command, "run ") {
		shown = "list"
	}
	if failure, ok := errors.AsType[*worker.Error](err); ok {
		failure.Command = cmp.Or(shown, command)
	}
	if err != nil || answer == nil {
		return err
	}
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, answer)
}

func (p *process) serve(command, key string) (answer any, err error) {
	var index, n int
	scans := func(form string, into ...any) bool {
		_, err := fmt.Sscanf(command, form, into...)
		return err == nil && index >= 0 && index < len(p.program.benchmarks)
	}
	switch {
	case scans("calls %d %d", &index, &n):
		return p.run(index, max(1, n))
	case scans("check %d", &index):
		_, err := p.run(index, 1)
		return map[string]any{"result": nil}, err
	case scans("describe %d", &index):
		return map[string]bool{"finite": p.program.benchmarks[index].Finite}, nil
	case command == "fork" || command == "quit":
		p.host = p.server.Pid()
		return map[string]int{"forked": p.host, "exited": 0}, p.server.Ask("leave", "host", nil)
	case strings.HasPrefix(command, "run ") || strings.HasPrefix(command, "output "):
		err := p.ask(command, key, &answer)
		return answer, err
	}
	return nil, &worker.Error{Worker: p.program.backend.Name, Cause: "is a benchmark program, and has no such command"}
}

// ask sends a command to the library, and answers its questions until that is done.
func (p *process) ask(command, key string, answer any) error {
	for {
		var line json.RawMessage
		err := p.server.Ask(command, key, &line)
		if failure, ok := errors.AsType[*worker.Error](err); ok {
			failure.Output = p.ownOutput(failure.Output)
		}
		if err != nil {
			return err
		}
		var question run
		if json.Unmarshal(line, &question) != nil || question.Stack == nil {
			return json.Unmarshal(line, answer)
		}
		command = strconv.Itoa(p.program.framework.Identify(p.program.functionsOf(question.Stack)))
	}
}

// hostStart is the line that the library prints before each host.
const hostStart = "[attrib starts the program]"

// indent comes before each line of a worker's output.
const indent = "  "

// ownOutput returns what the latest host printed, without its framework's usual lines.
func (p *process) ownOutput(output string) string {
	parts := strings.Split(output, hostStart)
	own := strings.ReplaceAll(parts[len(parts)-1], "\n"+indent, "\n")
	if chatter := p.program.framework.Chatter; chatter != nil {
		// One pass may bare the start of a line for the next.
		own = chatter.ReplaceAllString(chatter.ReplaceAllString(own, ""), "")
	}
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(own)) {
		lines = append(lines, indent+line)
	}
	return strings.Join(lines, "")
}

func (p *process) run(index, n int) (run, error) {
	b := p.program.benchmarks[index]
	if b.LeftOut != "" {
		return run{}, p.fail(Fault{Reason: b.LeftOut, Skipped: true})
	}
	if sized := p.program.framework.Sized; sized != nil {
		b = sized(b, n)
	}
	r := run{Notes: b.Notes}
	p.host = p.server.Pid()
	err := p.ask(runCommand(index, n, b), "elapsed", &r)
	if failure, ok := errors.AsType[*worker.Error](err); ok && failure.Ended && !failure.Gone {
		return r, &endedError{failure, p.program.byHand(b.Plain)}
	}
	if err != nil {
		return r, err
	}
	if r.Fault != "" {
		return r, p.fail(p.program.framework.Explain(p.ctx, p.program, b, r.Fault))
	}
	p.host = r.Host
	if r.Stretches > 1 {
		r.Regions = r.Stretches
	}
	return r, nil
}

// fail returns the error that a worker's own answer would give.
func (p *process) fail(fault Fault) error {
	if !fault.Skipped {
		return errors.New(fault.Reason)
	}
	reason, _ := json.Marshal(fmt.Sprintf("%.1000s", fault.Reason))
	return p.server.Ask(fmt.Sprintf(`say {"unsupported":true,"reason":%s}`, reason), "elapsed", nil)
}

// An endedError is the end of the program before its benchmark had made a run.
type endedError struct {
	failure *worker.Error
	byHand  string
}

func (e *endedError) Error() string {
	text := "the program " + e.failure.Cause + " before the benchmark had run to its end"
	if lines := strings.Split(e.failure.Output, "\n"); e.failure.Output != "" {
		text += ". Its last output:\n" + strings.Join(lines[max(0, len(lines)-15):], "\n")
	}
	if advice := valgrind.Advice(e.failure.Signal, e.failure.Output); advice != "" {
		return text + "\n" + advice
	}
	return text + "\nTo debug it, run: " + e.byHand
}

// byHand returns a command that runs the program without attrib.
func (p *Program) byHand(args []string) string {
	return format.Command(slices.Concat([]string{p.Path}, p.Args, args)...)
}

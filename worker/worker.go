// Package worker starts a benchmark worker and speaks its protocol: one command
// a line in, one JSON object a line out.
//
// [Start] runs the worker in a process group of its own. [Worker.Calls] and
// [Worker.Check] send the two commands that most workers have, and [Worker.Ask]
// sends any other. Every command has a time limit, and every failure is an
// [*Error] that carries the end of what the worker printed. [Worker.Close] ends
// the worker with all its children; on Linux they also end if the calling
// program is killed.
//
// The serving side is in package kit.
package worker

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/attrib/attrib/internal/host/proc"
)

// maxLine is far above the largest real answer, a batch of long numbers.
const maxLine = 64 << 20

// A Config says how to start a worker.
type Config struct {
	Name           string        // for messages; the default is the program
	Args           []string      // the program and its arguments, the catalog last
	Dir            string        // the working folder; the default is the caller's
	Env            []string      // the whole environment; nil means the caller's
	Timeout        time.Duration // for each command; the default is ten minutes
	CPUs           []int         // on Linux, the CPUs that it may use; the default is all
	FixedAddresses bool          // on Linux, turn address randomisation off
	// Kit says that the worker has {"unsupported":true} for a case that it lacks, so
	// that an error is a failure even if it says "unsupported".
	Kit bool
}

// A Worker is a running worker. It takes one command at a time.
type Worker struct {
	ctx     context.Context
	name    string
	kit     bool
	timeout time.Duration
	process *proc.Process
	stdin   *os.File
	stdout  *os.File
	output  proc.Tail     // standard error, and lines that were no answer
	lines   chan []byte   // lines that may be answers; closed at the end of output
	closed  chan struct{} // stops the reader
	tooLong bool          // set before lines is closed
	failure *Error        // why the worker is gone
}

// Start starts a worker, which is killed when ctx ends.
func Start(ctx context.Context, c Config) (*Worker, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("worker: no program to start")
	}
	w := &Worker{
		ctx: ctx, kit: c.Kit, name: cmp.Or(c.Name, c.Args[0]), timeout: cmp.Or(c.Timeout, 10*time.Minute),
		lines: make(chan []byte), closed: make(chan struct{}),
	}
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	defer childOut.Close()
	w.stdin, w.stdout = stdin, stdout

	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, &w.output
	if w.process, err = proc.Start(ctx, cmd, proc.Options{CPUs: c.CPUs, FixedAddresses: c.FixedAddresses}); err != nil {
		stdin.Close()
		stdout.Close()
		return nil, fmt.Errorf("cannot start worker %q: %w", w.name, err)
	}
	go w.read()
	return w, nil
}

func (w *Worker) read() {
	defer close(w.lines)
	scanner := bufio.NewScanner(w.stdout)
	scanner.Buffer(nil, maxLine)
	// A pipe gives 64 KiB at a time, and a long line must not be searched anew for each.
	searched := 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	for scanner.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff")))
		if !bytes.HasPrefix(line, []byte("{")) {
			w.log(line)
			continue
		}
		select {
		case w.lines <- bytes.Clone(line):
		case <-w.closed:
			return
		}
	}
	w.tooLong = errors.Is(scanner.Err(), bufio.ErrTooLong)
}

func (w *Worker) log(line []byte) { fmt.Fprintf(&w.output, "%.400s\n", line) }

// Pid returns the worker's process id.
func (w *Worker) Pid() int { return w.process.Pid() }

// Close asks the worker to quit, and kills what is left of it a second later.
// It may be called more than once.
func (w *Worker) Close() {
	if w.failure == nil {
		_, _ = w.stdin.WriteString("quit\n")
		w.stdin.Close()
		select {
		case <-w.process.Done():
		case <-time.After(time.Second):
		}
		w.Kill()
	}
}

// Kill ends the worker and its children at once.
func (w *Worker) Kill() {
	if w.failure == nil {
		w.end(&Error{Cause: "is closed"})
	}
}

func (w *Worker) end(failure *Error) {
	failure.Gone = true
	w.failure = failure
	w.process.Kill()
	close(w.closed)
	w.stdin.Close()
	w.stdout.Close()
}

// Calls has the worker prepare case i and make exactly n calls. It returns the
// time that the calls took.
func (w *Worker) Calls(i, n int) (time.Duration, error) {
	var answer struct{ Elapsed float64 }
	command := fmt.Sprintf("calls %d %d", i, n)
	if err := w.Ask(command, "elapsed", &answer); err != nil {
		return 0, err
	}
	return time.Duration(answer.Elapsed), nil
}

// Check returns the result of one call of case i.
func (w *Worker) Check(i int) (json.RawMessage, error) {
	var answer struct{ Result json.RawMessage }
	err := w.Ask(fmt.Sprintf("check %d", i), "result", &answer)
	return answer.Result, err
}

package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Ask sends a command and decodes its answer into answer, as json.Unmarshal
// does; answer may be nil. The answer is the next JSON object that has the
// given key, or the next of any kind if key is empty. Other lines are logged.
func (w *Worker) Ask(command, key string, answer any) error {
	return w.ask(command, key, answer, false)
}

// Probe is Ask for a command that the worker may lack. On Linux it gives up
// within seconds on a worker that has read the command and fallen idle.
func (w *Worker) Probe(command, key string, answer any) error {
	return w.ask(command, key, answer, true)
}

func (w *Worker) ask(command, key string, answer any, probe bool) error {
	if strings.ContainsAny(command, "\r\n") {
		return fmt.Errorf("worker: command %q is more than one line", command)
	}
	failure := w.failure
	if failure == nil {
		failure = w.exchange(command, key, answer, probe)
	}
	if failure == nil {
		return nil
	}
	if err := context.Cause(w.ctx); err != nil {
		return err
	}
	if failure.Worker == "" {
		if !failure.Gone && !failure.Is(ErrUnsupported) {
			// Standard error travels by another pipe, and may lag behind the answer.
			time.Sleep(10 * time.Millisecond)
		}
		failure.Worker, failure.Command = w.name, command
		if !failure.Is(ErrUnsupported) {
			failure.Output = w.output.Lines(200)
		}
		w.output.Reset()
	}
	return failure
}

// exchange returns nil once the answer is decoded.
func (w *Worker) exchange(command, key string, answer any, probe bool) *Error {
	// If this fails the worker is gone, which the wait below explains better.
	_ = w.stdin.SetWriteDeadline(time.Now().Add(w.timeout))
	_, _ = w.stdin.WriteString(command + "\n")

	limit := time.NewTimer(w.timeout)
	defer limit.Stop()
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	watch := watcher{pid: w.Pid(), stdin: w.stdin, probe: probe, quick: probe && command == "version"}
	exited := w.process.Done()
	for {
		var failure *Error
		select {
		case line, ok := <-w.lines:
			if !ok {
				failure = w.lastWords()
				break
			}
			if failure, answered := w.decode(line, key, answer); answered {
				return failure
			}
			w.log(line)
		case <-exited:
			// Its answer may still be in the pipe, which a stray child may hold open.
			exited = nil
			if w.stdout.SetReadDeadline(time.Now().Add(time.Second)) != nil {
				limit.Reset(time.Second)
			}
		case <-tick.C:
			failure = watch.stalled()
		case <-limit.C:
			failure = &Error{Cause: fmt.Sprintf("gave no answer within %v", w.timeout), TimedOut: true}
		}
		if failure != nil {
			w.end(failure)
			return failure
		}
	}
}

// lastWords explains the end of the worker's output.
func (w *Worker) lastWords() *Error {
	if w.tooLong {
		return &Error{Cause: fmt.Sprintf("wrote a line of more than %d MiB", maxLine>>20), kind: ErrNotServing}
	}
	select {
	case <-w.process.Done():
		return exitError(w.process.Wait())
	case <-time.After(3 * time.Second):
		return &Error{Cause: "closed its standard output"}
	}
}

// A plain worker's only way to say that it lacks a case is the word in an error.
// Python's "TypeError: unsupported operand type(s)" is a fault in the case, though,
// and must not pass for its absence.
var (
	saysUnsupported = regexp.MustCompile(`(?i)unsupported`)
	meansOtherwise  = regexp.MustCompile(`(?i)unsupported (operand type|command)|^TypeError`)
)

// decode reports whether line answers the command, and if so whether it failed.
func (w *Worker) decode(line []byte, key string, answer any) (failure *Error, answered bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(line, &fields) != nil {
		return nil, false
	}
	_, hasKey := fields[key]
	switch {
	case fields["error"] != nil && string(fields["error"]) != "null":
		var message string
		if json.Unmarshal(fields["error"], &message) != nil {
			message = string(fields["error"])
		}
		failure := &Error{Cause: fmt.Sprintf("answered with an error: %.1000s", message)}
		if !w.kit && saysUnsupported.MatchString(message) && !meansOtherwise.MatchString(message) {
			failure.kind = ErrUnsupported
		}
		return failure, true
	case string(fields["unsupported"]) == "true":
		var reason string
		if json.Unmarshal(fields["reason"], &reason) == nil && reason != "" {
			reason = fmt.Sprintf(" (%.1000s)", reason)
		}
		return &Error{Cause: "does not support the case" + reason, kind: ErrUnsupported}, true
	case fields["exited"] != nil && !hasKey && key != "":
		// A kit's parent reports that the child which had the command is gone.
		var status struct{ Exited, Signal int }
		_ = json.Unmarshal(line, &status)
		return statusError(status.Exited, status.Signal), true
	case !hasKey && key != "":
		return nil, false
	}
	if elapsed := fields["elapsed"]; key == "elapsed" {
		var ns *float64
		if json.Unmarshal(elapsed, &ns) != nil || ns == nil || *ns < 0 || *ns > 1e18 {
			return &Error{Cause: fmt.Sprintf("reported a time of %.40s; elapsed must be a number of nanoseconds, not negative", elapsed)}, true
		}
	}
	if answer != nil {
		if err := json.Unmarshal(line, answer); err != nil {
			return &Error{Cause: fmt.Sprintf("gave an answer of the wrong form, %.200s: %v", line, err)}, true
		}
	}
	return nil, true
}

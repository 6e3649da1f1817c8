package command

import "fmt"

// A Failure is a run that did not end as its command expects.
type Failure struct {
	Line    string
	Reset   bool   // It was the reset that failed.
	Problem string // why the line could not be run to its end, if it could not
	Status  int
	Want    int
	Signal  string // what killed its last failing program, if anything did
	Output  string // the end of its standard error
	Unseen  string // why the allocations of one of its programs cannot be watched, if that was asked for
}

func (f *Failure) Error() string {
	what := fmt.Sprintf("`%s`", f.Line)
	if f.Reset {
		what = "the reset " + what
	}
	switch {
	case f.Problem != "":
		what += " cannot be run: " + f.Problem
	case f.Signal != "":
		what += " died of " + f.Signal
	case f.Want != 0:
		what += fmt.Sprintf(" exited with status %d, and not with %d", f.Status, f.Want)
	default:
		what += fmt.Sprintf(" exited with status %d", f.Status)
	}
	if f.Output != "" {
		return what + ". Its last messages:\n" + f.Output
	}
	if f.Problem == "" && f.Signal == "" && f.Want == 0 && !f.Reset {
		return what + fmt.Sprintf(".\nIf that is its answer, expect it: { run = '…', status = %d } in [backend.commands], or add `|| true` to the line", f.Status)
	}
	return what
}

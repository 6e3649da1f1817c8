package job

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// Check runs a case once, natively, and returns its result: nil if it gives
// none, or if a plain worker seems to lack the command.
func Check(ctx context.Context, t measure.Target) (json.RawMessage, error) {
	session, err := t.Backend.Start(ctx, []suite.Case{t.Case}, measure.Placement{})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	checked, err := session.Check(t.Case)
	// A plain worker answers a command that it lacks with an error, an exit or silence.
	if failure, ok := errors.AsType[*worker.Error](err); ok && !t.Backend.Kit && !failure.TimedOut && !errors.Is(err, worker.ErrUnsupported) {
		return nil, nil
	}
	if string(checked.Result) == "null" {
		return nil, err
	}
	return checked.Result, err
}

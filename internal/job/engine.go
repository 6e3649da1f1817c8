package job

import (
	"context"

	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/measure"
)

// An Engine makes counts.
type Engine interface {
	Name() string
	Count(ctx context.Context, requests []measure.Request, opts measure.CountOptions) []measure.Count
}

// Callgrind returns the engine that counts by simulation.
func (j *Job) Callgrind(ctx context.Context) (Engine, error) {
	tool, err := j.Valgrind(ctx)
	return callgrind{tool}, err
}

type callgrind struct{ tool *valgrind.Tool }

func (callgrind) Name() string { return "callgrind" }

func (e callgrind) Count(ctx context.Context, requests []measure.Request, opts measure.CountOptions) []measure.Count {
	return measure.CountCases(ctx, e.tool, requests, opts)
}

// Package gobench is the harness of Go's own benchmarks, unchanged. It builds a
// package's test binary with a test added that serves the protocol, and counts
// a benchmark by taking a run of n calls from a run of 2n.
package gobench

import (
	"context"
	"time"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
)

// Harness is the package's entry in the list of harnesses.
type Harness struct{}

// Name returns "go".
func (Harness) Name() string { return "go" }

// Recognises asks the program whether its cases are benchmarks.
func (Harness) Recognises(ctx context.Context, c *backend.Candidate) (bool, error) {
	b, err := c.Greet(ctx)
	return b.Can.Benchmarks, err
}

// Open has the test binary list its benchmarks.
func (Harness) Open(ctx context.Context, c *backend.Candidate) (*backend.Backend, error) {
	b, err := c.Greet(ctx)
	if err != nil {
		return nil, err
	}
	b.Loop = backend.Loop{
		Root: "testing.(*B).runN", Prepares: true, TimesSetUp: true,
		// Package testing runs a benchmark once for b.N = 1, and twice for any other.
		Fewest: 2,
		// Each run starts after a collection, so a short one would never meet the collector.
		LeastSample: 10 * time.Millisecond,
	}
	b.Cases, err = c.List()
	return b, err
}

// Strategy uses the worker's marks, on the processors for which it has them.
func (Harness) Strategy(b *backend.Backend) count.Strategy {
	if b.Can.Marks == "" {
		return &count.Subtraction{}
	}
	return &runs{}
}

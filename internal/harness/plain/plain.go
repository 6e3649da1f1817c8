// Package plain is the harness of workers that speak some of the protocol by
// themselves, without a kit.
package plain

import (
	"context"
	"fmt"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/memory"
)

// Harness is the package's entry in the list of harnesses.
type Harness struct{}

// Name returns "plain".
func (Harness) Name() string { return "plain" }

// Recognises takes any program that starts, and reads its input.
func (Harness) Recognises(ctx context.Context, c *backend.Candidate) (bool, error) {
	_, err := c.Greet(ctx)
	return err == nil, err
}

// Open takes the catalog's rows for the worker's cases. Without a catalog, the worker must list its own.
func (Harness) Open(ctx context.Context, c *backend.Candidate) (*backend.Backend, error) {
	b, err := c.Greet(ctx)
	if err != nil {
		return nil, err
	}
	b.Loop = backend.Loop{Root: "main", Fewest: 1, Prepares: true}
	if c.Catalog {
		return b, nil
	}
	b.Cases, err = c.List()
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w\nA worker that cannot list its cases needs a catalog: --catalog FILE, or [catalog] in attrib.toml", err)
	}
	return b, err
}

// Strategy subtracts one run of calls from another.
func (Harness) Strategy(*backend.Backend) count.Strategy { return &count.Subtraction{} }

// Cut takes the calls from between the worker's readings of the clock.
func (Harness) Cut(b *backend.Backend) memory.Cut { return memory.Loop(b) }

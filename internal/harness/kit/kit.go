// Package kit is the harness of workers that are written with one of attrib's kits.
package kit

import (
	"cmp"
	"context"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/memory"
)

// Harness is the package's entry in the list of harnesses.
type Harness struct{}

// Name returns "kit".
func (Harness) Name() string { return "kit" }

// Recognises asks the program whether it has a kit.
func (Harness) Recognises(ctx context.Context, c *backend.Candidate) (bool, error) {
	b, err := c.Greet(ctx)
	return b.Can.Kit, err
}

// Open has the worker list its cases.
func (Harness) Open(ctx context.Context, c *backend.Candidate) (*backend.Backend, error) {
	b, err := c.Greet(ctx)
	if err != nil {
		return nil, err
	}
	b.Loop = backend.Loop{Root: cmp.Or(b.Can.Marks, "main"), OnlyCalls: b.Can.Marks != "", Fewest: 1, Prepares: !b.Can.More}
	b.Cases, err = c.List()
	return b, err
}

// Strategy uses the kit's marks, if it makes any.
func (Harness) Strategy(b *backend.Backend) count.Strategy {
	if b.Can.Marks != "" && b.Can.More {
		return &count.Marks{}
	}
	return &count.Subtraction{}
}

// Cut takes the calls from between the worker's readings of the clock.
func (Harness) Cut(b *backend.Backend) memory.Cut { return memory.Loop(b) }

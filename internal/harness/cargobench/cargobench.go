// Package cargobench makes the suite of a Cargo package's or workspace's bench
// targets, and builds them. Each framework's own harness then measures its programs.
package cargobench

import (
	"context"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
)

// crates are the frameworks whose benchmarks can be measured.
var crates = []string{"criterion", "divan"}

// Harness is the package's entry in the list of harnesses. It must come after the frameworks'.
type Harness struct{}

// Name returns "cargo".
func (Harness) Name() string { return "cargo" }

// Recognises takes the bench targets that no framework has.
func (Harness) Recognises(_ context.Context, c *backend.Candidate) (bool, error) {
	_, byCargo := c.Entry.Tool.(tool)
	return byCargo, nil
}

// Open gives such a target no cases.
func (Harness) Open(_ context.Context, c *backend.Candidate) (*backend.Backend, error) {
	return c.Backend(), nil
}

// Strategy has no cases to count.
func (Harness) Strategy(*backend.Backend) count.Strategy { return &count.Subtraction{} }

package gotool

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker/kit"
)

// A Worker is the suite.Tool of a recipe's go key.
type Worker struct {
	Name    string // for messages
	Dir     string // the recipe's folder in the working tree
	Package string
}

// Subject names the backend.
func (w Worker) Subject() string { return w.Name }

// Compiler returns go.
func (w Worker) Compiler() string { return "go" }

// Identity changes whenever attrib's own part in a Go build does.
func (w Worker) Identity() string {
	return fmt.Sprintf("go %s %x", w.Package, sha256.Sum256(fmt.Append(nil, kit.Files("go"), Additions())))
}

// OwnHarness returns "", since both sides must run one worker.
func (w Worker) OwnHarness(string) string { return "" }

// Build builds the package.
func (w Worker) Build(ctx context.Context, site suite.Site) (suite.Product, error) {
	return Build(ctx, Request{Dir: site.Place(w.Dir), Package: w.Package, Root: site.Root, Env: site.Env}, site.Out)
}

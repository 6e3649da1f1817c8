package build

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/attrib/attrib/internal/build/cargo"
	"github.com/attrib/attrib/internal/build/gotool"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
)

// toolFor returns what builds a recipe's worker, or nil if it needs no building.
func toolFor(name string, r suite.Recipe) suite.Tool {
	subject := fmt.Sprintf("backend %q", name)
	switch {
	case r.Tool != nil:
		return r.Tool
	case r.Build != "":
		return shell{subject: subject, dir: r.Dir, script: r.Build}
	case r.Cargo != "":
		return cargo.Worker{Name: subject, Dir: r.Dir, Target: r.Cargo}
	case r.Go != "":
		return gotool.Worker{Name: subject, Dir: r.Dir, Package: r.Go}
	}
	return nil
}

// A shell is the tool of a recipe with a build command.
type shell struct{ subject, dir, script string }

func (s shell) Subject() string          { return s.subject }
func (s shell) Compiler() string         { return "" }
func (s shell) Identity() string         { return s.script }
func (s shell) OwnHarness(string) string { return "" }

func (s shell) Build(ctx context.Context, site suite.Site) (suite.Product, error) {
	var output proc.Tail
	// With -e, a step that fails cannot be hidden by a later one that succeeds.
	cmd := exec.Command("sh", "-ec", s.script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = site.Place(s.dir), site.Env, &output, &output
	if err := proc.Run(ctx, cmd); err != nil {
		return suite.Product{}, fmt.Errorf("%w\n  $ %s\n%s", err, strings.TrimSpace(s.script), output.Lines(30))
	}
	return suite.Product{Command: s.script}, nil
}

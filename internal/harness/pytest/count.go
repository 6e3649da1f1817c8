package pytest

import (
	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/suite"
)

// tests is the strategy for pytest. It differs from subtraction at both ends:
// the plugin turns instrumentation on itself, once the fixtures are set up, and
// a test goes on to its end after its calls, where it may still fail.
type tests struct{ count.Subtraction }

func instruments(b *backend.Backend) bool { return b.Facts["instruments"] == true }

func (t *tests) Args(b *backend.Backend, scratch string) []string {
	args := t.Subtraction.Args(b, scratch)
	if instruments(b) {
		args = append(args, "--instr-atstart=no", "--vgdb=no")
	}
	return args
}

func (t *tests) Start(p *count.Process) error {
	if !instruments(p.Backend) {
		return t.Subtraction.Start(p)
	}
	t.Subtraction = count.Subtraction{}
	return nil
}

func (t *tests) Count(p *count.Process, c suite.Case, w count.Window, r *count.Reading) error {
	if err := t.Subtraction.Count(p, c, w, r); err != nil {
		return err
	}
	defer p.Discard()
	return p.Session.Ask("finish", "finished", nil)
}

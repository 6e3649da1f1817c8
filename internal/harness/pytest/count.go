package pytest

import (
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/suite"
)

// tests is subtraction, after which the test goes on to its end, where it may still fail.
type tests struct{ count.Subtraction }

func (t *tests) Count(p *count.Process, c suite.Case, w count.Window, r *count.Reading) error {
	if err := t.Subtraction.Count(p, c, w, r); err != nil {
		return err
	}
	defer p.Discard()
	return p.Session.Ask("finish", "finished", nil)
}

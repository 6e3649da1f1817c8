package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// A Candidate is a built program that no harness has opened yet.
type Candidate struct {
	Program *build.Program
	Rows    []*suite.Row // the catalog's rows that it is shown
	Catalog bool         // The suite has a catalog, even if Rows is empty.
	Timeout time.Duration
	Entry   suite.Backend // what the suite says of it
	Spawn   Spawner       // starts it; nil for SpawnWorker

	greeted  *Backend
	greetErr error
	session  *Session // the process that was greeted
}

// Backend returns the candidate as a backend that has said nothing yet, and
// whose cases are its rows.
func (c *Candidate) Backend() *Backend {
	b := &Backend{Name: c.Program.Name, Program: c.Program, Spawn: SpawnWorker, timeout: c.Timeout, catalog: c.Catalog}
	if c.Spawn != nil {
		b.Spawn, b.Adapted = c.Spawn, true
	}
	if c.Program.Go {
		b.Runtime = GoRuntime
	}
	for _, row := range c.Rows {
		b.Cases = append(b.Cases, suite.Case{ID: row.ID, Row: row})
	}
	return b
}

// Greet starts the program and asks for its version. It does so once, however
// many harnesses ask.
func (c *Candidate) Greet(ctx context.Context) (*Backend, error) {
	if c.greeted == nil {
		c.greeted = c.Backend()
		c.greetErr = c.greet(ctx, c.greeted)
	}
	return c.greeted, c.greetErr
}

func (c *Candidate) greet(ctx context.Context, b *Backend) error {
	s, err := b.Start(ctx, b.Cases, Placement{})
	if err != nil {
		return err
	}
	c.session = s
	s.probing = true
	err = s.Ask("version", "", &b.Facts)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, worker.ErrNotServing) || lacksLibrary(err) {
		return err
	}
	b.Can = capabilitiesOf(b.Facts)
	s.probing = !b.Can.Kit
	return b.inspect(s)
}

// lacksLibrary reports whether the system's loader refused to start a worker.
func lacksLibrary(err error) bool {
	failure, ok := errors.AsType[*worker.Error](err)
	return ok && strings.Contains(failure.Output, "error while loading shared libraries")
}

// Ask sends any command to the greeted program.
func (c *Candidate) Ask(command, key string, answer any) error {
	return c.session.Ask(command, key, answer)
}

// List asks the greeted program for its cases.
func (c *Candidate) List() ([]suite.Case, error) {
	var answer struct {
		Cases []struct {
			suite.Case
			Labels      map[string]any `json:"labels"` // A value may be a number.
			Unsupported bool
		}
	}
	if err := c.session.Ask("list", "cases", &answer); err != nil {
		return nil, err
	}
	var cases []suite.Case
	seen := map[string]bool{}
	for i, listed := range answer.Cases {
		one := listed.Case
		if i < len(c.Rows) {
			one.Row = c.Rows[i]
		} else {
			one.Named = i - len(c.Rows)
		}
		if one.ID == "" || one.Row != nil && one.ID != one.Row.ID {
			return nil, fmt.Errorf("worker %q lists %q as case %d; it must list the catalog's rows first, in order", c.Program.Name, one.ID, i)
		}
		one.Labels = labelsAsText(listed.Labels)
		if listed.Unsupported {
			continue
		}
		if seen[one.Key()] {
			return nil, fmt.Errorf("worker %q has two cases named %q; rename one, or give them different labels", c.Program.Name, one.Key())
		}
		seen[one.Key()] = true
		cases = append(cases, one)
	}
	return cases, nil
}

func labelsAsText(values map[string]any) map[string]string {
	if len(values) == 0 {
		return nil
	}
	labels := map[string]string{}
	for name, value := range values {
		labels[name] = fmt.Sprint(value)
	}
	return labels
}

// Close ends the process that Greet started, if there is one.
func (c *Candidate) Close() {
	if c.session != nil {
		c.session.Close()
	}
}

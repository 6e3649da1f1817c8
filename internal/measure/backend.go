// Package measure asks workers for results, times and counts. It returns
// values, and prints nothing.
package measure

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
)

// A Backend is a built worker, with what it has said about itself.
type Backend struct {
	*build.Program
	Version     map[string]any // nil if it has no version command
	Kit         bool
	Interpreted bool
	Benchmarks  bool         // its cases are Go benchmarks, which hold their own loops
	Cases       []suite.Case // those that it supports, among the rows that it was shown

	more, fork bool
	marks      string
	cut        string // a function that it calls around its loop, which stands in for the clock's readings
	timeout    time.Duration
	catalog    bool          // it takes one
	resolved   *build.Launch // what a launcher script ends up running
	catalogArg string        // stands for the catalog in resolved

	callsOnce sync.Once
	callsErr  error // why it seems to have no calls command
}

// A Target is one case on one backend.
type Target struct {
	Backend *Backend
	suite.Case
}

// Open starts a program to learn what it can do, and which of the rows it
// supports. catalog says whether the suite has one, even if rows is empty.
func Open(ctx context.Context, p *build.Program, rows []*suite.Row, catalog bool, timeout time.Duration) (*Backend, error) {
	b := &Backend{Program: p, timeout: timeout, catalog: catalog}
	for _, row := range rows {
		b.Cases = append(b.Cases, suite.Case{ID: row.ID, Row: row})
	}
	s, err := b.Start(ctx, b.Cases, Placement{})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	s.probing = true
	versionErr := s.Ask("version", "", &b.Version)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*worker.Error](versionErr); ok && hopeless(failure) {
		return nil, versionErr
	}
	b.Kit = b.Version["attrib"] != nil
	if s.probing = !b.Kit; b.Kit {
		b.more, b.fork, b.Interpreted = b.Version["more"] == true, b.Version["fork"] == true, b.Version["interpreted"] == true
		b.Benchmarks = b.Version["benchmarks"] == true
		b.marks, _ = b.Version["marks"].(string)
		b.cut, _ = b.Version["cut"].(string)
	}
	if err := b.inspect(s); err != nil {
		return nil, err
	}
	if !b.Kit && catalog {
		return b, nil
	}
	if err := b.list(s, rows); err != nil {
		if !b.Kit && ctx.Err() == nil {
			err = fmt.Errorf("%w\nA worker that cannot list its cases needs a catalog: --catalog FILE, or [catalog] in attrib.toml", err)
		}
		return nil, err
	}
	return b, nil
}

// hopeless tells a worker that does not serve at all from one that lacks a command.
func hopeless(failure *worker.Error) bool {
	return strings.Contains(failure.Cause, "does not read") || strings.Contains(failure.Cause, "wrote a line of more") ||
		strings.Contains(failure.Output, "error while loading shared libraries")
}

func (b *Backend) list(s *Session, rows []*suite.Row) error {
	var answer struct {
		Cases []struct {
			suite.Case
			Labels      map[string]any
			Unsupported bool
		}
	}
	if err := s.Ask("list", "cases", &answer); err != nil {
		return err
	}
	b.Cases = nil
	seen := map[string]bool{}
	for i, listed := range answer.Cases {
		c := listed.Case
		if c.Named = i - len(rows); c.Named < 0 {
			c.Row, c.Named = rows[i], 0
		}
		if c.ID == "" || c.Row != nil && c.ID != c.Row.ID {
			return fmt.Errorf("worker %q lists %q as case %d; it must list the catalog's rows first, in order", b.Name, c.ID, i)
		}
		for name, value := range listed.Labels {
			if c.Labels == nil {
				c.Labels = map[string]string{}
			}
			c.Labels[name] = fmt.Sprint(value)
		}
		if listed.Unsupported {
			continue
		}
		if seen[c.Key()] {
			return fmt.Errorf("worker %q has two cases named %q; rename one, or give them different labels", b.Name, c.Key())
		}
		seen[c.Key()] = true
		b.Cases = append(b.Cases, c)
	}
	return nil
}

// inspect looks at the running worker: at the libraries that it has loaded,
// and through a launcher script, which Valgrind would count in its place.
func (b *Backend) inspect(s *Session) error {
	if s.worker == nil {
		if !b.Script || len(b.Cases) == 0 {
			return nil
		}
		// It exited at version, so only another command shows what it has become.
		_, _ = s.Calls(b.Cases[0], 1)
		if s.worker == nil {
			return nil
		}
	}
	image, err := proc.Inspect(s.worker.Pid())
	if err != nil {
		return nil
	}
	if b.Script {
		env := build.EnvMap(append(image.Env, build.SystemPath, "HOME="+os.DevNull))
		for name := range env {
			if slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL", paddingName}, name) || strings.HasPrefix(name, "PYENV_") || strings.HasPrefix(name, "_PYENV") {
				delete(env, name)
			}
		}
		b.resolved, b.catalogArg = &build.Launch{Args: image.Args, Env: build.EnvList(env), Dir: image.Dir}, s.catalog
		b.Go = build.IsGo(image.Args[0])
	}
	return b.CheckMapped(image.Mapped)
}

// CallsErr returns nil if the worker has the calls command, and else why it
// seems not to. It tries a few cases, since one may fail on its own account.
func (b *Backend) CallsErr(ctx context.Context) error {
	b.callsOnce.Do(func() {
		if b.Kit || len(b.Cases) == 0 {
			return
		}
		last := len(b.Cases) - 1
		for _, i := range slices.Compact([]int{0, last / 2, last}) {
			s, err := b.Start(ctx, b.Cases[i:i+1], Placement{})
			if err == nil {
				s.probing = true
				_, err = s.Calls(b.Cases[i], 1)
				s.Close()
			}
			if b.callsErr = err; err == nil {
				return
			}
		}
	})
	return b.callsErr
}

// Find returns the backend's case with the same id and labels as c.
func (b *Backend) Find(c suite.Case) (Target, bool) {
	for _, own := range b.Cases {
		if own.ID == c.ID && own.Key() == c.Key() {
			return Target{b, own}, true
		}
	}
	return Target{}, false
}

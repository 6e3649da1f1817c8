// Package job joins the steps of a command that measures: it opens a suite,
// builds its backends and their baselines, selects cases, and turns counts and
// times into a run.
package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/build/checkout"
	"github.com/attrib/attrib/internal/engine/valgrind"
	"github.com/attrib/attrib/internal/harness/gobench"
	"github.com/attrib/attrib/internal/host/machine"
	"github.com/attrib/attrib/internal/measure"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/internal/trace/symbols"
	"github.com/attrib/attrib/store"
)

// Options say which suite a job works on, and on which of its cases.
type Options struct {
	SuiteDir        string
	Worker, Catalog string
	GoPackages      []string
	GoTags          string
	Env             []string // NAME=value, or NAME to pass it on

	Selection suite.Selection
	Backends  []string // by name; empty means all
	Timeout   time.Duration
}

// A Job is an open suite.
type Job struct {
	Options
	Suite   *suite.Suite
	Builder *build.Builder
	Log     build.Log

	// Failures holds the errors of backends that could not be built or started,
	// while others could.
	Failures []error

	subject *checkout.Commit // what Targets builds; nil for the working tree
	rows    []*suite.Row
	parts   map[*measure.Backend]part
	tool    *valgrind.Tool
	symbols symbols.Cache
}

// A part is what an open backend was made from.
type part struct {
	suite.Backend
	rows []*suite.Row
}

// Open finds the suite. It builds nothing yet.
func Open(ctx context.Context, o Options, log build.Log) (*Job, error) {
	j := &Job{Options: o, Log: log, parts: map[*measure.Backend]part{}}
	var err error
	if j.Suite, err = j.findSuite(ctx); err != nil {
		return nil, err
	}
	var names []string
	for i := range j.Suite.Backends {
		b := &j.Suite.Backends[i]
		names = append(names, b.Name)
		AddEnv(&b.Recipe, o.Env)
	}
	for _, name := range o.Backends {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no backend %q; the suite has %s", name, strings.Join(slices.Compact(names), ", "))
		}
	}
	j.Selection.Partial = j.Suite.LongIDs
	j.Builder, err = build.New(ctx, j.Suite, log)
	return j, err
}

func (j *Job) findSuite(ctx context.Context) (*suite.Suite, error) {
	switch ways := []bool{j.SuiteDir != "", j.Worker != "", len(j.GoPackages) > 0}; {
	case ways[0] && ways[1], ways[0] && ways[2], ways[1] && ways[2]:
		return nil, errors.New("--suite, --worker and --go each name the suite; give one")
	case j.Catalog != "" && j.Worker == "":
		return nil, errors.New("--catalog goes with --worker; a suite names its own in attrib.toml")
	case j.SuiteDir != "":
		return suite.Load(j.SuiteDir)
	case j.Worker != "":
		return suite.ForWorker(j.Worker, j.Catalog)
	case len(j.GoPackages) > 0:
		return gobench.Suite(ctx, j.GoPackages, j.GoTags)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if path := suite.Find(dir); path != "" {
		return suite.Load(path)
	}
	j.Log.Note("no attrib.toml here or above, so using the embedded suite of big-number cases")
	return build.Embedded()
}

// AddEnv gives a recipe the variables of --env.
func AddEnv(r *suite.Recipe, entries []string) {
	for _, entry := range entries {
		name, value, set := strings.Cut(entry, "=")
		if r.Env == nil {
			r.Env = map[string]string{}
		}
		if set {
			r.Env[name] = value
		} else {
			r.PassEnv = append(r.PassEnv, name)
		}
	}
}

// Close removes the job's checkouts.
func (j *Job) Close() { j.Builder.Close() }

// Rows returns the suite's whole catalog.
func (j *Job) Rows(ctx context.Context) (rows []*suite.Row, err error) {
	if j.rows == nil {
		j.rows, err = j.Suite.Rows(ctx)
	}
	return j.rows, err
}

// Valgrind returns the Valgrind that the job counts with.
func (j *Job) Valgrind(ctx context.Context) (tool *valgrind.Tool, err error) {
	if j.tool == nil {
		j.tool, err = valgrind.Find(ctx)
	}
	return j.tool, err
}

// NewRun returns a run without cases, whose header describes the machine, the
// project and the backends of the targets.
func (j *Job) NewRun(ctx context.Context, targets []measure.Target) *store.Run {
	run := &store.Run{Saved: time.Now().UTC().Truncate(time.Second), Incomplete: len(j.Failures) > 0}
	run.Machine, run.Header = machine.Describe()
	for _, err := range j.Failures {
		run.Warnings = append(run.Warnings, err.Error())
	}
	if repo := j.Builder.Repo; repo != nil {
		ctx := context.WithoutCancel(ctx)
		if head, err := repo.Head(ctx); err == nil {
			run.Header["commit"] = head.Hash
		}
		if dirty, err := repo.Dirty(ctx); err == nil {
			run.Header["dirty"] = dirty
		}
	}
	if j.tool != nil {
		run.Header["valgrind"] = j.tool.Version
	}
	fact := func(key, backend string, value any) {
		if run.Header[key] == nil {
			run.Header[key] = map[string]any{}
		}
		run.Header[key].(map[string]any)[backend] = value
	}
	for _, b := range Backends(targets) {
		if slices.Contains(run.Backends, b.Name) {
			continue
		}
		run.Backends = append(run.Backends, b.Name)
		for key, value := range map[string]string{"build": b.Command, "compiler": b.Compiler, "data": b.DataHash} {
			if value != "" {
				fact(key, b.Name, value)
			}
		}
		if b.Version != nil {
			fact("workers", b.Name, b.Version)
		}
	}
	return run
}

// Backends returns the distinct backends of some targets, in order.
func Backends(targets []measure.Target) (backends []*measure.Backend) {
	for _, t := range targets {
		if !slices.Contains(backends, t.Backend) {
			backends = append(backends, t.Backend)
		}
	}
	return backends
}

// NewCase returns a target's entry in a run, with nothing measured.
func NewCase(t measure.Target) store.Case {
	return store.Case{ID: t.ID, Backend: t.Backend.Name, Labels: t.Labels, Group: t.Group}
}

// Package pytest is the harness of pytest-benchmark's tests, unchanged. It runs
// the user's own pytest with a plugin that serves the protocol, and that makes
// its calls with the Python kit.
package pytest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/attrib/attrib/internal/backend"
	"github.com/attrib/attrib/internal/build"
	"github.com/attrib/attrib/internal/engine/count"
	"github.com/attrib/attrib/internal/engine/memory"
	"github.com/attrib/attrib/internal/host/proc"
	"github.com/attrib/attrib/internal/suite"
	"github.com/attrib/attrib/worker"
	"github.com/attrib/attrib/worker/kit"
)

//go:embed attrib_pytest.py
var plugin []byte

// Harness is the package's entry in the list of harnesses.
type Harness struct{}

// Name returns "pytest".
func (Harness) Name() string { return "pytest" }

// Recognises takes a command line that starts pytest.
func (Harness) Recognises(_ context.Context, c *backend.Candidate) (bool, error) {
	args := c.Program.Args
	module := slices.Index(args, "-m") + 1
	return filepath.Base(args[0]) == "pytest" || module > 0 && module < len(args) && args[module] == "pytest", nil
}

// A listing is the plugin's answer to list.
type listing struct {
	Cases           []suite.Case
	Broken, Skipped map[string]string // why files of benchmarks were not collected
	Installed       []string          // the project's packages that came from an installation
}

// Open has pytest collect the benchmarks. A project's addopts are often meant for its other
// tests, and may need plugins that are not installed, so without them is a second try.
func (Harness) Open(ctx context.Context, c *backend.Candidate) (*backend.Backend, error) {
	b, err := open(ctx, c, options)
	failure, ok := errors.AsType[*worker.Error](err)
	if !ok || !failure.Ended || failure.Signal != "" {
		return b, err
	}
	b, againErr := open(ctx, c, options+" -o addopts=")
	if again, ok := errors.AsType[*worker.Error](againErr); ok && again.Output == failure.Output {
		return nil, err
	}
	if againErr != nil {
		return nil, fmt.Errorf("%w\nWithout the project's addopts: %w", err, againErr)
	}
	b.Program.Notes = append(b.Program.Notes, "pytest cannot run the benchmarks with the project's addopts, so those are left out.")
	return b, nil
}

func open(ctx context.Context, c *backend.Candidate, options string) (*backend.Backend, error) {
	dir, err := writePlugin()
	if err != nil {
		return nil, err
	}
	s := starter{dir, options}
	own := &backend.Candidate{Program: c.Program, Timeout: c.Timeout, Spawn: s.spawn}
	defer own.Close()
	b, err := own.Greet(ctx)
	if err != nil {
		return nil, err
	}
	var found listing
	if err := own.Ask("list", "cases", &found); err != nil {
		return nil, fmt.Errorf("pytest does not start: %w", err)
	}
	if err := found.usable(c.Program); err != nil {
		return nil, err
	}
	program := *c.Program
	program.Notes = slices.Concat(program.Notes, found.notes(c.Program.Commit))
	b.Program, b.Loop = &program, backend.Loop{Root: "main", Fewest: 1}
	b.Cases = found.Cases
	// A file that is broken today is a case that fails. At a commit it may only be too new.
	for _, file := range slices.Sorted(maps.Keys(found.Broken)) {
		if c.Program.Commit == "" {
			b.Cases = append(b.Cases, suite.Case{ID: file})
		}
	}
	for i := range b.Cases {
		b.Cases[i].Named = i
	}
	return b, nil
}

// usable refuses a side on which nothing, or the wrong code, would be measured.
func (l listing) usable(p *build.Program) error {
	switch {
	case len(l.Installed) > 0 && p.Commit != "":
		return fmt.Errorf("the tests import %s from an installed copy, so both sides would run the same code.\n"+
			"Install the project with `pip install -e .`, or name its folder, as in --env PYTHONPATH=src", strings.Join(l.Installed, " and "))
	case len(l.Cases) > 0:
		return nil
	case len(l.Broken)+len(l.Skipped) > 0:
		return errors.New("pytest collected no benchmark:\n  " + strings.Join(slices.Concat(reasons(l.Broken), reasons(l.Skipped)), "\n  "))
	}
	return fmt.Errorf("pytest collected no test that takes the fixture `benchmark`: %w.\nCheck the path, and any -m or -k in the project's addopts", suite.ErrNoCases)
}

func (l listing) notes(commit string) (notes []string) {
	for _, name := range l.Installed {
		notes = append(notes, fmt.Sprintf("The tests import %s from an installed copy, not from the project's sources.", name))
	}
	for _, reason := range reasons(l.Skipped) {
		notes = append(notes, "Left out: "+reason)
	}
	for _, reason := range reasons(l.Broken) {
		if commit != "" {
			notes = append(notes, fmt.Sprintf("Today's benchmarks cannot be collected at %.7s, so they have no baseline, in %s", commit, reason))
		}
	}
	return notes
}

func reasons(byFile map[string]string) (lines []string) {
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		lines = append(lines, file+": "+byFile[file])
	}
	return lines
}

// Strategy subtracts one run of calls from another, as for the Python kit.
func (Harness) Strategy(*backend.Backend) count.Strategy { return &tests{} }

// Cut takes the calls from between the kit's marks.
func (Harness) Cut(b *backend.Backend) memory.Cut { return memory.Loop(b) }

// writePlugin returns a new folder that holds the plugin and its kit.
func writePlugin() (string, error) {
	dir, err := proc.Scratch()
	if err != nil {
		return "", err
	}
	return dir, errors.Join(
		os.WriteFile(filepath.Join(dir, "attrib_pytest.py"), plugin, 0o644),
		os.WriteFile(filepath.Join(dir, "attrib_pytest_kit.py"), kit.Files("python")["attrib.py"], 0o644))
}

// options spare each start the rewriting of asserts, which no cache keeps, and
// keep pytest from writing into the project. Captured output would cost the calls more.
const options = "--assert=plain --capture=no --tb=short -qq -o cache_dir=$TMPDIR/pytest_cache"

// A starter starts pytest with the plugin in its folder.
type starter struct{ dir, options string }

func (s starter) spawn(ctx context.Context, config worker.Config) (backend.Process, error) {
	env := build.EnvMap(config.Env)
	add := func(name, separator, value string) {
		env[name] = strings.TrimPrefix(env[name]+separator+value, separator)
	}
	add("PYTHONPATH", ":", s.dir)
	add("PYTEST_PLUGINS", ",", "attrib_pytest")
	add("PYTEST_ADDOPTS", " ", s.options)
	config.Env = build.EnvList(env)
	return backend.SpawnWorker(ctx, config)
}
